#include "transform/derivative/transpose.hpp"

#include <algorithm>

#include "nn/derivative/catalogue.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "nn/schedule/layers.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/concatenate.hpp"
#include "tickgraph/modules/split.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
class Transposer {
 public:
  Transposer(Session<T>& session, std::unordered_set<const Node<T>*> nodes)
      : session_(session), linear_(std::move(nodes)) {
    for (const Node<T>* node : linear_) first_id_ = std::min<std::size_t>(first_id_, node->id);
  }

  /// Takes in all that is linear in the nodes that it has.
  void spread() {
    for (std::size_t id = first_id_; id < session_.next_id(); ++id) {
      if (Node<T>* node = session_.engine.nodes[id].get()) classify(*node);
    }
  }

  const VarMap<T>& run(const Vars<T>& outputs, const Vars<T>& gradients) {
    const std::size_t end = session_.next_id();
    for (std::size_t i = 0; i < outputs.size(); ++i) add(outputs[i], gradients[i]);
    for (std::size_t id = end; id-- > first_id_;) {
      Node<T>* node = session_.engine.nodes[id].get();
      if (!linear_.contains(node)) continue;
      if (const auto gap = session_.gaps.find(node); gap != session_.gaps.end()) pass(gap->second);
      if (node->module) pass(*node);
    }
    return gradients_;
  }

 private:
  bool is_linear_in(Node<T>& node, std::size_t input) const {
    return linear_.contains(node.edges()[input].producer) &&
           erased(node.module).passes_gradient(input);
  }

