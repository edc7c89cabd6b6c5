// Modules on images and sequences. ONNX has the channels first, so most stand between transposes,
// which runtimes cancel.

#include <algorithm>
#include <array>
#include <cmath>

#include "onnx/export/writer.hpp"

namespace tickgraph::formats::onnx {
namespace {

std::size_t axes_of(const Use& use) { return use.shapes[0].rank() - 2; }

/// A setting that has one number for all axes, or one for each.
Integers each_axis(const Use& use, const char* key) {
  Integers sizes = use.integers(key);
  if (sizes.size() == 1) sizes.resize(axes_of(use), sizes[0]);
  return sizes;
}

/// A padding in numbers, as ONNX lists it: all the starts, then all the ends.
Integers sides_of(const Use& use) {
  const Integers given = use.integers("padding");
  const std::size_t axes = axes_of(use);
  Integers pads(2 * axes);
  for (std::size_t i = 0; i < pads.size(); ++i) {
    pads[i] =
        given[given.size() == pads.size() ? 2 * (i % axes) + i / axes : i % axes % given.size()];
  }
  return pads;
}

struct Sliding {
  Sliding(const Use& use, const char* kernel_key)
      : kernel(each_axis(use, kernel_key)),
        strides(each_axis(use, "stride")),
        dilations(each_axis(use, "dilation")),
        pads(2 * kernel.size()) {
    if (strides.empty()) strides = kernel;
    const auto* name = std::get_if<std::string>(&use.setting("padding"));
    rule = name == nullptr ? "" : *name;
    if (rule.empty()) pads = sides_of(use);
    if (rule == "causal") pads[0] = span(0) - 1;
  }

  std::int64_t span(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }

  /// Whether runtimes agree on the padding "same" when they work it out themselves.
  bool has_plain_rule(std::int64_t longest_gap) const {
    for (std::size_t i = 0; i < kernel.size() && pads.empty(); ++i) {
      if (dilations[i] > 1 || strides[i] > kernel[i] + longest_gap) return false;
    }
    return true;
  }

  /// Works out the padding "same". There are no `pads` if it depends on a size that is free.
  void fit(const Shape& input) {
    for (std::size_t i = 0; i < kernel.size() && rule == "same"; ++i) {
      if (span(i) == 1) continue;
      if (input[i + 1] == any && strides[i] > 1) {
        pads.clear();
        return;
      }
      const std::int64_t last =
          strides[i] == 1 ? 0 : (static_cast<std::int64_t>(input[i + 1]) - 1) % strides[i];
      const std::int64_t total = std::max<std::int64_t>(span(i) - 1 - last, 0);
      pads[i] = total / 2;
      pads[kernel.size() + i] = total - total / 2;
    }
  }

  Attributes attributes() const {
    return {list_attribute("kernel_shape", kernel), list_attribute("strides", strides),
            list_attribute("dilations", dilations),
            pads.empty() ? text_attribute("auto_pad", "SAME_UPPER") : list_attribute("pads", pads)};
  }

