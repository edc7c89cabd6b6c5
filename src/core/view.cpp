#include "tickgraph/core/view.hpp"

#include <ostream>

namespace tickgraph {
namespace {

template <class T>
void print_from_axis(std::ostream& out, const Shape& shape, std::size_t axis, T*& next) {
  if (axis == shape.rank()) {
    out << *next++;
    return;
  }
  out << '{';
  for (std::size_t i = 0; i < shape[axis]; ++i) {
    if (i > 0) out << ", ";
    print_from_axis(out, shape, axis + 1, next);
  }
  out << '}';
}

}  // namespace

template <class T>
std::ostream& operator<<(std::ostream& out, const View<T>& view) {
  if (!view) return out << "null";
  T* next = view.data();
  print_from_axis(out, view.shape(), 0, next);
  return out;
}

template std::ostream& operator<<(std::ostream&, const View<float>&);
template std::ostream& operator<<(std::ostream&, const View<double>&);
template std::ostream& operator<<(std::ostream&, const View<const float>&);
template std::ostream& operator<<(std::ostream&, const View<const double>&);

}  // namespace tickgraph
