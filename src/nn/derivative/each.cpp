#include <algorithm>
#include <functional>

#include "nn/derivative/inner_call.hpp"
#include "nn/derivative/wrappers.hpp"

namespace tickgraph::detail {
namespace {

/// Where one direction of a directed array lies in it, and where its copy lies in the scratch.
struct Lane {
  std::size_t rows = 0;
  std::size_t width = 0;
  std::size_t data = 0;
  std::size_t gradient = 0;
};

template <class T>
struct EachPlan : InnerCall<T> {
  /// Calls `move(whole, part, count)` for each run of values of direction k.
  template <class Move>
  void for_runs(const Lane& lane, std::size_t k, T* whole, T* part, Move move) const {
    for (std::size_t row = 0; row < lane.rows; ++row)
      move(whole + (row * directions + k) * lane.width, part + row * lane.width, lane.width);
  }
  T* gather(const Lane& lane, std::size_t k, T* whole, T* part) const {
    for_runs(lane, k, whole, part, [](T* from, T* to, auto size) { std::copy_n(from, size, to); });
    return part;
  }

  /// Gives the module direction k of its inputs, and room for its outputs.
  void select(const Context<T>& c, const Flags& directed, std::size_t k) {
    const Call<T>& outer = ContextAccess<T>::call(c);
    this->call.saved = outer.saved + k * saved_stride;
    for (std::size_t i = 0; i < directed.size(); ++i) {
      if (directed[i] == 0) continue;
      this->inputs[i].data =
          gather(lanes[i], k, outer.inputs[i]->data, scratch_at(c, lanes[i].data));
    }
    for (std::size_t i = directed.size(); Slot<T> & output : this->outputs)
      output.data = scratch_at(c, lanes[i++].data);
  }

  std::size_t directions = 0;
  bool as_rows = false;  ///< The directions are just more rows, so one call takes them all.
  std::size_t saved_stride = 0;
  std::vector<Lane> lanes;  ///< Of the inputs, then of the outputs.
};

/// Sets the module up for all directions at once, if it treats each row alone.
template <class T>
bool set_up_as_rows(const Each<T>& each, EachPlan<T>& plan, Setup<T>& s) {
  const Shape first = plan.inputs[0].shape;
  const auto has_rows = [&](const Slot<T>& slot) {
    return slot.shape.rank() > 0 && slot.shape[0] == first[0];
  };
  const auto fits = [&](const Slot<T>& slot) {
    return slot.shape.rank() == first.rank() && has_rows(slot);
  };
  if (each.axis > 1 || std::ranges::count(each.directed, 0) != 0 ||
      !std::ranges::all_of(plan.inputs, fits) || !std::ranges::all_of(plan.outputs, has_rows) ||
      !erased(each.inner).row_wise(first.rank())) {
    return false;
  }
  for (Slot<T>& input : plan.inputs) input.shape[0] *= plan.directions;
  plan.set_up(each.inner, s, s.backward_follows());
  for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
    if (plan.outputs[i].size != ContextAccess<T>::needs(s).outputs[i].size())
      throw Error(place_of(each.inner), " says that it is row-wise, but its shapes are not");
  }
  plan.declare_memory(s);
  return true;
}

}  // namespace

template <class T>
void Each<T>::describe_rows(RowUse& use) const {
  const auto plain = [&](const Shape& shape) {
    return without_axis(shape, std::min(axis, shape.rank() - 1));
  };
  RowUse own{use.inputs, plain(use.output), use.training};
  for (std::size_t i = 0; i < directed.size(); ++i) {
    if (directed[i] != 0) own.inputs[i] = plain(own.inputs[i]);
  }
  own = inner_use(this->inner, own);
  use.roles = own.roles;
  if (axis > 0 && own.output.rank() > 0 && !own.draws) use.kind = own.kind;
}

