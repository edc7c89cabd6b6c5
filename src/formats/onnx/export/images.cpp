// Modules on images and sequences. ONNX has the channels first, so most stand between transposes,
// which runtimes cancel.

#include <algorithm>

#include "formats/onnx/export/writer.hpp"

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

  /// Works out the padding "same". If it depends on a size that is free, it is left to the runtime,
  /// where runtimes agree.
  void fit(const Shape& input) {
    work_out(input);
    for (std::size_t i = 0; i < kernel.size() && pads.empty(); ++i) {
      if (dilations[i] == 1 && strides[i] <= kernel[i] + 1) continue;
      throw Error(
          "with a dilation, or a stride beyond the window, the padding \"same\" needs fixed sizes");
    }
  }

  void work_out(const Shape& input) {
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

std::string convolution_layer(Writer& w, const Use& use, bool transposed) {
  Sliding window(use, "kernel");
  Integers extra;
  if (transposed) extra = fit_transposed(window, use);
  if (!transposed) window.fit(use.shapes[0]);
  Attributes attributes = window.attributes();
  attributes.push_back(integer_attribute("group", use.integer("groups")));
  if (transposed) attributes.push_back(list_attribute("output_padding", extra));
  Names weights{w.weight(use, "weight", axes_of(use) == 1 ? Order{2, 1, 0} : Order{3, 2, 0, 1})};
  if (use.has_weight("bias")) weights.push_back(w.weight(use, "bias"));
  return activated(
      w, channels_first(w, use, transposed ? "ConvTranspose" : "Conv", weights, attributes),
      use.text("activation"));
}

std::string pool_layer(Writer& w, const Use& use, bool average) {
  Sliding window(use, "size");
  window.fit(use.shapes[0]);
  Attributes attributes = window.attributes();
  if (average)
    attributes.push_back(integer_attribute("count_include_pad", use.flag("count_padding") ? 1 : 0));
  return channels_first(w, use, average ? "AveragePool" : "MaxPool", {}, attributes);
}

std::string pad_layer(Writer& w, const Use& use) {
  const std::string& mode = use.text("mode");
  // Every axis is listed: ONNX Runtime mishandles the input `axes` beside a Transpose.
  Integers pads = sides_of(use);
  pads.insert(pads.begin() + std::ssize(pads) / 2, {0, 0});
  pads.insert(pads.begin(), 0);
  pads.push_back(0);
  return w.node("Pad", {use.inputs[0], w.list(pads), w.number(use.real("value"))},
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

}  // namespace

Names raise_image(Writer& w, const Use& use) {
  const std::string& type = use.step.type;
  if (!type.ends_with("1d") && !type.ends_with("2d")) return {};
  const std::string family = type.substr(0, type.size() - 2);
  if (family == "Conv" || family == "ConvTranspose")
    return {convolution_layer(w, use, family != "Conv")};
  if (family == "MaxPool" || family == "AveragePool")
    return {pool_layer(w, use, family != "MaxPool")};
  if (family == "Pad") return {pad_layer(w, use)};
  if (family == "Upsample") return {upsample_layer(w, use)};
  if (family != "GlobalMaxPool" && family != "GlobalAveragePool") return {};
  return {w.node(family == "GlobalMaxPool" ? "ReduceMax" : "ReduceMean",
                 {use.inputs[0], w.list(axes_of(use) == 1 ? Integers{1} : Integers{1, 2})},
                 {integer_attribute("keepdims", 0)})};
}

}  // namespace tickgraph::formats::onnx
