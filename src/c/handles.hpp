#pragma once

// What lies behind the opaque handles.

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "c/call.hpp"
#include "tickgraph/formats/onnx.hpp"
#include "tickgraph/optim/objective.hpp"
#include "tickgraph/transform/compile.hpp"

namespace tickgraph::c {

template <class T>
using Vars = std::vector<Var<T>>;

/// Brings the caller's values to `T`, in memory that it keeps for the next time.
template <class T>
class Converter {
 public:
  template <class Number>
  std::span<const T> operator()(std::span<const Number> values) {
    if constexpr (std::same_as<Number, T>) {
      return values;
    } else {
      converted_.assign(values.begin(), values.end());
      return converted_;
    }
  }

  template <class Number>
  void set(const Var<T>& var, const Number* values, std::size_t count, const tg_shape* shape) {
    const std::span<const Number> list = array_at(values, count, "values");
    const Shape given = shape != nullptr ? shape_from(*shape) : shape_of(list, var.shape());
    check_count(count, given.size(), "values");
    var.set((*this)(list), given);
  }

 private:
  static Shape shape_of(const ArrayRef<T>& list, const Shape& declared) {
    const Shape shape = list.shape_in(declared);
    if (shape.matches(declared)) return shape;
    throw BadArgument("'values' must fill shape ", declared,
                      ", of which at most one size may be any without a 'shape', got ",
                      list.shape()[0], " values");
  }

  std::vector<T> converted_;
};

/// What `streaming` found out about a stream.
struct Timing {
  std::vector<std::size_t> latencies;
  std::size_t block_multiple = 1;
};

template <class T>
struct Model {
  using value_type = T;

  Model(const Graph<T>& graph, const Vars<T>& inputs, const Vars<T>& outputs)
      : graph(graph), vars(inputs), input_count(inputs.size()), output_count(outputs.size()) {
    vars.insert(vars.end(), outputs.begin(), outputs.end());
  }

  Var<T> var(tg_var number, const char* name) const {
    check_index(number, vars.size(), name);
    return vars[number];
  }

  tg_var number_of(const Var<T>& var) {
    for (tg_var number = 0; number < vars.size(); ++number) {
      if (vars[number] == var) return number;
    }
    vars.push_back(var);
    return vars.size() - 1;
  }

  Vars<T> inputs() const { return {vars.begin(), vars.begin() + input_count}; }
  Vars<T> outputs() const {
    return {vars.begin() + input_count, vars.begin() + input_count + output_count};
  }

  const Flat<T>& flat() {
    if (!flattened) flattened.emplace(graph.flatten());
    return *flattened;
  }

  Graph<T> graph;
  Vars<T> vars;  ///< By their `tg_var`: the inputs, the outputs, then those found or added.
  std::size_t input_count;
  std::size_t output_count;
  bool has_derivatives = false;
  std::size_t hessian_count = 0;
  std::optional<Timing> timing;
  std::optional<Flat<T>> flattened;
  Converter<T> convert;
};

template <class T>
struct Function {
  using value_type = T;

  Compiled<T> compiled;
  Vars<T> inputs = {};  ///< Of a graph that has nothing else. They hold the values until a run.
  std::vector<ArrayRef<T>> arguments = {};
  std::optional<Results<T>> results = {};
  Converter<T> convert = {};
};

template <template <class> class Of>
using OfEitherType = std::variant<Of<float>, Of<double>>;

}  // namespace tickgraph::c

// NOLINTBEGIN(readability-identifier-naming): the C header names these.
struct tg_options {
  tickgraph::OnnxOptions onnx;  ///< Its limits serve model files too.
  tickgraph::ObjectiveOptions objective;
};
struct tg_model {
  tickgraph::c::OfEitherType<tickgraph::c::Model> content;
};
struct tg_function {
  tickgraph::c::OfEitherType<tickgraph::c::Function> content;
};
struct tg_state {
  tickgraph::c::OfEitherType<tickgraph::State> content;
};
struct tg_objective {
  tickgraph::Objective content;
};
// NOLINTEND(readability-identifier-naming)

namespace tickgraph::c {

/// Calls `action` with the Model or the Function of a handle, in the type that it has.
template <class Handle, class Action>
tg_status with(const char* function, Handle* handle, const Action& action) noexcept {
  constexpr bool is_model = std::same_as<const Handle, const tg_model>;
  return guarded(function,
                 [&] { std::visit(action, at(handle, is_model ? "model" : "function").content); });
}

/// Hands what `make` returns to the caller, who frees it.
template <class Handle, class Make>
void give(Handle** handle, const char* name, const Make& make) {
  Handle*& place = at(handle, name);
  place = std::make_unique<Handle>(Handle{make()}).release();
}

template <class Handle>
tg_status take_back(Handle* handle) noexcept {
  const std::unique_ptr<Handle> owner(handle);
  return TG_OK;
}

inline const tg_options& or_defaults(const tg_options* options) {
  static const tg_options defaults;
  return options != nullptr ? *options : defaults;
}

}  // namespace tickgraph::c
