#pragma once

// The rules of the modules that move along time.

#include <algorithm>
#include <limits>

#include "modules/spatial.hpp"
#include "nn/schedule/layers.hpp"
#include "tickgraph/modules/slice.hpp"
#include "transform/stream/streamer.hpp"

namespace tickgraph::detail {

/// The settings of a convolution or a pool, along each of its one or two axes.
class Geometry {
 public:
  /// A length that is far beyond any window, and that every stride may be multiplied with.
  static constexpr std::int64_t long_length = std::int64_t{1} << 31;

  template <class T>
  Geometry(const AnyModule<T>& module, std::string_view kernel)
      : axes_(module.type().ends_with("2d") ? 2 : 1),
        transposed_(is_transposed_convolution(module)),
        kernel_(nn::Extent::from_setting(setting_of(module, kernel))),
        stride_(nn::Extent::from_setting(setting_of(module, "stride"))),
        dilation_(nn::Extent::from_setting(setting_of(module, "dilation"))),
        padding_(nn::Padding::from_setting(setting_of(module, "padding"))) {
    if (stride_.sizes().empty()) stride_ = kernel_;
  }

  std::size_t axes() const { return axes_; }
  bool has_numbers() const { return padding_.name().empty(); }
  Slide slide(std::size_t axis) const {
    return {{"kernel", kernel_, stride_, dilation_, padding_}, axis, axes_};
  }
  Sliding sliding(std::size_t axis) const {
    const kernels::Axis along = slide(axis).over(any);
    return {as_signed(along.kernel), as_signed(along.stride), as_signed(along.dilation)};
  }

  /// Settings that give `time` this window and padding, and leave the other axis as it is. `size`
  /// is that axis's in the input of the plain convolution.
  Settings changed(std::size_t time, Sliding window, Integers sides, std::size_t size) const {
    Integers strides{window.stride};
    Integers dilations{window.dilation};
    if (axes_ == 2) {
      const auto insert = [&](Integers& list, const Integers& own) {
        list.insert(time == 0 ? list.end() : list.begin(), own.begin(), own.end());
      };
      insert(strides, {sliding(1 - time).stride});
      insert(dilations, {sliding(1 - time).dilation});
      insert(sides, sides_of(1 - time, size));
    }
    return {{"stride", strides}, {"dilation", dilations}, {"padding", sides}};
  }

 private:
  Integers sides_of(std::size_t axis, std::size_t size) const {
    const Sliding window = sliding(axis);
    if (size == any && window.stride > 1 && (transposed_ || !has_numbers()))
      throw Error("the size of its other axis must be fixed");
    const kernels::Axis along = slide(axis).over(size == any ? long_length : size);
    const std::int64_t after = (as_signed(along.output) - 1) * window.stride + window.span() -
                               along.before - as_signed(along.input);
    if (transposed_ && after < 0)
      throw Error("its output reaches past the kernel on its other axis");
    return {along.before, std::max<std::int64_t>(after, 0)};
  }

