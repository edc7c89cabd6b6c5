#include "graph/blueprint.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
class Builder {
 public:
  Builder(Engine<T>& engine, const BuildOptions<T>& options) : engine_(engine), options_(options) {}

  Built<T> build(const Blueprint<T>& blueprint) && {
    built_.steps.resize(blueprint.steps.size());
    if (!options_.inputs.empty()) bind_inputs(blueprint);
    for (std::size_t i = 0; i < blueprint.steps.size(); ++i) {
      if (built_.steps[i].node == nullptr) built_.steps[i] = {&add(blueprint.steps[i])};
    }
    for (std::size_t i = 0; i < blueprint.steps.size(); ++i) {
      const Step<T>& step = blueprint.steps[i];
      if (step.kind == NodeKind::delay && !step.inputs.empty()) {
        engine_.feed(*built_.steps[i].node, built_[step.inputs[0]]);
      }
      engine_.give_roles(*built_.steps[i].node, built_.steps[i].node->roles | step.roles);
    }
    return std::move(built_);
  }

 private:
  std::string prefixed(const std::string& name) const {
    return name.empty() ? name : options_.prefix + name;
  }

  void bind_inputs(const Blueprint<T>& blueprint) {
    if (options_.inputs.size() != blueprint.inputs.size()) {
      throw Error("the number of inputs must be ", blueprint.inputs.size(), ", got ",
                  options_.inputs.size());
    }
    for (std::size_t i = 0; i < blueprint.inputs.size(); ++i) {
      const std::uint32_t step = blueprint.inputs[i].step;
      const auto& wanted = blueprint.steps[step].outputs[0];
      const Shape given = declared_shape(options_.inputs[i].slot());
      if (!wanted.shape.matches(given)) {
        throw Error("input ", wanted.name.empty() ? join(i) : join("'", wanted.name, "'"),
                    " must have shape ", wanted.shape, ", got ", given);
      }
      built_.steps[step] = options_.inputs[i];
    }
  }

  Node<T>& add(const Step<T>& step) {
    Node<T>& node = step.kind == NodeKind::module ? add_module(step) : add_source(step);
    for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
      engine_.names.give({&node, i}, prefixed(step.outputs[i].name));
      if (step.outputs[i].tracked) engine_.differentiator.track({&node, i}, true);
    }
    return node;
  }

  Node<T>& add_source(const Step<T>& step) {
    const Shape& shape = step.outputs[0].shape;
    if (step.kind == NodeKind::input) return engine_.add_input({}, shape);
    if (step.kind == NodeKind::constant) return engine_.add_constant({step.values, shape});
    if (step.parameter) {
      return engine_.add_parameter(prefixed(step.parameter->name),
                                   Parameter<T>(step.parameter->weight));
    }
    return engine_.add_delay({}, shape.axes(step.window ? 1 : 0, shape.rank()), step.values,
                             step.delay_steps, step.window);
  }

  Node<T>& add_module(const Step<T>& step) {
    inputs_.clear();
    for (const Port port : step.inputs) inputs_.push_back(built_[port]);
    Node<T>& node =
        engine_.add_module(step.module.named(prefixed(step.module.name())), inputs_, step.mode);
    if (node.call.output_count != step.outputs.size()) {
      throw Error(place_of(node.module), ": the number of outputs must be ", step.outputs.size(),
                  ", got ", node.call.output_count);
    }
    if (options_.keep_noise && node.call.draws_noise) {
      engine_.noise_seeds.exchange(node.call.seed, step.noise_seed);
      node.call.draws = step.noise_draws;
    }
    return node;
  }

  Engine<T>& engine_;
  const BuildOptions<T>& options_;
  Built<T> built_;
  std::vector<Output<T>> inputs_;
};

}  // namespace

template <class T>
Built<T> build(Engine<T>& engine, const Blueprint<T>& blueprint, const BuildOptions<T>& options) {
  typename Engine<T>::Transaction transaction(engine);
  Built<T> built = Builder<T>(engine, options).build(blueprint);
  transaction.commit();
  return built;
}

template Built<float> build(Engine<float>&, const Blueprint<float>&, const BuildOptions<float>&);
template Built<double> build(Engine<double>&, const Blueprint<double>&,
                             const BuildOptions<double>&);

}  // namespace tickgraph::detail
