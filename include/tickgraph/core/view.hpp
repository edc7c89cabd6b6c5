#pragma once

#include <concepts>
#include <cstddef>

#include "tickgraph/core/shape.hpp"

namespace tickgraph {

/// A window on a contiguous row-major array. It owns neither the values nor the shape.
///
/// `View<const T>` is read-only. Indices count elements from the start, whatever the rank, and are
/// not checked. A default view is null, and tests false.
template <class T>
class View {
 public:
  View() = default;
  View(T* data, const Shape& shape) : View(data, shape, shape.size()) {}
  View(T* data, const Shape& shape, std::size_t size) : data_(data), shape_(&shape), size_(size) {}
  View(T* data, const Shape&& shape) = delete;

  template <class Writable>
    requires std::same_as<const Writable, T>
  View(const View<Writable>& other)
      : data_(other.data_), shape_(other.shape_), size_(other.size_) {}

  explicit operator bool() const { return shape_ != nullptr; }

  const Shape& shape() const { return *shape_; }
  std::size_t size() const { return size_; }
  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  template <class>
  friend class View;

  T* data_ = nullptr;
  const Shape* shape_ = nullptr;
  std::size_t size_ = 0;
};

/// Every value, in nested braces: `{{1, 2}, {3, 4}}`.
template <class T>
std::ostream& operator<<(std::ostream& out, const View<T>& view);

/// A gradient that a module's backward adds to. It is null if nobody wants it.
template <class T>
class Gradient : public View<T> {
 public:
  Gradient() = default;
  Gradient(View<T> view, bool first) : View<T>(view), first_(first) {}

  /// Whether the memory holds nothing yet, so that every element must be stored, not added to.
  /// Only a module that declares `stores_gradients` ever sees this true.
  bool first() const { return first_; }

 private:
  bool first_ = false;
};

}  // namespace tickgraph