  void classify(Node<T>& node) {
    if (const auto gap = session_.gaps.find(&node); gap != session_.gaps.end()) {
      for (const Var<T>& tangent : gap->second.output_tangents)
        linear_.insert(output_of(tangent).node);
    }
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      if (is_linear_in(node, i)) linear_.insert(&node);
    }
  }

  void add(const Var<T>& var, const Var<T>& gradient) {
    if (!var || !gradient) return;
    session_.note_like(gradient, var);
    gradients_[var] = session_.sum(gradients_.find(var), gradient);
  }

  /// None if all are zero.
  Vars<T> gradients_of(const Vars<T>& outputs) {
    Vars<T> gradients = gradients_.find(outputs);
    if (count_present(gradients) == 0) return {};
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!gradients[i]) gradients[i] = session_.zeros_like(outputs[i]);
    }
    return gradients;
  }

  /// Applies the adjoint for the inputs that have a tangent, and gives those their gradients.
  void pass(Adjoint<T> adjoint, const Vars<T>& inputs, const Vars<T>& tangents,
            const Vars<T>& gradients) {
    adjoint.chosen = flags_of(tangents);
    const Vars<T> results = session_.graph.apply(adjoint, joined(inputs, gradients));
    for (auto result = results.begin(); const Var<T>& tangent : tangents) {
      if (tangent) add(tangent, *result++);
    }
  }

  void pass(const Gap<T>& gap) {
    const Vars<T> gradients = gradients_of(gap.output_tangents);
    if (gradients.empty()) return;
    AnyModule<T> module = gap.node->module;
    const bool follows_a_node = DerivativeModules<T>::inner_of(module) != nullptr;
    Vars<T> inputs = session_.inputs_of(*gap.node);
    Vars<T> tangents = gap.input_tangents;
    if (count_present(Vars<T>(tangents.begin() + std::ssize(inputs), tangents.end())) > 0) {
      Unbound<T> unbound(module);
      unbound.inputs = inputs.size();
      for (const auto& [name, weight] : module.weights()) {
        if (state_of(weight).is_parameter)
          inputs.push_back(session_.graph.parameter(Parameter<T>(weight)));
      }
      module = unbound;
    }
    tangents.resize(inputs.size());
    if (!follows_a_node) {
      module = Again<T>(module);
      inputs.insert(inputs.begin(), session_.outputs_of(*gap.node).front());
      tangents.emplace(tangents.begin());
    }
    Adjoint<T> adjoint(module);
    adjoint.refusal = gap.refusal;
    pass(adjoint, inputs, tangents, gradients);
  }

  void pass(Node<T>& node) {
    const Vars<T> gradients = gradients_of(session_.outputs_of(node));
    if (gradients.empty()) return;
    Vars<T> inputs = session_.inputs_of(node);
    Vars<T> tangents(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_linear_in(node, i)) tangents[i] = inputs[i];
    }
    if (count_present(tangents) == 0 || pass_parts(node.module, inputs, tangents, gradients) ||
        pass_directly(node, inputs, tangents, gradients[0]))
      return;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (tangents[i]) inputs[i] = session_.outline(session_.lengths_of(inputs[i]));
    }
    pass(Adjoint<T>(node.module), inputs, tangents, gradients);
  }

  /// Splitting and joining are each other's transposes.
  bool pass_parts(const AnyModule<T>& module, const Vars<T>& inputs, const Vars<T>& tangents,
                  const Vars<T>& gradients) {
    const bool splits = module.template as<nn::Split<T>>() != nullptr;
    if (!splits && !module.template as<nn::Concatenate<T>>()) return false;
    const auto axis = static_cast<int>(read_integer(setting_of(module, "axis")));
    if (splits) {
      add(tangents[0], nn::Concatenate<T>(axis)(gradients));
      return true;
    }
    std::vector<Size> sizes;
    for (const Var<T>& input : inputs) sizes.emplace_back(input.shape()[input.shape().axis(axis)]);
    if (std::count(sizes.begin(), sizes.end(), any) > 0) return false;
    const Vars<T> parts = nn::Split<T>(sizes, axis)(gradients[0]);
    for (std::size_t i = 0; i < parts.size(); ++i) add(tangents[i], parts[i]);
    return true;
  }

  /// The usual modules are their own transposes, which need no outlines and take many directions.
  bool pass_directly(Node<T>& node, Vars<T> inputs, const Vars<T>& tangents,
                     const Var<T>& gradient) {
    const AnyModule<T>& module = node.module;
    const auto has_whole_shape = [&](std::size_t i) {
      return !tangents[i] || covers(inputs[i].shape(), inputs[1 - i].shape());
    };
    if (module.template as<nn::Add<T>>() &&
        (session_.is_sum(node) || (has_whole_shape(0) && has_whole_shape(1)))) {
      for (const Var<T>& tangent : tangents) add(tangent, gradient);
      return true;
    }
    if (count_present(tangents) != 1) return false;
    const auto place = static_cast<std::size_t>(
        std::ranges::find_if(tangents, [](const Var<T>& var) { return static_cast<bool>(var); }) -
        tangents.begin());
    AnyModule<T> twin;
    if (const auto* scaled = module.template as<Scaled<T>>(); scaled != nullptr && place > 0) {
      Scaled<T> swapped = *scaled;
      if (!swapped.directed.empty()) std::swap(swapped.directed[place], swapped.directed.back());
      twin = swapped;
    } else if (module.template as<nn::Mul<T>>() && has_whole_shape(place)) {
      twin = module;
    } else if (const auto* linear = module.template as<nn::Linear<T>>()) {
      const bool turned = read_bool(setting_of(module, "transposed"));
      const auto units = static_cast<std::int64_t>(linear->weight().shape()[turned ? 1 : 0]);
      twin = module.with({{"transposed", !turned}, {"units", units}, {"bias", false}});
    }
    if (!twin) return false;
    inputs[place] = gradient;
    add(tangents[place], session_.graph.apply(twin, inputs).front());
    return true;
  }

  Session<T>& session_;
  std::size_t first_id_ = any;
  std::unordered_set<const Node<T>*> linear_;
  VarMap<T> gradients_;
};

}  // namespace

template <class T>
Vars<T> transposed(Session<T>& session, const Vars<T>& placeholders, const Vars<T>& outputs,
                   const Vars<T>& gradients) {
  std::unordered_set<const Node<T>*> nodes;
  for (const Var<T>& placeholder : placeholders) nodes.insert(output_of(placeholder).node);
  Transposer<T> transposer(session, std::move(nodes));
  transposer.spread();
  return transposer.run(outputs, gradients).find(placeholders);
}

template <class T>
VarMap<T> transposed_within(Session<T>& session, const std::unordered_set<const Node<T>*>& nodes,
                            const Vars<T>& outputs, const Vars<T>& gradients) {
  return Transposer<T>(session, nodes).run(outputs, gradients);
}

template decltype(transposed_within<float>) transposed_within<float>;
template decltype(transposed_within<double>) transposed_within<double>;
template decltype(transposed<float>) transposed<float>;
template decltype(transposed<double>) transposed<double>;

}  // namespace tickgraph::detail