template <class T>
void Each<T>::setup(Setup<T>& s) const {
  if (directed.size() != s.input_count() || std::ranges::all_of(directed, std::logical_not<>()))
    throw Error("it needs a flag for each input, of which one is set");
  auto& plan = s.template local<EachPlan<T>>();
  plan.take_shapes(s, 0, directed.size());
  plan.directions = any;
  for (std::size_t i = 0; i < directed.size(); ++i) {
    if (directed[i] == 0) continue;
    const std::size_t place = std::min(axis, s.input(i).rank() - 1);
    plan.inputs[i].shape = without_axis(s.input(i), place);
    if (!matches(plan.directions, s.input(i)[place]))
      throw Error("it needs ", plan.directions, " directions, got shape ", s.input(i));
    plan.directions = std::min(plan.directions, s.input(i)[place]);
  }
  plan.set_up(this->inner, s, s.backward_follows());
  for (const Slot<T>& output : plan.outputs)
    s.output(with_axis(output.shape, std::min(axis, output.shape.rank()), plan.directions));
  if (!s.known()) return;
  plan.lanes.resize(plan.inputs.size() + plan.outputs.size());
  plan.as_rows = set_up_as_rows(*this, plan, s);
  if (plan.as_rows) return;

  ScratchLayout layout(plan.needs.scratch_bytes);
  for (std::size_t i = 0; i < plan.lanes.size(); ++i) {
    if (i < directed.size() && directed[i] == 0) continue;
    const Slot<T>& slot = i < directed.size() ? plan.inputs[i] : plan.outputs[i - directed.size()];
    const std::size_t place = std::min(axis, slot.shape.rank());
    plan.lanes[i] = {slot.shape.axes(0, place).size(),
                     slot.shape.axes(place, slot.shape.rank()).size(),
                     layout.add(slot.size, sizeof(T)), layout.add(slot.size, sizeof(T))};
  }
  plan.saved_stride = s.backward_follows() ? round_up(plan.needs.saved_bytes, cache_line) : 0;
  s.template save<std::byte>(plan.needs.saved_bytes);
  s.template save<std::byte>(Shape{plan.directions, plan.saved_stride}.size());
  s.template scratch<std::byte>(layout.bytes());
}

template <class T>
void Each<T>::forward(Forward<T>& c) const {
  auto& plan = c.template local<EachPlan<T>>();
  plan.enter(c);
  if (plan.as_rows) return plan.forward(this->inner);
  for (std::size_t k = 0; k < plan.directions; ++k) {
    plan.select(c, directed, k);
    plan.forward(this->inner);
    for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
      plan.for_runs(plan.lanes[directed.size() + i], k, c.output(i).data(), plan.outputs[i].data,
                    [](T* whole, T* part, auto size) { std::copy_n(part, size, whole); });
    }
  }
}

template <class T>
void Each<T>::backward(Backward<T>& c) const {
  auto& plan = c.template local<EachPlan<T>>();
  plan.enter(c);
  if (plan.as_rows) return plan.backward(this->inner);
  const Call<T>& outer = ContextAccess<T>::call(c);
  const auto is_wanted = [&](std::size_t i) {
    return directed[i] != 0 && c.input_grad(i) && passes_gradient(i);
  };
  for (std::size_t k = 0; k < plan.directions; ++k) {
    plan.select(c, directed, k);
    for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
      const Lane& lane = plan.lanes[directed.size() + i];
      plan.gather(lane, k, outer.outputs[i].data, plan.outputs[i].data);
      plan.outputs[i].gradient =
          plan.gather(lane, k, outer.outputs[i].gradient, scratch_at(c, lane.gradient));
    }
    for (std::size_t i = 0; i < directed.size(); ++i) {
      if (directed[i] == 0) continue;
      plan.inputs[i].first = is_wanted(i);
      plan.inputs[i].gradient = is_wanted(i) ? scratch_at(c, plan.lanes[i].gradient) : nullptr;
    }
    plan.backward(this->inner);
    for (std::size_t i = 0; i < directed.size(); ++i) {
      if (!is_wanted(i)) continue;
      plan.for_runs(plan.lanes[i], k, c.input_grad(i).data(), plan.inputs[i].gradient,
                    [](T* whole, T* part, auto size) {
                      std::transform(part, part + size, whole, whole, std::plus<>());
                    });
    }
  }
}

template struct Each<float>;
template struct Each<double>;

}  // namespace tickgraph::detail
