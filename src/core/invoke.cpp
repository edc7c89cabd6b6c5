#include "core/invoke.hpp"

#include <typeinfo>
#include <utility>

#include "core/derived.hpp"

namespace tickgraph::detail {

template <class T>
std::string place_of(const ErasedModule<T>& module) {
  const std::string_view type = module.traits().type;
  return module.name().empty() ? join(type) : join(type, " '", module.name(), "'");
}

void rethrow_at(const std::string& place) {
  try {
    throw;
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;
    throw Error(place, ": ", error.what());
  }
}

template <class T>
void run_setup(const AnyModule<T>& module, Call<T>& call, Needs<T>& needs) {
  needs.outputs.clear();
  needs.weights.clear();
  needs.new_weights.clear();
  needs.saved_bytes = needs.scratch_bytes = needs.derived_bytes = 0;
  const ModuleTraits& traits = erased(module).traits();
  try {
    if (!matches(traits.input_count, call.input_count)) {
      throw Error("the number of inputs must be ", traits.input_count, ", got ", call.input_count);
    }
    Setup<T> setup(call, needs);
    erased(module).setup(setup);
    const std::size_t count = needs.outputs.size();
    const std::size_t expected = call.output_count == 0 ? traits.output_count : call.output_count;
    if (count == 0 || !matches(expected, count)) {
      throw Error("setup declared ", count, " outputs, but output_count is ", Size(expected));
    }
    for (const Shape& shape : needs.outputs) {
      if (shape.size() == any && setup.known()) {
        throw Error("setup must give known sizes for known inputs, got shape ", shape);
      }
    }
    if (needs.derived_bytes == 0) return;
    if (!call.derived) {
      auto derived = std::make_unique<DerivedFrom<T>>();
      derived->follow(module.weights());
      call.derived.reset(derived.release());
    }
    static_cast<DerivedFrom<T>&>(*call.derived).reserve(needs.derived_bytes);
  } catch (...) {
    rethrow_at(place_of(module));
  }
}

template <class T>
void create_weights(const AnyModule<T>& module, const Needs<T>& needs, Seed seed) {
  const std::vector<NamedWeight<T>> listed = module.weights();
  const auto full_name = [&](const NamedWeight<T>& own) { return module.name() + '.' + own.name; };
  std::vector<std::shared_ptr<WeightStorage>> drawn;
  try {
    for (const NamedWeight<T>& own : listed) {
      const auto is_own = [&](const auto& request) { return request.weight == own.weight; };
      if (!own.weight.ready() && std::ranges::none_of(needs.new_weights, is_own)) {
        throw Error("setup gave no shape to '", own.name, "'");
      }
    }
    for (const WeightCell<T>* used : needs.weights) {
      const auto is_used = [&](const auto& own) { return &state_of(own.weight) == used; };
      if (std::ranges::none_of(listed, is_used)) {
        throw Error("setup uses a weight that neither parameters() nor statistics() visits");
      }
    }
    for (const auto& request : needs.new_weights) {
      const auto own = std::ranges::find(listed, request.weight, &NamedWeight<T>::weight);
      drawn.push_back(draw<T>(request.initializer, request.shape, seed.derive(full_name(*own))));
    }
  } catch (...) {
    rethrow_at(place_of(module));
  }
  for (const NamedWeight<T>& own : listed) {
    WeightState<T>& state = state_of(own.weight);
    if (!state.name.empty()) continue;
    state.name = full_name(own);
    state.seed = seed.derive(state.name);
  }
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const auto& request = needs.new_weights[i];
    state_of(request.weight).initializer = request.initializer;
    state_of(request.weight).adopt(std::move(drawn[i]), request.shape);
  }
}

template <class T>
void run_backward(const AnyModule<T>& module, Call<T>& call) {
  const ErasedModule<T>& code = erased(module);
  const auto each_input = [&](auto&& action) {
    for (std::size_t i = 0; i < call.input_count; ++i) {
      if (call.inputs[i]->gradient != nullptr && code.passes_gradient(i)) action(*call.inputs[i]);
    }
  };
  const bool stores = code.traits().stores_gradients;
  for (std::size_t i = 0; i < call.output_count; ++i) clear_if_first(call.outputs[i]);
  each_input([&](Slot<T>& slot) { claim(slot, stores); });
  try {
    code.backward(call);
  } catch (...) {
    each_input(release<T>);
    rethrow_at(place_of(module));
  }
  each_input(release<T>);
}

template std::string place_of(const ErasedModule<float>&);
template std::string place_of(const ErasedModule<double>&);
template void run_setup(const AnyModule<float>&, Call<float>&, Needs<float>&);
template void run_setup(const AnyModule<double>&, Call<double>&, Needs<double>&);
template void create_weights(const AnyModule<float>&, const Needs<float>&, Seed);
template void create_weights(const AnyModule<double>&, const Needs<double>&, Seed);
template void run_backward(const AnyModule<float>&, Call<float>&);
template void run_backward(const AnyModule<double>&, Call<double>&);

}  // namespace tickgraph::detail
