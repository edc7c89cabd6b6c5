#pragma once

// The rules of the modules that treat each step alone. They need only know where time goes.

#include <algorithm>
#include <optional>

#include "kernels/function.hpp"
#include "nn/schedule/purity.hpp"
#include "tickgraph/modules/axes.hpp"
#include "transform/stream/streamer.hpp"

namespace tickgraph::detail {

inline bool is_among(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::find(types, type) != types.end();
}

inline bool works_on_each_value(std::string_view type) {
  return kernels::find_function(&kernels::Facts::type, type) ||
         kernels::find_operator(&kernels::Facts::type, type) ||
         is_among(type,
                  {"Activate", "Compare", "Dropout", "GaussianNoise", "StopGradient", "Where"});
}

/// The inputs, with the timed ones all as late as the latest.
template <class T>
typename Streamer<T>::Signals Streamer<T>::align() {
  std::int64_t lag = 0;
  const Rate rate = first_timed(inputs_)->rate;
  for (const Signal<T>& x : inputs_) {
    if (!x.is_timed()) continue;
    if (x.rate != rate) throw Error("its inputs have different numbers of steps");
    lag = std::max(lag, x.first_known());
  }
  Signals aligned = inputs_;
  for (Signal<T>& x : aligned) {
    if (!x.is_timed()) continue;
    x = settled(x, lag);
    x.ends_otherwise = std::ranges::any_of(inputs_, &Signal<T>::ends_otherwise);
  }
  return aligned;
}

/// Where time is after a module whose inputs broadcast, or that keeps their axes apart.
template <class T>
std::size_t common_time_axis(const std::vector<Signal<T>>& inputs, std::size_t rank) {
  const Signal<T>& timed = *first_timed(inputs);
  const std::size_t from_end = timed.var.shape().rank() - timed.axis;
  for (const Signal<T>& x : inputs) {
    const Shape shape = x.var.shape();
    if (x.is_timed() && shape.rank() - x.axis != from_end)
      throw Error("it sets steps against other steps");
    if (!x.is_timed() && shape.rank() >= from_end && shape[shape.rank() - from_end] != 1)
      throw Error("an input without time has a value for each step, got shape ", shape);
  }
  return rank - from_end;
}

template <class T>
std::size_t time_after_product(const Signal<T>& a, const Signal<T>& b, std::size_t rank) {
  const std::size_t left = a.var.shape().rank();
  const std::size_t right = b.var.shape().rank();
  const bool is_row = a.is_timed() && a.axis + 2 == left;
  const bool is_column = b.is_timed() && right > 1 && b.axis + 1 == right;
  if (is_row && !b.is_timed()) return rank - (right == 1 ? 1 : 2);
  if (is_column && !a.is_timed()) return rank - 1;
  if ((a.is_timed() && a.axis + 2 >= left) || (b.is_timed() && b.axis + 2 >= right))
    refuse_whole_sequence();
  return common_time_axis<T>({a, b}, std::max(left, right));
}

inline std::size_t time_after_reduction(std::size_t time, const Shape& reduced, bool keeps_axes) {
  if (reduced.rank() == 0 || std::ranges::count(reduced, time) != 0) refuse_whole_sequence();
  const auto dropped =
      std::ranges::count_if(reduced, [&](std::size_t axis) { return axis < time; });
  return keeps_axes ? time : time - static_cast<std::size_t>(dropped);
}

template <class T>
std::size_t Streamer<T>::axis_after_step(const Signals& inputs) const {
  const std::string_view type = step_->module.type();
  const std::size_t rank = step_->outputs[0].shape.rank();
  const Signal<T>& x = inputs[0];
  const Shape shape = x.var.shape();
  const auto axis_in = [&](std::string_view name) {
    return shape.axis(read_integer(setting(name)));
  };
  const auto require = [](bool holds) { holds ? void() : refuse_whole_sequence(); };
  if (works_on_each_value(type)) return common_time_axis(inputs, rank);
  if (type == "MatMul") return time_after_product(x, inputs[1], rank);
  if (type == "Embedding") return x.axis;
  if (type == "Take") {
    require(x.is_timed() != inputs[1].is_timed());
    if (!x.is_timed()) return axis_in("axis") + inputs[1].axis;
    return x.axis < axis_in("axis") ? x.axis : x.axis + rank - shape.rank();
  }
  if (is_among(type, {"Sum", "Mean", "Max", "Min", "ArgMax", "ArgMin"})) {
    const Shape reduced = type.starts_with("Arg")
                              ? Shape{axis_in("axis")}
                              : nn::Axes::from_setting(setting("axes")).positions_in(shape);
    return time_after_reduction(x.axis, reduced, rank == shape.rank());
  }
  const std::size_t time = common_time_axis(inputs, shape.rank());
  if (is_among(type, {"BatchNorm", "Concatenate", "CumSum", "Slice", "Split"})) {
    require(axis_in("axis") != time && (type != "BatchNorm" || step_->mode != Mode::training));
  } else if (type == "LayerNorm") {
    require(time < axis_in("first_axis"));
  } else if (type.ends_with("Cell") ||
             is_among(type, {"Linear", "LogSoftmax", "Softmax", "SparseLinear"})) {
    require(time + 1 < rank);
  } else if (type.find("Pool") != std::string_view::npos || type.starts_with("Pad") ||
             type.starts_with("Upsample")) {
    require(time == 0 || time + 1 == shape.rank());
    return time == 0 ? 0 : rank - 1;
  } else if (type == "MultiHeadAttention") {
    require(time + 2 < rank && !flag("mask"));
  } else {
    require(time == 0 && erased(step_->module).row_wise(shape.rank()));
  }
  return time;
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::each_step() {
  const Signals aligned = align();
  Vars inputs;
  for (const Signal<T>& x : aligned) inputs.push_back(x.var);
  // The steps before the first real one hold anything, and an index must not.
  if (const Signal<T>& indices = aligned.back();
      is_among(step_->module.type(), {"Embedding", "Take"}) && !indices.shares_its_axis())
    inputs.back() = blanked(indices, 0);
  if (step_->module.type() == "Positions") {
    for (const Signal<T>& x : aligned) {
      if (x.is_timed() && axis_is_time(x)) throw Error("it counts the steps of the whole sequence");
    }
    return {{run(inputs)[0]}};
  }
  Signal<T> y = *first_timed(aligned);
  y.axis = axis_after_step(aligned);
  Signals outputs;
  for (const Var<T>& var : run(inputs)) outputs.push_back(y.with(var));
  return outputs;
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::transpose() {
  if (step_->module.type() != "Transpose") return {};
  Signal<T> y = inputs_[0].with(run({inputs_[0].var})[0]);
  const Shape order = nn::Axes::from_setting(setting("axes")).positions_in(y.var.shape());
  y.axis = order.rank() == 0
               ? y.var.shape().rank() - 1 - y.axis
               : static_cast<std::size_t>(std::ranges::find(order, y.axis) - order.begin());
  return {y};
}

/// What a module makes of a known shape, or nothing if it refuses that.
template <class T>
std::optional<Shape> shape_after(const AnyModule<T>& module, const Shape& input) {
  Slot<T> slot{.shape = input};
  Slot<T>* const inputs = &slot;
  Environment environment;
  Call<T> call;
  call.inputs = &inputs;
  call.input_count = 1;
  call.environment = &environment;
  Needs<T> needs;
  try {
    run_setup(module, call, needs);
  } catch (const Error&) {
    return std::nullopt;
  }
  return needs.outputs[0];
}

/// Gives `y` the axis in which a reshape from `from` to `to` puts the steps of `x`. Returns how
/// many steps it has there.
template <class T>
std::size_t follow_time(const Signal<T>& x, const Shape& from, const Shape& to, Signal<T>& y) {
  const std::size_t before = from.axes(0, x.axis).size() * x.outer;
  y.axis = 0;
  while (y.axis < to.rank() && to.axes(0, y.axis + 1).size() <= before) ++y.axis;
  if (y.axis == to.rank() || before % to.axes(0, y.axis).size() != 0) refuse_whole_sequence();
  y.outer = before / to.axes(0, y.axis).size();
  if (to[y.axis] % y.outer != 0) refuse_whole_sequence();
  y.inner = to[y.axis] / y.outer % open_size == 0 ? open_size : 1;
  return to[y.axis] / y.outer / y.inner;
}

// Time is followed through a sample of the shapes, with numbers for their open sizes.
template <class T>
typename Streamer<T>::Signals Streamer<T>::reshape() {
  const AnyModule<T>& module = step_->module;
  if (module.type() != "Reshape" && module.type() != "Flatten") return {};
  Signal<T> x = inputs_[0];
  Shape wanted =
      module.type() == "Flatten" ? Shape{any, any} : from_setting<Shape>(setting("shape"));
  Shape from = shape_of_input(0);
  if (from[x.axis] == any && x.shares_its_axis() && x.length != any)
    from[x.axis] = x.outer * x.length * x.inner;
  const bool is_open = from[x.axis] == any;
  std::size_t length = 6;
  for (const std::size_t size : wanted) length *= size == any ? 1 : size;
  for (std::size_t axis = 0; axis < from.rank(); ++axis) {
    if (from[axis] == any) from[axis] = axis == x.axis ? x.outer * length * x.inner : open_size;
  }
  const std::optional<Shape> to = shape_after(module, from);
  if (!to || to->size() == 0) refuse_whole_sequence();
  Signal<T> y = x;
  const auto steps = as_signed(follow_time(x, from, *to, y));
  const Rate change = Rate().times(steps, as_signed(from[x.axis] / x.outer / x.inner));
  if (is_open && step_->outputs[0].shape[y.axis] != any) refuse_whole_sequence();
  if (x.excess % change.down != 0) throw Error("its frames do not fit the steps of a block");
  if (change != Rate() || y.shares_its_axis()) {
    x = settled(x);
    x = settled(x, (x.lag + change.down - 1) / change.down * change.down);
    y.lead = {};
  }
  y.length = is_open ? std::size_t{any} : static_cast<std::size_t>(steps);
  y.rate = x.rate.times(change.up, change.down);
  y.lag = x.lag * change.up / change.down;
  y.excess = x.excess * change.up / change.down;
  note_rate(y.rate);
  if (is_open) return {y.with(run({x.var})[0])};

  // The settings hold the length of the whole sequence. An open one must serve any other length.
  wanted[y.axis] = request_.single_step && y.outer == 1 ? 1 : any;
  const Settings settings{{"shape", to_setting(wanted)}};
  Shape longer = *to;
  from[x.axis] *= 2;
  longer[y.axis] *= 2;
  if (!request_.single_step &&
      shape_after(built_ins<T>().make("Reshape", settings), from) != longer)
    throw Error("its shape holds the length of the sequence; declare the inputs' time as any");
  return {y.with(add("Reshape", {x.var}, settings))};
}

}  // namespace tickgraph::detail
