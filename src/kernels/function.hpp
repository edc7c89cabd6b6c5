#pragma once

// The elementwise functions and operators, as the rest of the library sees them. Each is a row of
// the table in "kernels/function_table-inl.hpp".

#include <optional>
#include <span>
#include <string_view>

#include "kernels/common.hpp"
#include "tickgraph/kernels/function.hpp"

namespace tickgraph::kernels {

/// What the derivative of a function is computed from.
enum class Reads : std::uint8_t {
  input,
  output,
  output_if_rising,  ///< The output, unless a negative argument hides the sign of the input.
};

struct Interval {
  double low;
  double high;
};

/// All of a row but its vector code.
struct Facts {
  std::string_view name;       ///< As an activation.
  std::string_view type = {};  ///< Of its module, if it has one.
  std::string_view onnx = {};  ///< The operator that is just this function, if there is one.
  Reads reads = Reads::input;
  std::size_t argument_count = 0;
  std::optional<double> default_argument = {};
  std::optional<Interval> samples = {};  ///< Where they must lie, if not just anywhere.

  /// The same function of one number, mostly <cmath>'s: for constants, and as the tests' reference.
  long double (*exact)(long double) = nullptr;

  std::string_view slope = {};  ///< The row's member of that name.
};

/// The rows, in the order of `Function::Kind` and of `Operator`.
extern const std::span<const Facts> functions;
extern const std::span<const Facts> operators;

inline const Facts& facts_of(const Function& function) { return functions[function.kind]; }

/// Throws unless the arguments suit the function.
void check_arguments(const Function& function);

/// A function of two values: a row of `operators`. "kernels/broadcast.hpp" applies them.
enum class Operator : std::uint8_t { add, subtract, multiply, divide };

/// Each gives the row that has this text in this column, such as `&Facts::name`, if there is one.
std::optional<Function::Kind> find_function(std::string_view Facts::*column, std::string_view text);
std::optional<Operator> find_operator(std::string_view Facts::*column, std::string_view text);

/// Whether `apply_backward` takes the function's output. If not, it takes the input, which the
/// forward pass must then keep.
inline bool backward_reads_output(const Function& function) {
  const Reads reads = facts_of(function).reads;
  return reads == Reads::output || (reads == Reads::output_if_rising && function.first >= 0);
}

/// y = function(x). `y` may be `x`.
template <class T>
void apply(const Function& function, const T* x, T* y, std::size_t size);

/// dx = dy function'(x), where `saved` is y or x as `backward_reads_output` says. When storing,
/// `dx` may be `dy` or `saved`.
template <class T>
void apply_backward(const Function& function, const T* saved, const T* dy, T* dx, std::size_t size,
                    Write write);

}  // namespace tickgraph::kernels
