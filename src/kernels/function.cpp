#include "kernels/function.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/function.cpp"
#include <hwy/foreach_target.h>

#include "kernels/function_table-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

// Each loop is a function of its own, so that a short array pays only for its own constants.
template <class Rule, class T>
HWY_NOINLINE void forward_loop(Rule rule, const T* x, T* y, std::size_t size) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(rule.forward(load(x + i, count)), y + i, count);
  });
}

template <class Rule, class T>
HWY_NOINLINE void backward_loop(Rule rule, const T* saved, const T* dy, T* dx, std::size_t size,
                                Write write) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    put(write, rule.backward(load(saved + i, count), load(dy + i, count)), dx + i, count);
  });
}

template <class T>
void forward(const Function& function, const T* x, T* y, std::size_t size) {
  table::Functions<Vector<T>>::with(
      function.kind, [=](auto rule) TICKGRAPH_LAMBDA { forward_loop(rule, x, y, size); },
      &function);
}

template <class T>
void backward(const Function& function, const T* saved, const T* dy, T* dx, std::size_t size,
              Write write) {
  table::Functions<Vector<T>>::with(
      function.kind,
      [=](auto rule) TICKGRAPH_LAMBDA { backward_loop(rule, saved, dy, dx, size, write); },
      &function);
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

using FunctionRows = HWY_NAMESPACE::table::Functions<HWY_NAMESPACE::Vector<float>>;
using OperatorRows = HWY_NAMESPACE::table::Operators<HWY_NAMESPACE::Vector<float>>;

template <class Row>
std::optional<Row> find_row(std::span<const Facts> rows, std::string_view Facts::*column,
                            std::string_view text) {
  const auto found = std::ranges::find(rows, text, column);
  if (found == rows.end() || text.empty()) return std::nullopt;
  return static_cast<Row>(found - rows.begin());
}

}  // namespace

constinit const std::span<const Facts> functions = FunctionRows::facts;
constinit const std::span<const Facts> operators = OperatorRows::facts;

std::optional<Function::Kind> find_function(std::string_view Facts::*column,
                                            std::string_view text) {
  return find_row<Function::Kind>(functions, column, text);
}

std::optional<Operator> find_operator(std::string_view Facts::*column, std::string_view text) {
  return find_row<Operator>(operators, column, text);
}

template <class T>
void apply(const Function& function, const T* x, T* y, std::size_t size) {
  parallel_for(size, values_per_thread, [&function, x, y](Part part) {
    TICKGRAPH_DISPATCH(forward(function, x + part.begin, y + part.begin, part.size()));
  });
}
TICKGRAPH_INSTANTIATE(apply);

template <class T>
void apply_backward(const Function& function, const T* saved, const T* dy, T* dx, std::size_t size,
                    Write write) {
  parallel_for(size, values_per_thread, [=, &function](Part part) {
    const std::size_t i = part.begin;
    TICKGRAPH_DISPATCH(backward(function, saved + i, dy + i, dx + i, part.size(), write));
  });
}
TICKGRAPH_INSTANTIATE(apply_backward);

}  // namespace tickgraph::kernels
#endif