  Integers kernel, strides, dilations, pads;
  std::string rule;
};

/// Sets the pads of a transposed convolution, and gives its output_padding.
Integers fit_transposed(Sliding& window, const Use& use) {
  const std::size_t axes = axes_of(use);
  const Integers wanted = each_axis(use, "output_size");
  Integers extra;
  for (std::size_t i = 0; i < axes; ++i) {
    const std::int64_t stride = window.strides[i];
    const std::int64_t overlap = window.span(i) - stride;
    std::int64_t& before = window.pads[i];
    std::int64_t& after = window.pads[axes + i];
    // How much shorter the output is than all that the kernel reaches.
    std::int64_t cut = before + after;
    if (!window.rule.empty())
      cut = window.rule == "valid" ? std::min<std::int64_t>(overlap, 0) : overlap;
    if (!wanted.empty()) {
      const std::int64_t last =
          window.rule == "same" ? wanted[i] - 1 : wanted[i] + before + after - window.span(i);
      cut = last / stride * stride + window.span(i) - wanted[i];
    }
    if (window.rule == "same") before = std::max<std::int64_t>(cut, 0) / 2;
    after = std::max<std::int64_t>(cut - before, 0);
    extra.push_back(before + after - cut);
  }
  return extra;
}

std::string channels_first(Writer& w, const Use& use, const char* type, Names others,
                           Attributes attributes) {
  const Order order = axes_of(use) == 1 ? Order{0, 2, 1} : Order{0, 3, 1, 2};
  others.insert(others.begin(), w.transposed(use.inputs[0], order));
  return w.transposed(w.node(type, std::move(others), std::move(attributes)), inverse(order));
}

std::string convolution_layer(Writer& w, const Use& use) {
  const bool transposed = use.step.type.starts_with("ConvTranspose");
  Sliding window(use, "kernel");
  Integers extra;
  if (transposed) extra = fit_transposed(window, use);
  if (!transposed) window.fit(use.shapes[0]);
  if (!window.has_plain_rule(1)) {
    throw Error(
        "with a dilation, or a stride beyond the window, the padding \"same\" needs fixed sizes");
  }
  Attributes attributes = window.attributes();
  attributes.push_back(integer_attribute("group", use.integer("groups")));
  if (transposed) attributes.push_back(list_attribute("output_padding", extra));
  Names weights{w.weight(use, "weight", axes_of(use) == 1 ? Order{2, 1, 0} : Order{3, 2, 0, 1})};
  if (use.has_weight("bias")) weights.push_back(w.weight(use, "bias"));
  return activated(
      w, channels_first(w, use, transposed ? "ConvTranspose" : "Conv", weights, attributes),
      use.text("activation"));
}

/// The pads of one spatial axis, as a list of two.
std::string sides_along(Writer& w, const Sliding& window, const std::string& x, std::size_t axis) {
  if (!window.pads.empty())
    return w.list({window.pads[axis], window.pads[window.kernel.size() + axis]});
  const std::string size = w.size_of(x, static_cast<std::int64_t>(axis) + 1);
  const std::string last =
      w.node("Mod", {w.node("Sub", {size, w.list({1})}), w.list({window.strides[axis]})});
  const std::string total =
      w.node("Max", {w.node("Sub", {w.list({window.span(axis) - 1}), last}), w.list({0})});
  return w.node("Div", {w.node("Add", {total, w.list({0, 1})}), w.list({2})});
}

/// The "Max" or "Sum" of each window, from one slice for each tap, one axis after the other.
std::string over_taps(Writer& w, const Sliding& window, std::string x, const char* type,
                      double padding) {
  const std::size_t axes = window.kernel.size();
  for (std::size_t axis = 0; axis < axes; ++axis) {
    Integers places(2 * (axes + 2), 2);
    places[axis + 1] = 0;
    places[axes + 2 + axis + 1] = 1;
    const std::string sides = w.concatenated({sides_along(w, window, x, axis), w.list({0})}, 0);
    x = w.node("Pad", {x, w.node("Gather", {sides, w.list(places)}), w.number(padding)});
    Names taps;
    for (std::int64_t at = 0; at < window.span(axis); at += window.dilations[axis]) {
      const std::int64_t end = at + 1 - window.span(axis);
      taps.push_back(w.node("Slice", {x, w.list({at}), w.list({end == 0 ? INT64_MAX : end}),
                                      w.list({static_cast<std::int64_t>(axis) + 1}),
                                      w.list({window.strides[axis]})}));
    }
    x = w.node(type, taps);
  }
  return x;
}

/// ONNX Runtime refuses pads as wide as the undilated kernel, and has its own values for a dilated
/// window that misses the image. Some versions miscount the padding of an image unless it is the
/// same all round, and they move a Pad before the pool into it.
bool suits_operator(const Sliding& window, bool counts_padding) {
  const Integers& pads = window.pads;
  const bool even = !pads.empty() && std::ranges::min(pads) == std::ranges::max(pads);
  if (even && pads[0] == 0) return true;
  if (counts_padding && window.kernel.size() == 2 && !even) return false;
  return std::ranges::max(window.dilations) == 1 && window.has_plain_rule(0);
}

std::string pool_layer(Writer& w, const Use& use) {
  const bool average = use.step.type.starts_with("Average");
  Sliding window(use, "size");
  window.fit(use.shapes[0]);
  const bool counts_padding = average && use.flag("count_padding");
  if (suits_operator(window, counts_padding)) {
    Attributes attributes = window.attributes();
    if (average) attributes.push_back(integer_attribute("count_include_pad", counts_padding));
    return channels_first(w, use, average ? "AveragePool" : "MaxPool", {}, attributes);
  }
  const std::string& x = use.inputs[0];
  if (!average) return over_taps(w, window, x, "Max", -HUGE_VAL);
  const std::string sums = over_taps(w, window, x, "Sum", 0);
  if (counts_padding) {
    const Dim taps = product(Dims(window.kernel.begin(), window.kernel.end()));
    return w.node("Div", {sums, w.number(static_cast<double>(taps.factor))});
  }
  const std::string ones = w.node("Expand", {w.number(1), w.node("Shape", {x})});
  return w.node("Div", {sums, w.node("Max", {over_taps(w, window, ones, "Sum", 0), w.number(1)})});
}

/// Where each position of a padded axis comes from, if that is reflected or else wrapped.
Integers folded_positions(std::int64_t size, std::int64_t before, std::int64_t after,
                          bool reflects) {
  const std::int64_t period = reflects ? std::max<std::int64_t>(2 * size - 2, 1) : size;
  Integers positions;
  for (std::int64_t at = -before; at < size + after; ++at) {
    const std::int64_t phase = (at % period + period) % period;
    positions.push_back(phase < size ? phase : period - phase);
  }
  return positions;
}

std::string pad_layer(Writer& w, const Use& use) {
  const std::string& mode = use.text("mode");
  const bool reflects = mode == "reflect";
  std::string x = use.inputs[0];
  Integers pads = sides_of(use);
  // Runtimes go round an axis only once.
  for (std::size_t axis = 0; axis < axes_of(use) && (reflects || mode == "circular"); ++axis) {
    const auto size = static_cast<std::int64_t>(use.shapes[0][axis + 1]);
    std::int64_t& before = pads[axis];
    std::int64_t& after = pads[axes_of(use) + axis];
    if (size < 0 || std::max(before, after) <= (reflects ? size - 1 : size)) continue;
    x = w.node("Gather", {x, w.list(folded_positions(size, before, after, reflects))},
               {integer_attribute("axis", static_cast<std::int64_t>(axis) + 1)});
    before = after = 0;
  }
  if (x != use.inputs[0] && std::ranges::max(pads) == 0) return x;
  // Every axis is listed: ONNX Runtime mishandles the input `axes` beside a Transpose.
  pads.insert(pads.begin() + std::ssize(pads) / 2, {0, 0});
  pads.insert(pads.begin(), 0);
  pads.push_back(0);
  return w.node("Pad", {x, w.list(pads), w.number(use.real("value"))},
                {text_attribute("mode", mode == "replicate"  ? "edge"
                                        : mode == "circular" ? "wrap"
                                                             : mode)});
}

std::string upsample_layer(Writer& w, const Use& use) {
  std::vector<double> scales{1, 1};
  for (const std::int64_t factor : each_axis(use, "factor"))
    scales.push_back(static_cast<double>(factor));
  const bool nearest = use.text("mode") == "nearest";
  const char* grid = use.flag("align_corners") ? "align_corners" : "half_pixel";
  return channels_first(
      w, use, "Resize", {"", w.constant(Tensor::of(Type::float32, {scales.size()}, scales))},
      {text_attribute("mode", nearest ? "nearest" : "linear"),
       text_attribute("coordinate_transformation_mode", nearest ? "asymmetric" : grid),
       text_attribute("nearest_mode", "floor")});
}

std::string global_pool_layer(Writer& w, const Use& use) {
  return w.node(use.step.type.starts_with("GlobalMax") ? "ReduceMax" : "ReduceMean",
                {use.inputs[0], w.list(axes_of(use) == 1 ? Integers{1} : Integers{1, 2})},
                {integer_attribute("keepdims", 0)});
}

constexpr auto rules_for_images = std::to_array<Rule>({
    {"AveragePool1d", one<pool_layer>},
    {"AveragePool2d", one<pool_layer>},
    {"Conv1d", one<convolution_layer>},
    {"Conv2d", one<convolution_layer>},
    {"ConvTranspose1d", one<convolution_layer>},
    {"ConvTranspose2d", one<convolution_layer>},
    {"GlobalAveragePool1d", one<global_pool_layer>},
    {"GlobalAveragePool2d", one<global_pool_layer>},
    {"GlobalMaxPool1d", one<global_pool_layer>},
    {"GlobalMaxPool2d", one<global_pool_layer>},
    {"MaxPool1d", one<pool_layer>},
    {"MaxPool2d", one<pool_layer>},
    {"Pad1d", one<pad_layer>},
    {"Pad2d", one<pad_layer>},
    {"Upsample1d", one<upsample_layer>},
    {"Upsample2d", one<upsample_layer>},
});

}  // namespace

std::span<const Rule> image_rules() { return rules_for_images; }

}  // namespace tickgraph::formats::onnx
