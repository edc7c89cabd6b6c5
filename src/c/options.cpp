#include "c/handles.hpp"

using namespace tickgraph;
using namespace tickgraph::c;

namespace {

Bound bound_from(const char* name, double lower, double upper, const size_t* entries,
                 size_t count) {
  const auto list = array_at(entries, count, "entries");
  return {text_at(name, "name"), lower, upper, {list.begin(), list.end()}};
}

}  // namespace

tg_status tg_options_create(tg_options** options) {
  return guarded(__func__, [&] { give(options, "options", [] { return tg_options(); }); });
}

tg_status tg_options_free(tg_options* options) { return take_back(options); }

tg_status tg_options_limit(tg_options* options, size_t bytes) {
  return guarded(__func__, [&] { at(options, "options").onnx.limits.decompressed_bytes = bytes; });
}

tg_status tg_options_size(tg_options* options, const char* axis, size_t size) {
  return guarded(__func__,
                 [&] { at(options, "options").onnx.sizes[text_at(axis, "axis")] = size; });
}

tg_status tg_options_streaming(tg_options* options) {
  return guarded(__func__, [&] { at(options, "options").onnx.streaming = true; });
}

tg_status tg_options_state(tg_options* options, const char* input, const char* output) {
  return guarded(__func__, [&] {
    OnnxOptions::State pair{text_at(input, "input"), text_at(output, "output")};
    at(options, "options").onnx.state.push_back(std::move(pair));
  });
}

tg_status tg_options_fixed(tg_options* options, const char* input, const double* values,
                           size_t count) {
  return guarded(__func__, [&] {
    const auto list = array_at(values, count, "values");
    auto& fixed = at(options, "options").onnx.fixed;
    fixed.insert_or_assign(text_at(input, "input"), std::vector(list.begin(), list.end()));
  });
}

tg_status tg_options_output(tg_options* options, const char* name) {
  return guarded(__func__,
                 [&] { at(options, "options").onnx.outputs.push_back(text_at(name, "name")); });
}

tg_status tg_options_over(tg_options* options, const char* name) {
  return guarded(__func__,
                 [&] { at(options, "options").objective.over.push_back(text_at(name, "name")); });
}

tg_status tg_options_bound(tg_options* options, const char* name, double lower, double upper,
                           const size_t* entries, size_t entry_count) {
  return guarded(__func__, [&] {
    auto& bounds = at(options, "options").objective.bounds;
    bounds.push_back(bound_from(name, lower, upper, entries, entry_count));
  });
}

tg_status tg_options_constraint(tg_options* options, const char* name, double lower, double upper,
                                const size_t* entries, size_t entry_count) {
  return guarded(__func__, [&] {
    auto& constraints = at(options, "options").objective.constraints;
    constraints.push_back(bound_from(name, lower, upper, entries, entry_count));
  });
}

tg_status tg_options_hold_state(tg_options* options) {
  return guarded(__func__, [&] { at(options, "options").objective.hold_state = true; });
}
