#include <algorithm>
#include <numeric>

#include "core/axes.hpp"
#include "formats/columns.hpp"
#include "optim/checks.hpp"
#include "tickgraph/formats/array_buffers.hpp"
#include "tickgraph/train/data.hpp"

namespace tickgraph::train {
namespace {

using detail::with_axis;

template <class T>
std::vector<T> values_of(const ArrayRef<T>& source) {
  std::vector<T> values(source.shape().size());
  source.copy_to(values.data(), values.size());
  return values;
}

/// The first row of each window.
std::vector<std::size_t> window_starts(std::size_t rows, const WindowOptions& options) {
  const detail::Checks check{"windows"};
  const std::size_t length = check.count("length", options.length);
  const std::size_t stride = check.count("stride", options.stride);
  const std::size_t horizon = check.count("horizon", options.horizon, 0);
  if (length > rows || horizon > rows - length) {
    throw Error("windows: a length of ", length, " and a horizon of ", horizon,
                " must fit into the recording, got ", rows, " rows");
  }
  std::vector<std::size_t> starts((rows - length - horizon) / stride + 1);
  for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = i * stride;
  return starts;
}

}  // namespace

template <class T>
Array<T>::Array(const ArrayRef<T>& values) : Array(values_of(values), values.shape()) {}

template <class T>
Array<T>::Array(std::vector<T> values, const Shape& shape) : shape_(shape) {
  if (shape.rank() == 0) throw Error("Array: there must be an axis of rows, got a single number");
  if (shape.size() != values.size()) {
    throw Error("Array: the values must fill the shape ", shape, ", got ", values.size());
  }
  width_ = shape.axes(1, shape.rank()).size();
  values_ = std::make_shared<const std::vector<T>>(std::move(values));
}

template <class T>
Array<T> Array<T>::read(const std::filesystem::path& path, const ReadOptions& options) {
  std::vector<T> values;
  Shape shape;
  std::vector<ColumnInfo> columns = detail::read_array_into<T>(path, options, [&](const Shape& s) {
    if (s.rank() == 0) throw Error("there must be an axis of rows, got a single number");
    shape = s;
    values.resize(s.size());
    return values.data();
  });
  Array array(std::move(values), shape);
  array.columns_ = std::move(columns);
  return array;
}

template <class T>
std::size_t Array<T>::start(std::size_t row) const {
  if (row >= rows()) throw Error("Array: a row must be below ", rows(), ", got ", row);
  return starts_ ? (*starts_)[row] : row * width_;
}

template <class T>
std::span<const T> Array<T>::operator[](std::size_t row) const {
  return {values_->data() + start(row), width_};
}

template <class T>
Array<T> Array<T>::slice(Size first, Size last) const {
  if (first > last || last > rows()) {
    throw Error("Array: a slice must lie within the ", rows(), " rows, got ", first, " to ", last);
  }
  std::vector<std::size_t> chosen(last - first);
  std::iota(chosen.begin(), chosen.end(), std::size_t{first});
  return select(chosen);
}

template <class T>
Array<T> Array<T>::select(std::span<const std::size_t> rows) const {
  std::vector<std::size_t> starts(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) starts[i] = start(rows[i]);
  Array part = *this;
  part.shape_[0] = rows.size();
  part.starts_ = std::make_shared<const std::vector<std::size_t>>(std::move(starts));
  return part;
}

template <class T>
Array<T> Array<T>::pick(const std::vector<ColumnKey>& columns) const {
  if (shape_.rank() != 2) throw Error("Array: only two axes have columns, got shape ", shape_);
  const bool described = columns_.size() == width_;
  std::vector<std::string> names;
  for (const ColumnInfo& column : columns_) {
    if (described && !column.name.empty()) names.resize(width_);
  }
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = columns_[i].name;
  const std::vector<std::size_t> positions = formats::find_columns(columns, {width_, names});

  std::vector<T> values(rows() * positions.size());
  for (std::size_t row = 0, next = 0; row < rows(); ++row) {
    const std::span<const T> source = (*this)[row];
    for (const std::size_t position : positions) values[next++] = source[position];
  }
  Array part(std::move(values), {rows(), positions.size()});
  for (const std::size_t position : positions) {
    if (described) part.columns_.push_back(columns_[position]);
  }
  return part;
}

template <class T>
Array<T> Array<T>::reshape(const Shape& row) const {
  if (row.size() != width_) {
    throw Error("Array: a row has ", width_, " values, which do not fill the shape ", row);
  }
  Array reshaped = *this;
  reshaped.shape_ = with_axis(row, 0, rows());
  return reshaped;
}

template <class T>
Array<T> Array<T>::windows(const WindowOptions& options) const {
  const std::vector<std::size_t> starts = window_starts(rows(), options);
  bool consecutive = true;
  for (std::size_t row = 1; row < rows(); ++row)
    consecutive &= start(row) == start(row - 1) + width_;

  // Windows overlap in the recording's own memory, so its rows must follow one another there.
  Array recording = *this;
  if (!consecutive) {
    std::vector<T> values(shape_.size());
    for (std::size_t row = 0; row < rows(); ++row) {
      std::copy_n((*this)[row].data(), width_, values.data() + row * width_);
    }
    recording = Array(std::move(values), shape_);
    recording.columns_ = columns_;
  }
  Array result = recording.select(starts);
  result.shape_ =
      with_axis(with_axis(shape_.axes(1, shape_.rank()), 0, options.length), 0, starts.size());
  result.width_ = options.length * width_;
  return result;
}

template <class T>
Array<T> Array<T>::targets(const WindowOptions& options) const {
  std::vector<std::size_t> chosen = window_starts(rows(), options);
  for (std::size_t& row : chosen) row += options.length - 1 + options.horizon;
  return select(chosen);
}

template class Array<float>;
template class Array<double>;

}  // namespace tickgraph::train
