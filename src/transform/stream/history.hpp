#pragma once

// How a stream reads the steps before its block, and knows where it is in the signal.

#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/access.hpp"
#include "nn/derivative/axes.hpp"
#include "tickgraph/modules/slice.hpp"
#include "transform/stream/streamer.hpp"

namespace tickgraph::detail {

template <class T>
Var<T> Streamer<T>::to_front(const Var<T>& var, std::size_t axis) const {
  const Shape shape = var.shape();
  if (shape.rank() == 1) return add("Reshape", {var}, {{"shape", Integers{1, -1}}});
  if (axis == 1) return var;
  Integers order(shape.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[1], order[axis]);
  return add("Transpose", {var}, {{"axes", order}});
}

template <class T>
Var<T> Streamer<T>::from_front(const Var<T>& var, std::size_t axis, std::size_t rank) const {
  return rank == 1 ? add("Reshape", {var}, {{"shape", Integers{-1}}}) : to_front(var, axis);
}

/// An `end` of 0 is the very end.
template <class T>
Var<T> Streamer<T>::sliced(const Var<T>& var, std::size_t axis, std::int64_t begin,
                           std::int64_t end) const {
  if (begin == 0 && end == 0) return var;
  return add("Slice", {var},
             {{"axis", as_signed(axis)},
              {"begin", begin},
              {"end", end == 0 ? std::int64_t{nn::to_end} : end}});
}

template <class T>
Var<T> Streamer<T>::history_of(const Var<T>& block, std::int64_t steps, double initial) {
  Var<T>& history = histories_[{&output_of(block).slot(), steps, initial}];
  if (history) return history;
  const Shape step = without_axis(block.shape(), 1);
  if (!step.axes(1, step.rank()).known())
    throw Error("its past must be kept, so only the batch and time may be any, got shape ",
                block.shape());
  history = graph_.delay(step, initial, {.steps = steps, .window = true});
  history.feed(block);
  return history;
}

template <class T>
Var<T> Streamer<T>::elapsed(const Signal<T>& x, std::int64_t enough) {
  if (!age_) age_ = graph_.delay({});
  greatest_age_ = std::max(greatest_age_, enough * x.rate.down / x.rate.up + 1);
  Var<T> steps = age_;
  if (x.rate.down != 1) steps = add("Div", {steps, number(static_cast<double>(x.rate.down))});
  if (x.rate.up != 1) steps = add("Mul", {steps, number(static_cast<double>(x.rate.up))});
  return steps;
}

template <class T>
Var<T> Streamer<T>::arrived(const Signal<T>& x) {
  if (x.shares_its_axis())
    throw Error("its time shares an axis with others, where it must not lag");
  Var<T>& flags = arrivals_[{x.rate, x.lag}];
  if (!flags) {
    const Var<T> positions = add("Positions", {x.var}, {{"axis", as_signed(x.axis)}});
    flags = add("Compare",
                {number(static_cast<double>(x.lag)), add("Add", {positions, elapsed(x, x.lag)})},
                {{"relation", std::string("less_equal")}});
  }
  return flags;
}

template <class T>
Var<T> Streamer<T>::blanked(const Signal<T>& x, double value) {
  if (x.lag == 0) return x.var;
  Integers shape(x.var.shape().rank() - x.axis, 1);
  shape[0] = -1;
  return add("Where", {add("Reshape", {arrived(x)}, {{"shape", shape}}), x.var, number(value)});
}

template <class T>
void Streamer<T>::note_rate(Rate rate) {
  block_multiple_ = std::lcm(block_multiple_, rate.down);
}

// The lead is made of the first real steps. The run that holds them is gathered in another order
// until the signal's start has left it.
template <class T>
Var<T> Streamer<T>::with_edge(const Signal<T>& x, const Var<T>& block, Taps<T> taps) {
  const auto back = as_signed(std::exchange(taps.back, 0));
  taps.kernel = taps.span() + static_cast<std::size_t>(back);
  taps.dilation = 1;
  const Var<T> steps = taps(block, history_of(block, as_signed(taps.history()), 0));
  const Var<T> positions = add("Positions", {steps}, {{"axis", std::int64_t{1}}});
  const std::int64_t start = x.lag - taps.first();
  const Var<T> first_real = add("Sub", {number(static_cast<double>(start)), elapsed(x, start)});
  const Var<T> wanted =
      x.lead.mode == "replicate"
          ? add("Maximum", {positions, first_real})
          : add("Add", {first_real, add("Abs", {add("Sub", {positions, first_real})})});
  const Var<T> last = add("Max", {positions}, {{"allow_empty", true}});
  const Var<T> filled =
      add("Take", {steps, add("Minimum", {wanted, last})}, {{"axis", std::int64_t{1}}});
  return sliced(filled, 1, 0, -back);
}

template <class T>
Signal<T> Streamer<T>::read(const Signal<T>& x, Sliding& window, std::int64_t least_lag) {
  // The whole sequence's first window ends at this step of the stream. Padding that copies real
  // steps may need later ones. The result lags by the strides up to there, and `back` is how far
  // before the last step of its stride each window then ends.
  const std::int64_t end = x.lag - x.lead.count + window.span() - 1;
  const std::int64_t needed = std::max(end, x.first_known());
  Signal<T> result = x;
  result.lead = {};
  result.lag = std::max(least_lag, std::max<std::int64_t>(needed, 0) / window.stride);
  result.rate = x.rate.times(1, window.stride);
  note_rate(result.rate);
  Taps<T> taps;
  taps.kernel = static_cast<std::size_t>(window.kernel);
  taps.stride = static_cast<std::size_t>(window.stride);
  taps.dilation = window.kernel == 1 ? 1 : static_cast<std::size_t>(window.dilation);
  taps.back = static_cast<std::size_t>((result.lag + 1) * window.stride - 1 - end);
  const bool has_edge = x.lead.count > 0 && x.lead.mode != "constant";
  if (x.lead.count > 0 && !has_edge) result.var = blanked(x, x.lead.value);
  if (window.span() == 1 && window.stride == 1 && taps.back == 0 && !has_edge) return result;
  if (x.shares_its_axis())
    throw Error("its time shares an axis with others, so it has no past to keep");

  Var<T> block = to_front(result.var, x.axis);
  block = has_edge ? with_edge(x, block, taps)
                   : taps(block, history_of(block, as_signed(taps.history()), x.lead.value));
  if (!has_edge && taps.dilation > 1) window = {window.kernel, window.kernel, 1};
  return result.with(from_front(block, x.axis, x.var.shape().rank()));
}

template <class T>
Signal<T> Streamer<T>::settled(const Signal<T>& x, std::int64_t least_lag) {
  if (x.lead.count == 0 && x.lag >= least_lag) return x;
  Sliding one_step;
  return read(x, one_step, least_lag);
}

template <class T>
Signal<T> Streamer<T>::latest(const Signal<T>& signal, std::int64_t begin, std::int64_t end) {
  const Signal<T> x = settled(signal);
  const std::int64_t unseen = x.missing();
  if (end + unseen > 0 || x.ends_otherwise) refuse_unseen();
  if (x.shares_its_axis())
    throw Error("its time shares an axis with others, so it has no last step");
  const Var<T> block = to_front(blanked(x, 0), x.axis);
  const Var<T> past = to_front(history_of(block, -(begin + unseen), 0), 0);
  const Var<T> all = add("Concatenate", {past, block}, {{"axis", std::int64_t{1}}});
  return {from_front(sliced(all, 1, begin + unseen, end + unseen), x.axis, x.var.shape().rank()),
          Kind::latest};
}

}  // namespace tickgraph::detail
