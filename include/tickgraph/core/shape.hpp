#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <type_traits>

namespace tickgraph {

/// A size that may change between calls, and so is not known when a node is added.
inline constexpr std::size_t any = static_cast<std::size_t>(-1);

namespace detail {
[[noreturn]] void reject_negative_size(long long size);
}

/// A count that accepts any integer type without a narrowing error.
///
/// -1 means `any`, as in NumPy and ONNX. Any other negative number is an error.
class Size {
 public:
  constexpr Size() = default;

  template <std::integral Integer>
  constexpr Size(Integer size) : size_(static_cast<std::size_t>(size)) {
    if constexpr (std::is_signed_v<Integer>) {
      if (size < -1) detail::reject_negative_size(size);
    }
  }

  constexpr operator std::size_t() const { return size_; }

 private:
  std::size_t size_ = 0;
};

/// The sizes of a row-major array's axes. `{}` is the shape of one number. Never allocates.
class Shape {
 public:
  static constexpr std::size_t max_rank = 8;

  Shape() = default;
  Shape(std::initializer_list<Size> sizes);

  /// From a container of integers, such as an xtensor array's `shape()`.
  template <class Sizes>
    requires std::integral<typename Sizes::value_type> &&
             (!std::same_as<typename Sizes::value_type, char>)
  Shape(const Sizes& sizes) {
    for (const auto size : sizes) push_back(size);
  }

  std::size_t rank() const { return rank_; }

  /// The size of an axis. Throws unless `axis` is below `rank()`.
  std::size_t operator[](std::size_t axis) const { return sizes_[checked(axis)]; }
  std::size_t& operator[](std::size_t axis) { return sizes_[checked(axis)]; }

  const std::size_t* begin() const { return sizes_.data(); }
  const std::size_t* end() const { return sizes_.data() + rank_; }

  /// The size of the last axis. Throws if there is none.
  std::size_t back() const { return (*this)[rank_ - 1]; }
  std::size_t& back() { return (*this)[rank_ - 1]; }

  /// Adds a last axis. Throws beyond `max_rank`.
  void push_back(Size size);

  /// The axes from `first` up to, but without, `last`.
  Shape axes(std::size_t first, std::size_t last) const;

  /// The position of `axis`, where -1 is the last. Throws if there is no such axis.
  std::size_t axis(std::ptrdiff_t axis) const;

  /// The number of elements, or `any` if a size is `any`. Throws if the product overflows.
  std::size_t size() const;

  /// Whether no size is `any`.
  bool known() const;

  /// Whether the two can turn out equal: the same rank, and the same sizes where both are known.
  bool matches(const Shape& other) const;

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (std::size_t axis = 0; axis < a.rank_; ++axis) {
      if (a.sizes_[axis] != b.sizes_[axis]) return false;
    }
    return true;
  }

 private:
  std::size_t checked(std::size_t axis) const {
    if (axis >= rank_) refuse_axis(static_cast<std::ptrdiff_t>(axis));
    return axis;
  }
  [[noreturn]] [[gnu::cold]] void refuse_axis(std::ptrdiff_t axis) const;

  std::size_t rank_ = 0;
  std::array<std::size_t, max_rank> sizes_{};
};

/// Whether two sizes can turn out equal.
constexpr bool matches(std::size_t a, std::size_t b) { return a == b || a == any || b == any; }

/// The shape that NumPy's broadcasting gives. Throws if there is none.
Shape broadcast(const Shape& a, const Shape& b);

/// For example "[any, 784]".
std::string to_string(const Shape& shape);
std::string to_string(Size size);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace tickgraph
