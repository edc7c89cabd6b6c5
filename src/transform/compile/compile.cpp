#include "tickgraph/transform/compile.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/access.hpp"
#include "nn/schedule/passes.hpp"
#include "transform/compile/program.hpp"

namespace tickgraph {
namespace detail {
namespace {

template <class T>
std::vector<Port> find_demands(const Engine<T>& engine, const Blueprint<T>& blueprint,
                               const std::vector<Var<T>>& in_place) {
  std::unordered_map<const Node<T>*, std::uint32_t> step_of;
  for (std::uint32_t i = 0; i < blueprint.steps.size() && !in_place.empty(); ++i) {
    if (blueprint.steps[i].module) step_of.emplace(blueprint.steps[i].origin.node, i);
  }
  std::vector<Port> ports;
  for (const Output<T> output : outputs_of(engine, in_place)) {
    const auto found = step_of.find(output.node);
    if (found == step_of.end()) {
      throw Error(engine.names.place(output), " is listed in in_place, but the function does not ",
                  "compute it");
    }
    ports.push_back({found->second, output.index});
  }
  return ports;
}

template <class T>
std::shared_ptr<Program<T>> make_program(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                                         const std::vector<Var<T>>& outputs,
                                         const CompileOptions<T>& options) {
  if (outputs.empty()) throw Error("a function needs at least one output");
  const Engine<T>& engine = engine_of(graph);
  std::vector<Output<T>> results = outputs_of(engine, outputs);
  for (const Var<T>& kept : options.keep) results.push_back(output_of(engine, kept));

  Draft<T> draft{describe<T>(engine, outputs_of(engine, inputs), results)};
  draft.in_place = find_demands(engine, draft.blueprint, options.in_place);

  auto program = std::make_shared<Program<T>>(graph, rewritten(std::move(draft)));
  program->catalogue.source = GraphAccess<T>::shared(graph);
  program->catalogue.output_count = outputs.size();
  for (const Output<T> result : results) program->catalogue.keys.push_back(engine.key(result));
  return program;
}

}  // namespace
}  // namespace detail

template <class T>
Compiled<T> compile(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                    const std::vector<Var<T>>& outputs, const CompileOptions<T>& options) {
  try {
    return Compiled<T>(detail::make_program(graph, inputs, outputs, options));
  } catch (...) {
    detail::rethrow_at("compile");
  }
}

template <class T>
std::size_t Results<T>::size() const {
  return program().catalogue.output_count;
}

template <class T>
const detail::Program<T>& Results<T>::program() const {
  return static_cast<const detail::Program<T>&>(*outputs_);
}

template <class T>
void Results<T>::refuse(std::size_t index) const {
  if (index < size()) program().refuse_results();
  throw Error("the index of an output must be less than ", size(), ", got ", index);
}

template <class T>
View<const T> Results<T>::view(const Var<T>& var) const {
  const auto& [source, keys, output_count] = program().catalogue;
  const detail::Engine<T>& engine = detail::engine_of(var);
  const detail::Output<T> output = detail::output_of(var);
  const auto found = std::ranges::find(keys, engine.key(output));
  if (const bool is_foreign = source.lock().get() != &engine; is_foreign || found == keys.end()) {
    throw Error(engine.names.place(output),
                " is neither an output of the compiled function nor kept by it",
                is_foreign ? "; it belongs to another graph than the one that was compiled" : "");
  }
  if (outputs_->ready == 0) program().refuse_results();
  return outputs_->slots[found - keys.begin()]->view();
}

template <class T>
void Results<T>::write_each(std::initializer_list<std::span<T>> arrays) const {
  if (arrays.size() != size()) {
    throw Error("write_to: the number of arrays must be ", size(), ", got ", arrays.size());
  }
  const std::span<T>* array = arrays.begin();
  for (std::size_t i = 0; i < size(); ++i) {
    if (array[i].size() == view(i).size()) continue;
    throw Error("write_to: output ", i, " of shape ", view(i).shape(), " needs an array of ",
                view(i).size(), " values, got ", array[i].size());
  }
  for (std::size_t i = 0; i < size(); ++i) std::ranges::copy(view(i), array[i].begin());
}

template <class T>
detail::Program<T>& Compiled<T>::program() const {
  return static_cast<detail::Program<T>&>(*outputs_);
}

template <class T>
void Compiled<T>::run(std::span<const ArrayRef<T>> inputs) const {
  program().call(inputs);
}

template <class T>
void Compiled<T>::tick() const {
  program().tick();
}

template <class T>
State<T> Compiled<T>::state() const {
  return program().state();
}

template <class T>
void Compiled<T>::restore(const State<T>& state) const {
  program().restore(state);
}

template <class T>
void Compiled<T>::reset() const {
  program().reset(std::nullopt);
}

template <class T>
void Compiled<T>::reset(Size batch) const {
  program().reset(static_cast<std::size_t>(batch));
}

template <class T>
std::size_t Compiled<T>::memory_bytes() const {
  return program().memory_bytes();
}

template <class T>
std::ostream& Compiled<T>::print(std::ostream& out) const {
  detail::print_schedule(out, program().schedule());
  return out;
}

template class Results<float>;
template class Results<double>;
template class Compiled<float>;
template class Compiled<double>;
template decltype(compile<float>) compile<float>;
template decltype(compile<double>) compile<double>;

}  // namespace tickgraph
