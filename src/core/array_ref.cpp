#include "tickgraph/core/array_ref.hpp"

#include <algorithm>
#include <cstring>

#include "tickgraph/core/error.hpp"

namespace tickgraph {

template <class T>
ArrayRef<T>::ArrayRef(std::initializer_list<std::initializer_list<T>> rows)
    : shape_{rows.size(), rows.size() == 0 ? 0 : rows.begin()->size()}, source_(rows.begin()) {
  for (const auto& row : rows) {
    if (row.size() != shape_[1]) {
      throw Error("rows must be equally long, got ", shape_[1], " and ", row.size(), " values");
    }
  }
  convert_ = [](const void* source, T* out, std::size_t size) {
    const auto* row = static_cast<const std::initializer_list<T>*>(source);
    for (const T* end = out + size; out != end; ++row)
      out = std::copy(row->begin(), row->end(), out);
  };
}

template <class T>
ArrayRef<T>::ArrayRef(std::span<const T> values, const Shape& shape)
    : shape_(shape), source_(values.data()) {
  if (shape.size() != values.size()) {
    throw Error(values.size(), " values do not make an array of shape ", shape);
  }
}

template <class T>
Shape ArrayRef<T>::shape_in(const Shape& wanted) const {
  if (form_ == Form::array) return shape_;
  Shape shape = wanted;
  std::size_t* open = nullptr;
  std::size_t open_count = 0;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != any) continue;
    open = &shape[axis];
    *open = 1;
    ++open_count;
  }
  if (form_ == Form::number) return shape;
  if (open_count == 1 && shape.size() != 0) *open = shape_[0] / shape.size();
  return open_count <= 1 && shape.size() == shape_[0] ? shape : shape_;
}

template <class T>
void ArrayRef<T>::copy_many(T* out, std::size_t size) const {
  if (size == 0) return;
  if (convert_ != nullptr) {
    convert_(source_, out, size);
  } else if (form_ == Form::number) {
    std::fill_n(out, size, number_);
  } else {
    std::memmove(out, source_, size * sizeof(T));
  }
}

template class ArrayRef<float>;
template class ArrayRef<double>;

}  // namespace tickgraph
