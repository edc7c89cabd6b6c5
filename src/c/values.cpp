// A model's Vars: listing, setting, reading and differentiating them.

#include "c/handles.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/derivatives.hpp"

using namespace tickgraph;
using namespace tickgraph::c;

namespace {

template <class Number>
tg_status set_var(const char* function, tg_model* model, tg_var var, const Number* values,
                  size_t count, const tg_shape* shape) {
  return with(function, model,
              [&](auto& m) { m.convert.set(m.var(var, "var"), values, count, shape); });
}

template <class Number>
tg_status get_var(const char* function, tg_model* model, tg_var var, Number* values, size_t count) {
  return with(function, model,
              [&](auto& m) { copy_out(m.var(var, "var").view(), values, count, "values"); });
}

template <class T>
Var<T> sum_of_each_row(Var<T> x) {
  while (x.shape().rank() > 1) x = nn::sum(x, -1);
  return x;
}

}  // namespace

tg_status tg_input_count(const tg_model* model, size_t* count) {
  return with(__func__, model, [&](const auto& m) { at(count, "count") = m.input_count; });
}

tg_status tg_output_count(const tg_model* model, size_t* count) {
  return with(__func__, model, [&](const auto& m) { at(count, "count") = m.output_count; });
}

tg_status tg_input(const tg_model* model, size_t index, tg_var* var) {
  return with(__func__, model, [&](const auto& m) {
    check_index(index, m.input_count, "index");
    at(var, "var") = index;
  });
}

tg_status tg_output(const tg_model* model, size_t index, tg_var* var) {
  return with(__func__, model, [&](const auto& m) {
    check_index(index, m.output_count, "index");
    at(var, "var") = m.input_count + index;
  });
}

tg_status tg_find(tg_model* model, const char* name, tg_var* var) {
  return with(__func__, model, [&](auto& m) {
    tg_var& found = at(var, "var");
    found = m.number_of(m.graph.var(text_at(name, "name")));
  });
}

tg_status tg_name(const tg_model* model, tg_var var, const char** name) {
  return with(__func__, model,
              [&](const auto& m) { at(name, "name") = m.var(var, "var").name().c_str(); });
}

tg_status tg_declared_shape(const tg_model* model, tg_var var, tg_shape* shape) {
  return with(__func__, model,
              [&](const auto& m) { at(shape, "shape") = shape_for_c(m.var(var, "var").shape()); });
}

tg_status tg_current_shape(tg_model* model, tg_var var, tg_shape* shape) {
  return with(__func__, model, [&](auto& m) {
    tg_shape& now = at(shape, "shape");
    now = shape_for_c(m.var(var, "var").view().shape());
  });
}

tg_status tg_set_float(tg_model* model, tg_var var, const float* values, size_t count,
                       const tg_shape* shape_or_null) {
  return set_var(__func__, model, var, values, count, shape_or_null);
}

tg_status tg_set_double(tg_model* model, tg_var var, const double* values, size_t count,
                        const tg_shape* shape_or_null) {
  return set_var(__func__, model, var, values, count, shape_or_null);
}

tg_status tg_get_float(tg_model* model, tg_var var, float* values, size_t count) {
  return get_var(__func__, model, var, values, count);
}

tg_status tg_get_double(tg_model* model, tg_var var, double* values, size_t count) {
  return get_var(__func__, model, var, values, count);
}

tg_status tg_jacobian(tg_model* model, tg_var y, tg_var x, int batched, tg_var* jacobian) {
  return with(__func__, model, [&](auto& m) {
    tg_var& result = at(jacobian, "jacobian");
    const auto added = tickgraph::jacobian(m.var(y, "y"), m.var(x, "x"), {.batched = batched != 0});
    m.has_derivatives = true;
    result = m.number_of(added);
  });
}

tg_status tg_weighted_hessian(tg_model* model, tg_var y, tg_var x, int batched, tg_var* weights,
                              tg_var* hessian) {
  return with(__func__, model, [&](auto& m) {
    tg_var& weights_number = at(weights, "weights");
    tg_var& hessian_number = at(hessian, "hessian");
    const auto output = m.var(y, "y");
    const auto input = m.var(x, "x");
    m.vars.reserve(m.vars.size() + 2);
    // What a failure leaves in the graph has no number, never runs, and is not saved.
    m.has_derivatives = true;
    const auto factors =
        m.graph.input(detail::join("tg.hessian_weights.", m.hessian_count++), output.shape());
    const auto terms = factors * output;
    const auto total = batched != 0 ? sum_of_each_row(terms) : nn::sum(terms);
    const auto added = tickgraph::hessian(total, input, {.batched = batched != 0});
    weights_number = m.number_of(factors);
    hessian_number = m.number_of(added);
  });
}
