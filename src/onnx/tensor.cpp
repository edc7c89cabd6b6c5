#include "onnx/tensor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string_view>
#include <utility>

#include "core/text.hpp"
#include "formats/source.hpp"

namespace tickgraph::formats::onnx {
namespace {

template <class Number>
Number element_of(const std::string& bytes, std::size_t index) {
  Number number;
  std::memcpy(&number, bytes.data() + index * sizeof(Number), sizeof(Number));
  return number;
}

template <class Number>
void append_element(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(Number));
}

Order strides_of(const Shape& shape) {
  Order strides(shape.rank(), 1);
  for (std::size_t axis = shape.rank(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

template <class Number>
Tensor strided_as(const Tensor& tensor, const Shape& shape, const Order& strides) {
  constexpr std::size_t width = sizeof(Number);
  Tensor result{tensor.type, shape, std::string(shape.size() * width, '\0')};
  const std::size_t outer = std::max<std::size_t>(shape.rank(), 1) - 1;
  const std::size_t count = shape.rank() == 0 ? 1 : shape.back();
  const std::size_t step = shape.rank() == 0 ? 0 : strides.back() * width;
  Order index(outer);
  const char* from = tensor.bytes.data();
  char* const end = result.bytes.data() + result.bytes.size();
  for (char* to = result.bytes.data(); to != end;) {
    for (std::size_t i = 0; i < count; ++i, to += width) std::memcpy(to, from + i * step, width);
    for (std::size_t axis = outer; axis-- > 0;) {
      if (++index[axis] < shape[axis]) {
        from += strides[axis] * width;
        break;
      }
      from -= strides[axis] * (shape[axis] - 1) * width;
      index[axis] = 0;
    }
  }
  return result;
}

/// Element [i, j, ...] of the result is element i strides[0] + j strides[1] + ... of `tensor`.
Tensor strided(const Tensor& tensor, const Shape& shape, const Order& strides) {
  if (tensor.type == Type::float32) return strided_as<float>(tensor, shape, strides);
  if (tensor.type == Type::float64) return strided_as<double>(tensor, shape, strides);
  return strided_as<Dim>(tensor, shape, strides);
}

}  // namespace

std::int64_t Dim::value() const {
  if (!fixed()) throw NeedsSize(*this);
  return factor;
}

Dim operator*(Dim a, Dim b) {
  if (__builtin_mul_overflow(a.factor, b.factor, &a.factor) ||
      __builtin_mul_overflow(a.symbols, b.symbols, &a.symbols)) {
    throw Error("a product of whole numbers overflows");
  }
  return {a.factor, a.symbols};
}

Dim product(const Dims& dims, std::size_t first, std::size_t last) {
  Dim result;
  for (std::size_t i = first; i < std::min(last, dims.size()); ++i) result = result * dims[i];
  return result;
}

std::int64_t plus(std::int64_t a, std::int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) throw Error("a sum of whole numbers overflows");
  return a;
}

std::optional<Dim> quotient(Dim a, Dim b) {
  if (b == -1) return a * b;
  if (b == 0 || a.symbols % b.symbols != 0) return {};
  if (b.factor == -1) return Dim(a.factor, a.symbols / b.symbols) * -1;
  if (a.factor % b.factor != 0) return {};
  return Dim(a.factor / b.factor, a.symbols / b.symbols);
}

Shape shape_of(const Dims& dims) {
  Shape shape;
  for (const Dim dim : dims) {
    if (dim.factor < 0) throw Error("a size must not be negative, got ", dim.factor);
    shape.push_back(dim.fixed() ? dim.factor : -1);
  }
  static_cast<void>(shape.size());
  return shape;
}

Dims dims_of(const Shape& shape) {
  Dims dims;
  for (const std::size_t size : shape) dims.emplace_back(static_cast<std::int64_t>(size));
  return dims;
}

std::string to_string(const Dims& dims) {
  const auto text = [](Dim dim) { return dim.fixed() ? std::to_string(dim.factor) : "any"; };
  return join('[', detail::listed(dims, text), ']');
}

Order completed(Order first, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (std::ranges::count(first, i) == 0) first.push_back(i);
  }
  return first;
}

Order inverse(const Order& order) {
  Order result(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) result[order[i]] = i;
  return result;
}

Integers integers_of(const Order& order) { return {order.begin(), order.end()}; }

Dims picked(const Dims& dims, const Order& order) {
  Dims result;
  for (const std::size_t axis : order) result.push_back(dims[axis]);
  return result;
}

bool is_real(Type type) { return type == Type::float32 || type == Type::float64; }
bool is_whole(Type type) { return holds(type, 0); }

bool holds(Type whole, std::int64_t number) {
  switch (static_cast<int>(whole)) {
    case 2:
      return std::in_range<std::uint8_t>(number);
    case 3:
      return std::in_range<std::int8_t>(number);
    case 4:
      return std::in_range<std::uint16_t>(number);
    case 5:
      return std::in_range<std::int16_t>(number);
    case 6:
      return std::in_range<std::int32_t>(number);
    case 9:
      return number == 0 || number == 1;
    case 12:
      return std::in_range<std::uint32_t>(number);
    default:
      return whole == Type::int64;
  }
}

std::string to_string(Type type) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"undefined", "float", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
       "float16", "double", "uint32", "uint64", "complex64", "complex128", "bfloat16"});
  const auto number = static_cast<std::uint32_t>(type);
  return number < names.size() ? std::string(names[number]) : join("number ", number);
}

