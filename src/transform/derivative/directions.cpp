#include "transform/derivative/directions.hpp"

#include "kernels/function.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/schedule/purity.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/modules/concatenate.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/matmul.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/modules/slice.hpp"
#include "tickgraph/modules/split.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
Vars<T> overlaid(Vars<T> vars, const Vars<T>& others) {
  for (std::size_t i = 0; i < vars.size(); ++i) {
    if (others[i]) vars[i] = others[i];
  }
  return vars;
}

/// The module with directions in the inputs that `all` has, if it is a Scaled that has none yet.
template <class T>
AnyModule<T> directed_scaled(const AnyModule<T>& module, const Vars<T>& all, std::size_t axis,
                             bool sums) {
  const auto* plain = module.template as<Scaled<T>>();
  if (plain == nullptr || !plain->directed.empty()) return {};
  Scaled<T> scaled = *plain;
  scaled.directed = joined<std::uint8_t>(flags_of(all), {sums ? std::uint8_t{0} : std::uint8_t{1}});
  scaled.axis = axis;
  return scaled;
}

}  // namespace

template <class T>
void Directions<T>::seed(const Var<T>& one, const Var<T>& all) {
  all_[one] = all;
  if (!count_.of || count_.size == any) count_ = session_.lengths_of(all)[axis_in(one)];
}

template <class T>
Vars<T> Directions<T>::all(const Vars<T>& ones) {
  for (Node<T>* node : session_.needed_by(ones, first_id_)) add(*node);
  Vars<T> results = all_.find(ones);
  for (std::size_t i = 0; i < ones.size(); ++i) {
    if (results[i] || !ones[i]) continue;
    const Lengths<T> lengths = session_.lengths_of(ones[i]);
    const std::size_t axis = axis_in(ones[i]);
    results[i] = session_.stretched(session_.reshaped(ones[i], inserted(lengths, axis, {1})),
                                    inserted(lengths, axis, count_));
  }
  return results;
}

template <class T>
Vars<T> Directions<T>::where_they_differ(const Vars<T>& ones) {
  for (Node<T>* node : session_.needed_by(ones, first_id_)) add(*node);
  return overlaid(ones, all_.find(ones));
}

template <class T>
void Directions<T>::add(Node<T>& node) {
  const Vars<T> outputs = session_.outputs_of(node);
  Vars<T> inputs = session_.inputs_of(node);
  const Vars<T> all = all_.find(inputs);
  if (count_present(all) == 0 || all_.find(outputs[0])) return;
  const AnyModule<T> module = directed_module(node, all, inputs);
  const Vars<T> results = session_.graph.apply(module, inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) all_[outputs[i]] = results[i];
}

/// Also puts into `inputs` what the module takes.
template <class T>
AnyModule<T> Directions<T>::directed_module(Node<T>& node, const Vars<T>& all, Vars<T>& inputs) {
  const AnyModule<T>& module = node.module;
  const Var<T> output = session_.outputs_of(node)[0];
  const bool broadcasts =
      module.template as<nn::Where<T>>() ||
      (kernels::find_operator(&kernels::Facts::type, module.type()) && is_the_librarys(module));
  if (broadcasts && align(output, all, inputs)) return module;
  const bool takes_last_axis =
      module.template as<nn::Linear<T>>() ||
      (module.template as<nn::MatMul<T>>() && !all[1] && inputs[1].shape().rank() == 2);
  const bool keeps_last_axis = inputs[0].shape().rank() > axis_;
  inputs = overlaid(inputs, all);
  if (takes_last_axis && keeps_last_axis) return module;
  if (AnyModule<T> scaled = directed_scaled(module, all, axis_in(output), false)) return scaled;
  const bool has_an_axis = module.template as<nn::Concatenate<T>>() ||
                           module.template as<nn::Split<T>>() || module.template as<nn::Slice<T>>();
  if (has_an_axis && count_present(all) == all.size()) {
    const std::size_t own = output.shape().axis(read_integer(setting_of(module, "axis")));
    return module.with({{"axis", static_cast<std::int64_t>(own < axis_ ? own : own + 1)}});
  }
  Each<T> each(module);
  each.directed = flags_of(all);
  each.axis = axis_;
  return each;
}

/// Reshapes the operands so that their directions meet as they broadcast, if that can be done.
template <class T>
bool Directions<T>::align(const Var<T>& output, const Vars<T>& all, Vars<T>& inputs) {
  const std::size_t rank = output.shape().rank();
  const std::size_t axis = axis_in(output);
  Vars<T> aligned = overlaid(inputs, all);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::size_t missing = rank - inputs[i].shape().rank();
    if (all[i] && missing > 0 && axis > 0) return false;
    const std::size_t ones = all[i] ? missing : static_cast<std::size_t>(missing < axis);
    if (ones == 0) continue;
    Lengths<T> lengths = session_.lengths_of(aligned[i]);
    lengths.insert(lengths.begin() + 1, ones, {1});
    aligned[i] = session_.reshaped(aligned[i], lengths);
  }
  inputs = aligned;
  return true;
}

template <class T>
Var<T> Directions<T>::summed(const Var<T>& one) {
  if (!one) return {};
  all({one});
  VarMap<T> sums;
  for (Node<T>* node : session_.needed_by({one}, first_id_)) add_sum(*node, sums);
  return sums.find(one);
}

template <class T>
void Directions<T>::add_sum(Node<T>& node, VarMap<T>& sums) {
  const Vars<T> outputs = session_.outputs_of(node);
  if (!all_.find(outputs[0])) return;
  const Vars<T> inputs = session_.inputs_of(node);
  const Vars<T> all = all_.find(inputs);
  const AnyModule<T>& module = node.module;
  Vars<T> results;
  if (count_present(all) == 1 || module.template as<nn::Add<T>>() ||
      module.template as<nn::Sub<T>>() || module.template as<nn::Concatenate<T>>()) {
    results = session_.graph.apply(module, overlaid(inputs, sums.find(inputs)));
  } else if (const AnyModule<T> scaled = directed_scaled(module, all, axis_in(outputs[0]), true)) {
    results = session_.graph.apply(scaled, overlaid(inputs, all));
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    sums[outputs[i]] =
        i < results.size()
            ? results[i]
            : nn::Sum<T>(static_cast<int>(axis_in(outputs[i])))(all_.find(outputs[i]));
  }
}

template class Directions<float>;
template class Directions<double>;

}  // namespace tickgraph::detail
