#include <algorithm>

#include "kernels/broadcast.hpp"
#include "nn/derivative/inner_call.hpp"
#include "nn/derivative/wrappers.hpp"

namespace tickgraph::detail {
namespace {

/// Each pass runs the module from its start, so even what that saves lies in the scratch.
template <class T>
struct AdjointPlan : InnerCall<T> {
  /// Gives the module the outer inputs, room for its outputs, and their gradients.
  void begin(const Context<T>& c) {
    this->enter_without_outputs(c);
    this->call.saved = c.template scratch<std::byte>() + saved;
    for (std::size_t i = 0; i < this->outputs.size(); ++i) {
      this->outputs[i].data = scratch_at(c, results[i]);
      this->outputs[i].gradient = ContextAccess<T>::call(c).inputs[this->inputs.size() + i]->data;
    }
  }

  bool has_run = false;  ///< Its forward has, since the last setup.
  std::size_t saved = 0;
  std::size_t zeros = 0;
  std::size_t zero_count = 0;
  std::vector<std::size_t> results;
};

}  // namespace

template <class T>
void Adjoint<T>::describe_rows(RowUse& use) const {
  RowUse own{use.inputs, use.inputs[chosen.size()], use.training};
  own.inputs.resize(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] != 0 && is_linear()) own.inputs[i] = outlined_shape(own.inputs[i]);
  }
  own = inner_use(this->inner, own);
  use.kind = own.draws ? RowUse::Kind::mixed : own.kind;
  std::ranges::fill(use.roles, RowUse::Role::rows);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    use.roles[i] = own.roles[i];
    // The gradient of what all rows share is a sum over them.
    if (chosen[i] != 0 && own.roles[i] != RowUse::Role::rows) use.kind = RowUse::Kind::mixed;
  }
}

template <class T>
void Adjoint<T>::setup(Setup<T>& s) const {
  auto& plan = s.template local<AdjointPlan<T>>();
  require_backward(erased(this->inner));
  plan.has_run = false;
  plan.take_shapes(s, 0, chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] == 0) continue;
    if (is_linear()) plan.inputs[i].shape = outlined_shape(s.input(i));
    s.output(plan.inputs[i].shape);
  }
  plan.set_up(this->inner, s, true);
  if (s.input_count() != chosen.size() + plan.outputs.size())
    throw Error("it needs a gradient for each of ", plan.outputs.size(), " outputs");
  for (std::size_t i = chosen.size(); const Slot<T>& output : plan.outputs) {
    if (const Shape& given = s.input(i++); !given.matches(output.shape))
      throw Error("a gradient must have its output's shape ", output.shape, ", got ", given);
  }
  if (!s.known()) return;

  ScratchLayout layout(plan.needs.scratch_bytes);
  plan.saved = layout.add(plan.needs.saved_bytes, 1);
  plan.zero_count = 0;
  plan.results.clear();
  for (const Slot<T>& output : plan.outputs) {
    plan.results.push_back(layout.add(output.size, sizeof(T)));
    plan.zero_count = std::max(plan.zero_count, output.size);
  }
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i] != 0) plan.zero_count = std::max(plan.zero_count, plan.inputs[i].size);
  }
  plan.zeros = layout.add(plan.zero_count, sizeof(T));
  s.template scratch<std::byte>(layout.bytes());
}

// A linear module has the same backward wherever it stands, so it stands at zero. Its forward is
// then needed only for what it saves, and once for what it may prepare.
template <class T>
void Adjoint<T>::forward(Forward<T>& c) const {
  auto& plan = c.template local<AdjointPlan<T>>();
  plan.begin(c);
  plan.environment.learns = false;
  T* zeros = scratch_at(c, plan.zeros);
  if (is_linear()) std::fill_n(zeros, plan.zero_count, T{0});
  for (std::size_t i = 0, output = 0; i < chosen.size(); ++i) {
    Slot<T>& input = plan.inputs[i];
    input.first = chosen[i] != 0;
    input.gradient = input.first ? c.output(output++).data() : nullptr;
    if (input.first && is_linear()) input.data = zeros;
  }
  if (!is_linear() || plan.needs.saved_bytes != 0 || !plan.has_run) {
    plan.forward(this->inner);
    plan.has_run = true;
  } else {
    for (Slot<T>& output : plan.outputs) output.data = zeros;
  }
  plan.backward(this->inner);
  for (Slot<T>& input : plan.inputs) clear_if_first(input);
}

template <class T>
void Adjoint<T>::backward(Backward<T>& c) const {
  if (!is_linear()) throw Error(refusal);
  auto& plan = c.template local<AdjointPlan<T>>();
  plan.begin(c);
  for (std::size_t i = 0, output = 0; i < chosen.size(); ++i) {
    if (chosen[i] == 0) continue;
    plan.inputs[i].data = ContextAccess<T>::call(c).outputs[output++].gradient;
    plan.inputs[i].gradient = nullptr;
  }
  plan.forward(this->inner);
  for (std::size_t i = chosen.size(); const Slot<T>& output : plan.outputs) {
    if (const auto gradient = c.input_grad(i++))
      kernels::scale(1, output.data, gradient.data(), output.size, kernels::Write::add);
  }
  plan.backward(this->inner);
}

template struct Adjoint<float>;
template struct Adjoint<double>;

}  // namespace tickgraph::detail
