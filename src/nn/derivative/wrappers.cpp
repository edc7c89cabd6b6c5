#include "nn/derivative/wrappers.hpp"

#include "kernels/pool.hpp"
#include "nn/derivative/inner_call.hpp"
#include "tickgraph/modules/pool.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
struct AgainPlan : InnerCall<T> {
  std::uint64_t draws_a_run = 1;
};

template <class T>
struct UnboundPlan : InnerCall<T> {
  /// Points the parameters at the inputs that stand for them.
  void bind(const Context<T>& c) {
    this->enter(c);
    this->environment.learns = true;
    for (std::size_t i = this->inputs.size(); const Weight<T>& parameter : parameters) {
      const Slot<T>& given = *ContextAccess<T>::call(c).inputs[i++];
      WeightState<T>& state = state_of(parameter);
      state.data = given.data;
      state.gradient = given.gradient;
      state.frozen = given.gradient == nullptr;
      state.notify(WeightEvent::written);
    }
  }

  AnyModule<T> module;  ///< A copy with parameters of its own.
  std::vector<Weight<T>> parameters;
};

}  // namespace

template <class T>
void Again<T>::describe_rows(RowUse& use) const {
  // The mode is another node's, so take the one that mixes more.
  const RowUse own =
      inner_use(this->inner, {{use.inputs.begin() + 1, use.inputs.end()}, use.output, true});
  use.kind = own.draws ? RowUse::Kind::mixed : own.kind;
  use.roles[0] = own.draws ? RowUse::Role::shared : RowUse::Role::unread;
  std::ranges::copy(own.roles, use.roles.begin() + 1);
}

template <class T>
void Again<T>::setup(Setup<T>& s) const {
  auto& plan = s.template local<AgainPlan<T>>();
  if (s.input_count() == 0) throw Error("it needs an output of the node to follow");
  plan.model = ContextAccess<T>::needs(s).source;
  plan.take_shapes(s, 1, s.input_count() - 1);
  plan.set_up(this->inner, s, s.backward_follows());
  plan.call.draws_noise = erased(this->inner).draws_noise();
  plan.declare_outputs(s);
  plan.declare_memory(s);
}

template <class T>
void Again<T>::forward(Forward<T>& c) const {
  auto& plan = c.template local<AgainPlan<T>>();
  plan.enter(c, 1);
  Call<T>& call = plan.call;
  if (!call.draws_noise) return plan.forward(this->inner);
  if (plan.model == nullptr) {
    call.drew = false;
    plan.forward(this->inner);
    if (call.drew)
      throw Error("a derivative needs the node that drew the noise, but it was cut off");
    return;
  }
  call.seed = plan.model->seed;
  plan.environment.hold_noise = plan.model->drew_held;
  // Where the node's last run began depends on how often a run draws, which only a run shows.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::size_t moment = plan.environment.moment;
    const std::uint64_t first =
        moment == any ? plan.model->draws - plan.draws_a_run : moment * plan.draws_a_run;
    call.draws = first;
    plan.forward(this->inner);
    const std::uint64_t used = call.draws - first;
    if (used == 0 || used == std::exchange(plan.draws_a_run, used)) return;
  }
}

template <class T>
void Again<T>::backward(Backward<T>& c) const {
  auto& plan = c.template local<AgainPlan<T>>();
  plan.enter(c, 1);
  plan.backward(this->inner);
}

template <class T>
void Unbound<T>::setup(Setup<T>& s) const {
  auto& plan = s.template local<UnboundPlan<T>>();
  if (!plan.module) {
    AnyModule<T> copy = this->inner;
    plan.parameters.clear();
    erased(copy).visit_weights([&](std::string_view /*name*/, Weight<T>& weight) {
      if (state_of(weight).is_parameter) weight = plan.parameters.emplace_back(duplicate(weight));
    });
    plan.module = std::move(copy);
  }
  if (inputs > s.input_count() || s.input_count() - inputs != plan.parameters.size())
    throw Error("it needs an input for each of ", plan.parameters.size(), " parameters");
  for (std::size_t i = inputs; const Weight<T>& parameter : plan.parameters) {
    if (const Shape& given = s.input(i++); !given.matches(parameter.shape()))
      throw Error("an input must have the parameter's shape ", parameter.shape(), ", got ", given);
  }
  plan.take_shapes(s, 0, inputs);
  plan.set_up(plan.module, s, s.backward_follows());
  plan.declare_outputs(s);
  plan.declare_memory(s);
}

