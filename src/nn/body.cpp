#include "nn/body.hpp"

#include <unordered_map>

#include "graph/access.hpp"

namespace tickgraph::detail {

std::string place_of(std::string_view type, const std::string& name) {
  return name.empty() ? join(type) : join(type, " '", name, "'");
}

template <class T>
Blueprint<T> cut_out(const std::string& place, const std::vector<Var<T>>& inputs,
                     const std::vector<Var<T>>& outputs) {
  try {
    if (outputs.empty()) throw Error("it needs at least one output, got 0");
    const Engine<T>& engine = engine_of(inputs.empty() ? outputs.front() : inputs.front());
    Blueprint<T> body =
        describe<T>(engine, outputs_of(engine, inputs), outputs_of(engine, outputs));
    for (Step<T>& step : body.steps) step.origin = {};
    return body;
  } catch (...) {
    rethrow_at(place);
  }
}

template <class T>
void visit_weights(Blueprint<T>& body, const typename ErasedModule<T>::WeightVisitor& visit) {
  std::unordered_map<std::string, const Weight<T>*> visited;
  const auto visit_once = [&](const std::string& name, Weight<T>& weight) {
    const auto [entry, is_new] = visited.try_emplace(name, &weight);
    if (is_new) {
      visit(name, weight);
    } else if (weight != *entry->second) {
      weight = *entry->second;
    }
  };
  for (Step<T>& step : body.steps) {
    if (step.parameter) visit_once(step.parameter->name, step.parameter->weight);
    if (!step.module) continue;
    erased(step.module).visit_weights([&](std::string_view name, Weight<T>& weight) {
      visit_once(join(step.module.name(), '.', name), weight);
    });
  }
}

void require_one_output(const std::string& place, std::size_t count) {
  if (count == 1) return;
  throw Error(place, ": it has ", count, " outputs; give the inputs as a list, in braces, to get ",
              "them all");
}

template decltype(cut_out<float>) cut_out<float>;
template decltype(cut_out<double>) cut_out<double>;
template void visit_weights(Blueprint<float>&, const ErasedModule<float>::WeightVisitor&);
template void visit_weights(Blueprint<double>&, const ErasedModule<double>::WeightVisitor&);

}  // namespace tickgraph::detail
