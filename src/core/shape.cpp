#include "tickgraph/core/shape.hpp"

#include <algorithm>
#include <limits>
#include <ostream>

#include "core/text.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph {
namespace {

// Low enough that sums of a few arrays' bytes cannot wrap around either.
constexpr std::size_t max_elements = std::numeric_limits<std::size_t>::max() / 256;

}  // namespace

void detail::reject_negative_size(long long size) {
  throw Error("a size must not be negative, got ", size);
}

Shape::Shape(std::initializer_list<Size> sizes) {
  for (const Size size : sizes) push_back(size);
}

void Shape::push_back(Size size) {
  if (rank_ == max_rank) throw Error("a shape can have at most ", max_rank, " axes");
  sizes_[rank_++] = size;
}

Shape Shape::axes(std::size_t first, std::size_t last) const {
  Shape part;
  for (std::size_t axis = first; axis < std::min(last, rank_); ++axis) part.push_back(sizes_[axis]);
  return part;
}

void Shape::refuse_axis(std::ptrdiff_t axis) const {
  throw Error("there is no axis ", axis, " in shape ", *this);
}

std::size_t Shape::axis(std::ptrdiff_t axis) const {
  const auto rank = static_cast<std::ptrdiff_t>(rank_);
  if (axis < -rank || axis >= rank) refuse_axis(axis);
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

std::size_t Shape::size() const {
  std::size_t product = 1;
  bool empty = false;
  bool open = false;
  for (const std::size_t size : *this) {
    if (size == 0) {
      empty = true;
    } else if (size == any) {
      open = true;
    } else if (__builtin_mul_overflow(product, size, &product) || product > max_elements) {
      throw Error("shape ", *this, " has more elements than memory can hold");
    }
  }
  if (open) return any;
  return empty ? 0 : product;
}

bool Shape::known() const { return std::find(begin(), end(), any) == end(); }

bool Shape::matches(const Shape& other) const {
  return std::equal(begin(), end(), other.begin(), other.end(), tickgraph::matches);
}

Shape broadcast(const Shape& a, const Shape& b) {
  const bool a_is_longer = a.rank() >= b.rank();
  const Shape& shorter = a_is_longer ? b : a;
  Shape result = a_is_longer ? a : b;
  for (std::size_t axis = 0; axis < shorter.rank(); ++axis) {
    std::size_t& size = result[result.rank() - shorter.rank() + axis];
    const std::size_t other = shorter[axis];
    if (other == 1 || other == size) continue;
    if (size == 1 || size == any) {
      size = other;
    } else if (other != any) {
      throw Error("shapes ", a, " and ", b, " do not broadcast");
    }
  }
  return result;
}

std::string to_string(Size size) { return size == any ? "any" : std::to_string(size); }

std::string to_string(const Shape& shape) {
  return '[' + detail::listed(shape, [](Size size) { return to_string(size); }) + ']';
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

}  // namespace tickgraph