// `Again` lies outside this wrapper, so the draw passes through it.
template <class T>
void Unbound<T>::forward(Forward<T>& c) const {
  auto& plan = c.template local<UnboundPlan<T>>();
  Call<T>& outer = ContextAccess<T>::call(c);
  plan.bind(c);
  plan.call.draws_noise = outer.draws_noise;
  plan.call.seed = outer.seed;
  plan.call.draws = outer.draws;
  plan.call.drew = false;
  plan.forward(plan.module);
  outer.draws = plan.call.draws;
  outer.drew = plan.call.drew;
}

template <class T>
void Unbound<T>::backward(Backward<T>& c) const {
  auto& plan = c.template local<UnboundPlan<T>>();
  plan.bind(c);
  plan.backward(plan.module);
}

template <class T>
void Outlined<T>::setup(Setup<T>& s) const {
  auto& plan = s.template local<InnerCall<T>>();
  plan.take_shapes(s, 0, s.input_count());
  for (Slot<T>& input : plan.inputs) input.shape = outlined_shape(input.shape);
  plan.set_up(this->inner, s, true);
  for (const Slot<T>& output : plan.outputs) s.output(outline_shape(output.shape));
}

template <class T>
void AtMaximum<T>::describe_rows(RowUse& use) const {
  use.kind = RowUse::Kind::each;
}

template <class T>
void AtMaximum<T>::setup(Setup<T>& s) const {
  const AnyModule<T>& pool = this->inner;
  if (!pool.template as<nn::MaxPool1d<T>>() && !pool.template as<nn::MaxPool2d<T>>() &&
      !pool.template as<nn::GlobalMaxPool1d<T>>() && !pool.template as<nn::GlobalMaxPool2d<T>>()) {
    throw Error("it needs a max pool, got ", place_of(pool));
  }
  if (!s.input(0).matches(s.input(1)))
    throw Error("the shapes must agree, got ", s.input(0), " and ", s.input(1));
  auto& plan = s.template local<InnerCall<T>>();
  plan.take_shapes(s, 0, 1);
  plan.set_up(pool, s, true);
  plan.declare_outputs(s);
  plan.declare_memory(s);
}

template <class T>
void AtMaximum<T>::forward(Forward<T>& c) const {
  auto& plan = c.template local<InnerCall<T>>();
  plan.enter(c);
  plan.forward(this->inner);
  const auto& [batch, rows, columns] = Context<T>(plan.call).template local<kernels::Window>();
  const auto* winners = c.template saved<kernels::Winner<T>>();
  const std::size_t channels = c.input(0).shape().back();
  const auto y = c.output(0);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const std::size_t pixel = i / channels;
    const std::size_t line = pixel / columns.output;
    const auto tap = static_cast<std::size_t>(winners[i]);
    const auto row =
        static_cast<std::size_t>(rows.position(line % rows.output, tap / columns.kernel));
    const auto column =
        static_cast<std::size_t>(columns.position(pixel % columns.output, tap % columns.kernel));
    const std::size_t found = (line / rows.output * rows.input + row) * columns.input + column;
    const bool inside = winners[i] >= 0 && row < rows.input && column < columns.input;
    y[i] = inside ? c.input(1)[found * channels + i % channels] : 0;
  }
}

template <class T>
void AtMaximum<T>::backward(Backward<T>& c) const {
  auto& plan = c.template local<InnerCall<T>>();
  plan.enter(c, 1);
  plan.backward(this->inner);
}

template struct Again<float>;
template struct Again<double>;
template struct Unbound<float>;
template struct Unbound<double>;
template struct Outlined<float>;
template struct Outlined<double>;
template struct AtMaximum<float>;
template struct AtMaximum<double>;

}  // namespace tickgraph::detail
