// Where models come from, and where they go.

#include "c/handles.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/transform/cut.hpp"
#include "transform/ends.hpp"

using namespace tickgraph;
using namespace tickgraph::c;

namespace {

template <class T, class Source>
Model<T> read_model(const Source& source, bool is_onnx, const OnnxOptions& options) {
  if (is_onnx) {
    const OnnxGraph<T> graph = import_onnx<T>(source, options);
    return {graph, graph.inputs, graph.outputs};
  }
  const Graph<T> graph = load<T>(source, {}, options.limits);
  const auto [inputs, outputs] = detail::ends_of(graph);
  return {graph, inputs, outputs};
}

template <class Source>
void give_model(const Source& source, bool is_onnx, tg_type type, const tg_options* options,
                tg_model** model) {
  give(model, "model", [&]() -> OfEitherType<Model> {
    const OnnxOptions& chosen = or_defaults(options).onnx;
    if (type == TG_FLOAT) return read_model<float>(source, is_onnx, chosen);
    if (type == TG_DOUBLE) return read_model<double>(source, is_onnx, chosen);
    throw BadArgument("'type' must be TG_FLOAT or TG_DOUBLE, got ", type);
  });
}

std::span<const std::byte> bytes_at(const void* bytes, size_t size) {
  return array_at(static_cast<const std::byte*>(bytes), size, "bytes");
}

template <class T>
Vars<T> twins_in(const Graph<T>& copy, Vars<T> vars) {
  for (Var<T>& var : vars) var = copy.var(var);
  return vars;
}

template <class T>
Vars<T> vars_at(const Model<T>& model, const tg_var* numbers, size_t count, const char* name) {
  Vars<T> vars;
  for (const tg_var number : array_at(numbers, count, name))
    vars.push_back(model.var(number, name));
  return vars;
}

}  // namespace

tg_status tg_load(const char* path, tg_type type, const tg_options* options_or_null,
                  tg_model** model) {
  return guarded(__func__, [&] { give_model(path_at(path), false, type, options_or_null, model); });
}

tg_status tg_load_memory(const void* bytes, size_t size, tg_type type,
                         const tg_options* options_or_null, tg_model** model) {
  return guarded(__func__,
                 [&] { give_model(bytes_at(bytes, size), false, type, options_or_null, model); });
}

tg_status tg_import_onnx(const char* path, tg_type type, const tg_options* options_or_null,
                         tg_model** model) {
  return guarded(__func__, [&] { give_model(path_at(path), true, type, options_or_null, model); });
}

tg_status tg_import_onnx_memory(const void* bytes, size_t size, tg_type type,
                                const tg_options* options_or_null, tg_model** model) {
  return guarded(__func__,
                 [&] { give_model(bytes_at(bytes, size), true, type, options_or_null, model); });
}

tg_status tg_save(const tg_model* model, const char* path) {
  return with(__func__, model, [&](const auto& m) {
    if (!m.has_derivatives) return save(m.graph, path_at(path));
    save(extract(m.graph, m.inputs(), m.outputs(), {.share_parameters = true}), path_at(path));
  });
}

tg_status tg_clone(const tg_model* model, int share_parameters, tg_model** clone) {
  return with(__func__, model, [&](const auto& m) {
    give(clone, "clone", [&] {
      auto copy = m;
      copy.flattened.reset();
      copy.graph = m.graph.clone({.share_parameters = share_parameters != 0});
      copy.vars = twins_in(copy.graph, m.vars);
      return copy;
    });
  });
}

tg_status tg_extract(const tg_model* model, const tg_var* inputs, size_t input_count,
                     const tg_var* outputs, size_t output_count, tg_model** part) {
  return with(__func__, model, [&]<class T>(const Model<T>& m) {
    give(part, "part", [&] {
      const Vars<T> from = vars_at(m, inputs, input_count, "inputs");
      const Vars<T> to = vars_at(m, outputs, output_count, "outputs");
      const Graph<T> graph = extract(m.graph, from, to, {.share_parameters = true});
      return Model<T>(graph, twins_in(graph, from), twins_in(graph, to));
    });
  });
}

tg_status tg_model_free(tg_model* model) { return take_back(model); }
