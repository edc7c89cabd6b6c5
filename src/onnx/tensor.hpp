#pragma once

// Arrays as plain data: a file's initializers, and what an import computes from them and from
// sizes.

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tickgraph/core/error.hpp"
#include "tickgraph/core/shape.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::formats::onnx {

using detail::join;
using Integers = std::vector<std::int64_t>;
using Order = std::vector<std::size_t>;

/// A whole number times some sizes that are free. Each of those stands for itself as a prime, so
/// that products and quotients are those of numbers.
struct Dim {
  Dim(std::int64_t factor = 1, std::int64_t symbols = 1)
      : factor(factor), symbols(factor == 0 ? 1 : symbols) {}

  bool fixed() const { return symbols == 1; }
  /// Throws `NeedsSize` unless it is fixed.
  std::int64_t value() const;
  friend auto operator<=>(const Dim&, const Dim&) = default;

  std::int64_t factor;
  std::int64_t symbols;
};
using Dims = std::vector<Dim>;

/// Says that an import can go on only if a size is fixed.
struct NeedsSize : Error {
  explicit NeedsSize(Dim size) : Error("it needs a fixed size"), size(size) {}
  Dim size;
};

/// These throw on overflow.
Dim operator*(Dim a, Dim b);
Dim product(const Dims& dims, std::size_t first = 0, std::size_t last = any);
std::int64_t plus(std::int64_t a, std::int64_t b);

/// Nothing unless `b` divides `a`, whatever the free sizes are.
std::optional<Dim> quotient(Dim a, Dim b);

/// With `any` for what is not fixed. Throws for a negative size, or too many axes or elements.
Shape shape_of(const Dims& dims);
Dims dims_of(const Shape& shape);
std::string to_string(const Dims& dims);

/// `first`, then the other numbers below `count`.
Order completed(Order first, std::size_t count);
Order inverse(const Order& order);
Integers integers_of(const Order& order);
Dims picked(const Dims& dims, const Order& order);

/// The types that are used by name, with the format's numbers.
enum class Type : std::int32_t { float32 = 1, int32 = 6, int64 = 7, boolean = 9, float64 = 11 };

bool is_real(Type type);
/// Booleans count. The widest unsigned type does not.
bool is_whole(Type type);
/// Whether it is int32 or int64, whose sums are taken never to wrap round.
inline bool is_wide(Type type) { return type == Type::int32 || type == Type::int64; }
bool holds(Type whole, std::int64_t number);
std::string to_string(Type type);

/// What one import may still set aside.
class Budget {
 public:
  explicit Budget(const ReadLimits& limits) : limits_(limits) {}
  void spend(std::size_t count, std::size_t bytes_each);
  /// Throws if subgraphs or functions may not lie so deep inside one another.
  void check_depth(std::size_t depth) const;

 private:
  ReadLimits limits_;
  std::size_t spent_ = 0;
};

struct Tensor {
  /// One that `append` has yet to fill.
  static Tensor reserved(Type type, const Shape& shape, Budget& budget);
  static Tensor of(Type type, const Shape& shape, const std::vector<double>& values);
  static Tensor of(const Dims& list);

  std::size_t width() const;
  std::size_t size() const { return bytes.size() / width(); }

  /// Of any type. Throws `NeedsSize` for a size that is free.
  double real(std::size_t index) const;
  /// Throws unless the type is whole.
  Dim whole(std::size_t index) const;
  Dims wholes() const;
  /// Whether it is real, and every number is +0.
  bool is_zero() const;

  /// Each converts as ONNX's Cast does, and throws if the type cannot hold the result.
  void append(double number);
  void append(Dim number);

  Type type = Type::float32;
  Shape shape = {};
  std::string bytes = {};  ///< Row-major: `float`, `double`, or `Dim` for each whole type.
};

Tensor transposed(const Tensor& tensor, const Order& order);
Tensor expanded(const Tensor& tensor, const Shape& shape, Budget& budget);
/// Throws for an index that is negative or past the axis.
Tensor selected(const Tensor& tensor, std::size_t axis, const Integers& indices, Budget& budget);
/// The parts must have one type, and fit together as `shape`.
Tensor joined(const std::vector<const Tensor*>& parts, std::size_t axis, const Shape& shape,
              Budget& budget);

}  // namespace tickgraph::formats::onnx