void Budget::spend(std::size_t count, std::size_t bytes_each) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, bytes_each, &bytes) || bytes > any / 4 - spent_) {
    throw Error("it needs more memory than there can be");
  }
  check_decompressed_size(spent_ + bytes, limits_);
  spent_ += bytes;
}

void Budget::check_depth(std::size_t depth) const {
  // Both recurse, so no option may lift the limit beyond what a thread's stack holds.
  const std::size_t most = std::min<std::size_t>(limits_.nesting, 64);
  if (depth <= most) return;
  throw Error("its subgraphs and functions may lie ", most, " deep; see limits.nesting");
}

Tensor Tensor::reserved(Type type, const Shape& shape, Budget& budget) {
  Tensor tensor{type, shape};
  budget.spend(shape.size(), tensor.width());
  tensor.bytes.reserve(shape.size() * tensor.width());
  return tensor;
}

Tensor Tensor::of(Type type, const Shape& shape, const std::vector<double>& values) {
  Tensor tensor{type, shape};
  for (const double value : values) tensor.append(value);
  return tensor;
}

Tensor Tensor::of(const Dims& list) {
  Tensor tensor{Type::int64, {list.size()}};
  for (const Dim dim : list) tensor.append(dim);
  return tensor;
}

std::size_t Tensor::width() const {
  if (type == Type::float32) return sizeof(float);
  return type == Type::float64 ? sizeof(double) : sizeof(Dim);
}

double Tensor::real(std::size_t index) const {
  if (type == Type::float32) return element_of<float>(bytes, index);
  if (type == Type::float64) return element_of<double>(bytes, index);
  return static_cast<double>(whole(index).value());
}

Dim Tensor::whole(std::size_t index) const {
  if (is_real(type)) throw Error("it needs whole numbers, got the type ", type);
  return element_of<Dim>(bytes, index);
}

Dims Tensor::wholes() const {
  Dims dims;
  for (std::size_t i = 0; i < size(); ++i) dims.push_back(whole(i));
  return dims;
}

bool Tensor::is_zero() const { return bytes.find_first_not_of('\0') == std::string::npos; }

void Tensor::append(double number) {
  if (type == Type::float32) return append_element(bytes, static_cast<float>(number));
  if (type == Type::float64) return append_element(bytes, number);
  if (type == Type::boolean) return append(Dim(number != 0 ? 1 : 0));
  if (!(std::abs(number) < 0x1p63)) throw Error("the type ", type, " cannot hold ", number);
  append(Dim(static_cast<std::int64_t>(number)));
}

void Tensor::append(Dim number) {
  if (is_real(type)) return append(static_cast<double>(number.value()));
  if (type == Type::boolean) number = number.value() != 0 ? 1 : 0;
  if (!is_wide(type)) number = number.value();
  if (!holds(type, number.factor)) throw Error("the type ", type, " cannot hold ", number.factor);
  append_element(bytes, number);
}

Tensor transposed(const Tensor& tensor, const Order& order) {
  if (std::ranges::is_sorted(order)) return tensor;
  const Order own = strides_of(tensor.shape);
  Order strides;
  for (const std::size_t axis : order) strides.push_back(own[axis]);
  return strided(tensor, shape_of(picked(dims_of(tensor.shape), order)), strides);
}

Tensor expanded(const Tensor& tensor, const Shape& shape, Budget& budget) {
  budget.spend(shape.size(), tensor.width());
  const Order own = strides_of(tensor.shape);
  Order strides(shape.rank() - own.size());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    strides.push_back(tensor.shape[axis] == 1 ? 0 : own[axis]);
  }
  return strided(tensor, shape, strides);
}

Tensor selected(const Tensor& tensor, std::size_t axis, const Integers& indices, Budget& budget) {
  const std::size_t count = tensor.shape[axis];
  for (const std::int64_t index : indices) {
    if (static_cast<std::size_t>(index) < count) continue;
    throw Error("an index must be below ", count, ", got ", index);
  }
  Shape shape = tensor.shape;
  shape[axis] = indices.size();
  Tensor result = Tensor::reserved(tensor.type, shape, budget);
  const std::size_t row = strides_of(shape)[axis] * tensor.width();
  for (std::size_t start = 0; start < tensor.bytes.size(); start += count * row) {
    for (const std::int64_t index : indices) {
      result.bytes.append(tensor.bytes, start + static_cast<std::size_t>(index) * row, row);
    }
  }
  return result;
}

Tensor joined(const std::vector<const Tensor*>& parts, std::size_t axis, const Shape& shape,
              Budget& budget) {
  Tensor result = Tensor::reserved(parts[0]->type, shape, budget);
  const std::size_t blocks = shape.size() == 0 ? 0 : shape.axes(0, axis).size();
  for (std::size_t block = 0; block < blocks; ++block) {
    for (const Tensor* part : parts) {
      const std::size_t bytes = part->bytes.size() / blocks;
      result.bytes.append(part->bytes, block * bytes, bytes);
    }
  }
  return result;
}

}  // namespace tickgraph::formats::onnx
