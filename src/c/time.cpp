// Streams, ticks and state, of models and of functions.

#include "c/handles.hpp"
#include "tickgraph/transform/streaming.hpp"

using namespace tickgraph;
using namespace tickgraph::c;

namespace {

template <class T>
const Graph<T>& holder_of_delays(const Model<T>& model) {
  return model.graph;
}

template <class T>
const Compiled<T>& holder_of_delays(const Function<T>& function) {
  return function.compiled;
}

/// Results may lie in the memory of a delay, so a change to the delays ends them.
template <class T>
const Compiled<T>& holder_of_delays(Function<T>& function) {
  function.results.reset();
  return function.compiled;
}

template <class Handle>
tg_status reset_delays(const char* function, Handle* handle, size_t batch) {
  return with(function, handle, [&](auto& content) {
    if (batch == 0) return holder_of_delays(content).reset();
    holder_of_delays(content).reset(batch);
  });
}

template <class Handle>
tg_status save_delays(const char* function, const Handle* handle, tg_state** state) {
  return with(function, handle, [&](const auto& content) {
    give(state, "state", [&] { return holder_of_delays(content).state(); });
  });
}

template <class Handle>
tg_status restore_delays(const char* function, Handle* handle, const tg_state* state) {
  return with(function, handle, [&]<class Content>(Content& content) {
    using T = typename Content::value_type;
    const auto* saved = std::get_if<State<T>>(&at(state, "state").content);
    if (saved == nullptr) {
      throw BadArgument("'state' must come from a model that computes in ",
                        std::same_as<T, float> ? "float, got double" : "double, got float");
    }
    holder_of_delays(content).restore(*saved);
  });
}

const Timing& timing_of(const std::optional<Timing>& timing) {
  if (!timing) throw BadArgument("'stream' must come from tg_stream, got another model");
  return *timing;
}

}  // namespace

tg_status tg_stream(const tg_model* model, size_t axis, tg_model** stream) {
  return with(__func__, model, [&]<class T>(const Model<T>& m) {
    give(stream, "stream", [&] {
      const Stream<T> s = streaming(m.graph, m.inputs(), m.outputs(), {.axis = axis});
      Model<T> result(s, s.inputs, s.outputs);
      result.timing = {.latencies = {}, .block_multiple = s.block_multiple()};
      for (size_t k = 0; k < s.outputs.size(); ++k)
        result.timing->latencies.push_back(s.latency(k));
      return result;
    });
  });
}

tg_status tg_latency(const tg_model* stream, size_t output_index, size_t* steps) {
  return with(__func__, stream, [&](const auto& m) {
    check_index(output_index, m.output_count, "output_index");
    at(steps, "steps") = timing_of(m.timing).latencies[output_index];
  });
}

tg_status tg_block_multiple(const tg_model* stream, size_t* steps) {
  return with(__func__, stream,
              [&](const auto& m) { at(steps, "steps") = timing_of(m.timing).block_multiple; });
}

tg_status tg_tick(tg_model* model) {
  return with(__func__, model, [](auto& m) { m.graph.tick(); });
}

tg_status tg_function_tick(tg_function* function) {
  return with(__func__, function, [](auto& f) { holder_of_delays(f).tick(); });
}

tg_status tg_reset(tg_model* model, size_t batch) { return reset_delays(__func__, model, batch); }

tg_status tg_function_reset(tg_function* function, size_t batch) {
  return reset_delays(__func__, function, batch);
}

tg_status tg_save_state(const tg_model* model, tg_state** state) {
  return save_delays(__func__, model, state);
}

tg_status tg_function_save_state(const tg_function* function, tg_state** state) {
  return save_delays(__func__, function, state);
}

tg_status tg_restore_state(tg_model* model, const tg_state* state) {
  return restore_delays(__func__, model, state);
}

tg_status tg_function_restore_state(tg_function* function, const tg_state* state) {
  return restore_delays(__func__, function, state);
}

tg_status tg_state_free(tg_state* state) { return take_back(state); }
