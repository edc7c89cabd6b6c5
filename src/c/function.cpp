#include "c/handles.hpp"

using namespace tickgraph;
using namespace tickgraph::c;

namespace {

template <class T>
View<const T> result_of(const Function<T>& function, size_t index) {
  if (!function.results) throw Error("the function has no results now; call tg_function_run");
  check_index(index, function.results->size(), "output_index");
  return function.results->view(index);
}

template <class Number>
tg_status set_argument(const char* name, tg_function* function, size_t index, const Number* values,
                       size_t count, const tg_shape* shape) {
  return with(name, function, [&](auto& f) {
    check_index(index, f.inputs.size(), "input_index");
    f.convert.set(f.inputs[index], values, count, shape);
  });
}

template <class Number>
tg_status get_result(const char* name, const tg_function* function, size_t index, Number* values,
                     size_t count) {
  return with(name, function,
              [&](const auto& f) { copy_out(result_of(f, index), values, count, "values"); });
}

}  // namespace

tg_status tg_compile(const tg_model* model, tg_function** function) {
  return with(__func__, model, [&]<class T>(const Model<T>& m) {
    give(function, "function", [&] {
      Function<T> f{compile(m.graph, m.inputs(), m.outputs())};
      const Graph<T> holder;
      for (const Var<T>& input : m.inputs()) {
        const std::string name =
            input.name().empty() ? detail::join("tg.input.", f.inputs.size()) : input.name();
        f.inputs.push_back(holder.input(name, input.shape()));
      }
      return f;
    });
  });
}

tg_status tg_function_free(tg_function* function) { return take_back(function); }

tg_status tg_function_set_float(tg_function* function, size_t input_index, const float* values,
                                size_t count, const tg_shape* shape_or_null) {
  return set_argument(__func__, function, input_index, values, count, shape_or_null);
}

tg_status tg_function_set_double(tg_function* function, size_t input_index, const double* values,
                                 size_t count, const tg_shape* shape_or_null) {
  return set_argument(__func__, function, input_index, values, count, shape_or_null);
}

tg_status tg_function_run(tg_function* function) {
  return with(__func__, function, [](auto& f) {
    f.arguments.clear();
    for (const auto& input : f.inputs) f.arguments.emplace_back(input.view());
    f.results = f.compiled.call(f.arguments);
  });
}

tg_status tg_function_shape(const tg_function* function, size_t output_index, tg_shape* shape) {
  return with(__func__, function, [&](const auto& f) {
    at(shape, "shape") = shape_for_c(result_of(f, output_index).shape());
  });
}

tg_status tg_function_get_float(const tg_function* function, size_t output_index, float* values,
                                size_t count) {
  return get_result(__func__, function, output_index, values, count);
}

tg_status tg_function_get_double(const tg_function* function, size_t output_index, double* values,
                                 size_t count) {
  return get_result(__func__, function, output_index, values, count);
}