  std::size_t axes_;
  bool transposed_;
  nn::Extent kernel_;
  nn::Extent stride_;
  nn::Extent dilation_;
  nn::Padding padding_;
};

/// Whether time is one of the axes that a module for images or sequences works along.
template <class T>
bool is_along_time(const Signal<T>& x) {
  return x.axis > 0 && x.axis + 1 < x.var.shape().rank();
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::convolve_or_pool() {
  const std::string_view type = step_->module.type();
  const bool is_max = type.starts_with("MaxPool");
  const bool is_average = type.starts_with("AveragePool");
  Signal<T> x = inputs_[0];
  if (!(is_max || is_average || type == "Conv1d" || type == "Conv2d") || !is_along_time(x))
    return {};
  const Geometry geometry(step_->module, is_max || is_average ? "size" : "kernel");
  const std::size_t time = x.axis - 1;
  const Sliding window = geometry.sliding(time);
  if (request_.single_step && window.stride > 1) refuse_change_of_rate();
  const kernels::Axis whole = geometry.slide(time).over(
      static_cast<std::size_t>(Geometry::long_length * window.stride + x.excess));
  const double fill = is_max ? -std::numeric_limits<double>::infinity() : 0;
  const bool skips_padding = is_average && whole.before > 0 && !flag("count_padding");
  if (whole.before > 0) {
    if (x.lead.mode != "constant" || x.lead.value != fill || skips_padding) x = settled(x);
    x.lead = {x.lead.count + whole.before, "constant", fill};
  }
  const auto slide_over = [&](const Signal<T>& signal) {
    Sliding own = window;
    const Signal<T> taps = read(signal, own);
    return taps.with(
        run({taps.var}, geometry.changed(time, own, {0, 0}, shape_of_input(0)[2 - time]))[0]);
  };
  Signal<T> y = slide_over(x);
  y.excess = as_signed(whole.output) - Geometry::long_length;
  if (!skips_padding) return {y};
  const Var<T> share = slide_over(x.with(add("Where", {x.var, number(1), number(1)}))).var;
  return {
      y.with(add("Div", {y.var, add("Maximum", {share, number(std::numeric_limits<T>::min())})}))};
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::convolve_transposed() {
  if (!is_transposed_convolution(step_->module) || !is_along_time(inputs_[0])) return {};
  Signal<T> x = settled(inputs_[0]);
  const Geometry geometry(step_->module, "kernel");
  const std::size_t time = x.axis - 1;
  const Sliding window = geometry.sliding(time);
  const Shape& output = step_->outputs[0].shape;
  const bool is_sized = !nn::Extent::from_setting(setting("output_size")).sizes().empty();
  const std::size_t length = is_sized ? shape_of_input(0)[x.axis] : Geometry::long_length;
  if (length == any) refuse_whole_sequence();
  const std::size_t longer = is_sized ? output[x.axis] : geometry.slide(time).input_for(length);

  // Earlier steps spill into this block. Where the kernel is shorter than the stride, none does,
  // but then only a sequence can be made as long as the block.
  const std::int64_t gap =
      geometry.axes() == 2 ? std::max<std::int64_t>(window.stride - window.span(), 0) : 0;
  const std::int64_t past = gap > 0 ? 1 : (window.span() - 1) / window.stride;
  Signal<T> padded = x.with(blanked(x, 0));
  padded.lag = 0;
  padded.lead = {past};
  Sliding reading{past + 1};
  const Var<T> steps = read(padded, reading).var;
  Settings changes = geometry.changed(
      time, window, {past * window.stride - gap, window.span() + gap - window.stride},
      output[2 - time]);
  if (window.span() + gap < window.stride)
    std::ranges::find(changes, "padding", &Settings::value_type::first)->second =
        std::string("valid");
  changes.emplace_back("output_size", nn::Extent().to_setting());
  x.var = run({steps}, changes)[0];
  x.rate = x.rate.times(window.stride, 1);
  x.lag = x.lag * window.stride + geometry.slide(time).over(longer).before + gap;
  x.excess = (x.excess - as_signed(length)) * window.stride + as_signed(longer);
  return {x};
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::pad() {
  Signal<T> x = inputs_[0];
  if (!step_->module.type().starts_with("Pad") || !is_along_time(x)) return {};
  const std::size_t axes = x.var.shape().rank() - 2;
  const nn::Padding padding = nn::Padding::from_setting(setting("padding"));
  const auto [before, after] = sides_along(padding, x.axis - 1, axes);
  const Lead lead{as_signed(before), read_text(setting("mode")), read_real(setting("value"))};
  if (lead.mode == "circular" && before > 0) refuse_whole_sequence();
  if (axes == 2 || lead.mode != "constant" || x.lead.mode != "constant" ||
      x.lead.value != lead.value)
    x = settled(x);
  if (const Sides other = axes == 2 ? sides_along(padding, 2 - x.axis, 2) : Sides();
      other.before + other.after > 0) {
    Integers sides{as_signed(other.before), as_signed(other.after)};
    sides.insert(x.axis == 1 ? sides.begin() : sides.end(), 2, 0);
    x.var = run({x.var}, {{"padding", sides}})[0];
  }
  if (before > 0) x.lead = {x.lead.count + lead.count, lead.mode, lead.value};
  x.excess += as_signed(before + after);
  return {x};
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::upsample() {
  if (!step_->module.type().starts_with("Upsample") || !is_along_time(inputs_[0])) return {};
  Signal<T> x = settled(inputs_[0]);
  const std::int64_t factor = as_signed(extent_along(
      "factor", nn::Extent::from_setting(setting("factor")), x.axis - 1, x.var.shape().rank() - 2));
  // The second half of a step's outputs waits for the next step.
  const std::int64_t wait = read_text(setting("mode")) == "nearest" ? 0 : factor / 2;
  if (wait > 0 && flag("align_corners")) refuse_whole_sequence();
  if (wait > 0) {
    Sliding pair{2};
    x.lead = {1, "replicate"};
    x = read(x, pair);
  }
  x.var = sliced(run({x.var})[0], x.axis, wait > 0 ? factor - wait : 0, -wait);
  x.rate = x.rate.times(factor, 1);
  x.lag = x.lag * factor + wait;
  x.excess *= factor;
  return {x};
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::slice() {
  Signal<T> x = inputs_[0];
  if (step_->module.type() != "Slice" || !axis_is_time(x)) return {};
  std::int64_t begin = read_integer(setting("begin"));
  std::int64_t end = read_integer(setting("end"));
  const std::int64_t step = read_integer(setting("step"));
  // In a model of a fixed length, positions from the start are also positions from the end.
  const std::size_t length = shape_of_input(0)[x.axis];
  const std::int64_t most =
      length == any ? std::numeric_limits<std::int32_t>::max() : as_signed(length);
  if (length != any && begin > 0 && begin + 1 == most) begin = -1;
  if (end >= most || (length != any && end > 0))
    end = std::min<std::int64_t>(end - most, 0);
  else if (end >= 0)
    throw Error("it stops at a fixed step, and a stream never does");
  if (x.shares_its_axis() || (begin < 0 && (step > 1 || begin >= end))) refuse_whole_sequence();
  if (begin < 0) return {latest(x, begin, end)};

  if (begin > 0 && x.lead.mode == "reflect") x = settled(x);
  const std::int64_t of_lead = std::min(begin, x.lead.count);
  x.lead.count -= of_lead;
  if (x.lead.count == 0) x.lead = {};
  x.lag += begin - of_lead;
  x.excess += end - begin;
  if (step == 1) return {x};
  Sliding every{1, step};
  const std::int64_t excess =
      (x.excess + Geometry::long_length * step - 1) / step + 1 - Geometry::long_length;
  x = read(x, every);
  x.excess = excess;
  return {x.with(run({x.var}, {{"begin", std::int64_t{0}}, {"end", std::int64_t{nn::to_end}}})[0])};
}

// Joining constants of one value to a signal is padding it.
template <class T>
typename Streamer<T>::Signals Streamer<T>::join_in_time() {
  if (step_->module.type() != "Concatenate") return {};
  const auto timed = first_timed(inputs_);
  if (!axis_is_time(*timed)) return {};
  if (std::ranges::count(inputs_, Kind::timed, &Signal<T>::kind) > 1) refuse_whole_sequence();
  Signal<T> x = *timed;
  const auto place = static_cast<std::size_t>(timed - inputs_.begin());
  for (std::size_t i = inputs_.size(); i-- > 0;) {
    if (i == place) continue;
    const std::size_t count = shape_of_input(i)[x.axis];
    const std::vector<T>& values = blueprint_.steps[step_->inputs[i].step].values;
    const bool is_even =
        !values.empty() && std::ranges::count(values, values[0]) == std::ssize(values);
    if (count == any || (i < place && !is_even))
      throw Error("what it puts in front of the signal must be a constant of one value");
    x.excess += as_signed(count);
    if (i > place) continue;
    if (x.lead.mode != "constant" || x.lead.value != values[0]) x = settled(x);
    x.lead = {x.lead.count + as_signed(count), "constant", values[0]};
  }
  return {x};
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::pick() {
  const Signal<T>& x = inputs_[0];
  if (step_->module.type() != "Take" || !x.is_timed() || !axis_is_time(x)) return {};
  const std::vector<T>& indices = blueprint_.steps[step_->inputs[1].step].values;
  const std::size_t length = shape_of_input(0)[x.axis];
  if (indices.size() != 1 || (indices[0] >= 0 && length == any)) refuse_whole_sequence();
  const std::int64_t index =
      static_cast<std::int64_t>(indices[0]) - (indices[0] >= 0 ? as_signed(length) : 0);
  const Signal<T> last = latest(x, index, index + 1);
  const std::vector<T> first{0};
  return {last.with(run({last.var, graph_.constant({first, shape_of_input(1)})})[0])};
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::accumulate() {
  if (step_->module.type() != "CumSum" || !axis_is_time(inputs_[0])) return {};
  const Signal<T> x = settled(inputs_[0]);
  if (x.shares_its_axis()) refuse_whole_sequence();
  const Var<T> block = blanked(x, 0);
  const Var<T> added =
      add("Sum", {to_front(block, x.axis)}, {{"axes", Integers{1}}, {"keep_dims", true}});
  const Var<T> total = graph_.delay(added.shape());
  total.feed(add("Add", {total, added}));
  return {x.with(add("Add", {run({block})[0], from_front(total, x.axis, block.shape().rank())}))};
}

// The module runs on the block with all that it can see around it, and the edges are cut off.
template <class T>
typename Streamer<T>::Signals Streamer<T>::by_reach() {
  const Signals aligned = align();
  Signal<T> y = *first_timed(aligned);
  Reach reach{.axis = y.axis};
  if (!erased(step_->module).reach(reach)) {
    if ((step_->origin.node->roles & Roles::derivative) != 0)
      throw Error("it is a part of a derivative; take that of the stream's Vars instead");
    throw Error(
        "it does not say how far it looks across time; give it `void reach(tg::Reach&) const`");
  }
  if (std::max(reach.past, reach.future) > max_extent) refuse_whole_sequence();
  const auto [past, future] = std::pair(as_signed(reach.past), as_signed(reach.future));
  Vars inputs;
  for (Signal<T> x : aligned) {
    if (x.is_timed() && x.axis != y.axis) throw Error("its inputs must have time on one axis");
    Sliding window{past + 1 + future};
    if (future > 0 && x.missing() < 0) y.ends_otherwise = true;
    x.lead = {past};
    inputs.push_back(x.is_timed() ? read(x, window).var : x.var);
  }
  y.lag += future;
  const Shape given = inputs[first_timed(aligned) - aligned.begin()].shape();
  Signals outputs;
  for (const Var<T>& var : run(inputs)) {
    if (y.axis >= var.shape().rank() || var.shape()[y.axis] != given[y.axis])
      throw Error("it has a `reach`, so its outputs must keep axis ", y.axis, ", got shape ",
                  var.shape());
    outputs.push_back(y.with(sliced(var, y.axis, past, -future)));
  }
  return outputs;
}

}  // namespace tickgraph::detail
