#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>

#include "tickgraph/core/shape.hpp"
#include "tickgraph/core/view.hpp"

namespace tickgraph {
namespace detail {

/// Defined by "tickgraph/xtensor.hpp", so that nothing else pays for xtensor's headers.
template <class T>
struct XtensorBridge;

template <class N>
concept Number = std::is_arithmetic_v<N>;

template <class E>
concept Expression = requires(const E& e) {
  typename E::expression_tag;
  e.dimension();
};

template <class L>
concept List = !Expression<L> && Number<typename L::value_type> &&
               !std::same_as<typename L::value_type, char> && requires(const L& list) {
                 list.data();
                 list.size();
               };

}  // namespace detail

/// Values on their way into the library. Only ever an argument: it refers to its source.
///
/// It converts from, and to `T`:
/// - any xtensor expression, a `View`, a span with a shape, or rows such as `{{1, 2}, {3, 4}}`,
///   whose shape must fit the destination's;
/// - a list such as `{1, 2, 3}`, a `std::vector` or a span, which takes the destination's shape if
///   its length allows;
/// - a number, which fills the destination, with 1 for each size that is `any`.
template <class T = float>
class ArrayRef {
 public:
  template <detail::Number N>
  ArrayRef(N number) : form_(Form::number), number_(static_cast<T>(number)) {}

  template <class = void>  // A template, so that `{{1}, {2}}` is read as rows.
  ArrayRef(std::initializer_list<T> list) : ArrayRef(std::span(list.begin(), list.size())) {}

  template <detail::List L>
  ArrayRef(const L& list) : form_(Form::list), shape_{list.size()}, source_(list.data()) {
    using Element = typename L::value_type;
    if constexpr (!std::same_as<Element, T>) {
      convert_ = [](const void* source, T* out, std::size_t size) {
        const auto* elements = static_cast<const Element*>(source);
        for (std::size_t i = 0; i < size; ++i) out[i] = static_cast<T>(elements[i]);
      };
    }
  }

  ArrayRef(std::initializer_list<std::initializer_list<T>> rows);
  ArrayRef(std::span<const T> values, const Shape& shape);
  ArrayRef(View<const T> view) : shape_(view.shape()), source_(view.data()) {}
  ArrayRef(View<T> view) : ArrayRef(View<const T>(view)) {}

  template <detail::Expression E, class Bridge = detail::XtensorBridge<T>>
  ArrayRef(const E& expression)
      : shape_(expression.shape()), source_(Bridge::contiguous(expression)) {
    if (source_ != nullptr) return;
    source_ = std::addressof(expression);
    convert_ = [](const void* source, T* out, std::size_t size) {
      Bridge::evaluate(*static_cast<const E*>(source), out, size);
    };
  }

  /// The shape of the values as they were given.
  const Shape& shape() const { return shape_; }

  bool is_number() const { return form_ == Form::number; }
  bool is_list() const { return form_ == Form::list; }

  /// The shape that the values take in a destination of shape `wanted`. It may not fit.
  Shape shape_in(const Shape& wanted) const;

  /// Whether `copy_to` is a plain copy or fill, which cannot throw and may overlap its source.
  bool plain() const { return convert_ == nullptr; }

  /// Writes the values in row-major order. `size` is that of `shape()` or of `shape_in()`.
  void copy_to(T* out, std::size_t size) const {
    if (size != 1 || !plain()) return copy_many(out, size);
    *out = is_number() ? number_ : *static_cast<const T*>(source_);
  }

 private:
  void copy_many(T* out, std::size_t size) const;

  enum class Form { array, list, number };

  Form form_ = Form::array;
  T number_ = 0;
  Shape shape_;
  const void* source_ = nullptr;
  void (*convert_)(const void* source, T* out, std::size_t size) = nullptr;
};

}  // namespace tickgraph
