// Operators on [batch, channels, ...] with one or two more axes. Their modules have channels last.

#include <algorithm>
#include <array>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// Keeps every sum and product of a window's numbers far from overflow.
constexpr std::int64_t largest_setting = 1 << 24;

std::size_t spatial_axes(const Value& x) {
  if (x.rank() == 3 || x.rank() == 4) return x.rank() - 2;
  throw Error("only one or two spatial axes are supported, got shape ", x.dims());
}

/// A window's attributes along one axis.
struct Slide {
  std::int64_t span() const { return (kernel - 1) * dilation + 1; }

  /// Shares out `total` positions of padding.
  void pad(std::int64_t total, bool odd_one_last) {
    before = odd_one_last ? total / 2 : total - total / 2;
    after = total - before;
  }

  std::int64_t kernel, stride, dilation, before, after;
  bool same = false;  ///< The module works out the padding, as it depends on a free size.
};
using Slides = std::vector<Slide>;

Integers sized_list(const Call& c, const char* name, const Integers& otherwise, std::size_t count,
                    std::int64_t least) {
  Integers list = c.integers(name, otherwise);
  const auto is_sane = [&](std::int64_t n) { return n >= least && n <= largest_setting; };
  if (list.size() == count && std::ranges::all_of(list, is_sane)) return list;
  throw Error(name, " must be ", count, " numbers from ", least, " to ", largest_setting, ", got ",
              tickgraph::to_string(Setting(list)));
}

Slides slides_of(const Call& c, const Integers& own_kernel) {
  const std::size_t axes = spatial_axes(c.real(0));
  const Integers kernel = sized_list(c, "kernel_shape", own_kernel, axes, 1);
  const Integers strides = sized_list(c, "strides", Integers(axes, 1), axes, 1);
  const Integers dilations = sized_list(c, "dilations", Integers(axes, 1), axes, 1);
  const Integers pads = sized_list(c, "pads", Integers(2 * axes), 2 * axes, 0);
  if (!own_kernel.empty() && kernel != own_kernel) throw Error("kernel_shape must be the weight's");
  if (c.text("auto_pad", "NOTSET") != "NOTSET" && pads != Integers(2 * axes)) {
    throw Error("it has both auto_pad and pads");
  }
  Slides slides;
  for (std::size_t i = 0; i < axes; ++i) {
    slides.push_back({kernel[i], strides[i], dilations[i], pads[i], pads[axes + i]});
  }
  return slides;
}

void apply_auto_pad(const Call& c, Slides& slides) {
  const std::string rule = c.text("auto_pad", "NOTSET");
  for (std::size_t i = 0; i < slides.size() && rule.starts_with("SAME"); ++i) {
    Slide& slide = slides[i];
    if (rule == "SAME_UPPER" && slide.stride > 1 && !c.input(0).dim(i + 2).fixed() &&
        (c.node.type == "Conv" || slide.span() >= slide.stride)) {
      slide.same = true;
      continue;
    }
    const std::int64_t rest = slide.stride == 1 ? 0 : c.input(0).dim(i + 2).value() % slide.stride;
    const std::int64_t total = slide.span() - (rest == 0 ? slide.stride : rest);
    if (total < -1 && c.node.type != "Conv")
      throw Error("runtimes disagree on auto_pad with a stride beyond the window");
    slide.pad(std::max<std::int64_t>(total, 0), rule == "SAME_UPPER");
  }
}

Settings settings_of(const Slides& slides, const char* kernel_name) {
  std::array<Integers, 4> lists;
  for (const Slide& slide : slides) {
    lists[0].push_back(slide.kernel);
    lists[1].push_back(slide.stride);
    lists[2].push_back(slide.dilation);
    lists[3].insert(lists[3].end(), {slide.before, slide.after});
  }
  const Setting padding =
      std::ranges::any_of(slides, &Slide::same) ? Setting("same") : Setting(lists[3]);
  return {
      {kernel_name, lists[0]}, {"stride", lists[1]}, {"dilation", lists[2]}, {"padding", padding}};
}

Dims sizes_after(Builder& builder, const Value& x, const Slides& slides, Dim channels) {
  Dims sizes{channels};
  for (const Slide& slide : slides) {
    const Dim size = x.dim(sizes.size() + 1);
    const std::int64_t change = slide.same ? -1 : slide.before + slide.after - slide.span();
    if (!size.fixed()) {
      const Dim room = builder.sizes.sum(size, change + slide.stride);
      sizes.push_back(builder.sizes.rounded_down(room, slide.stride));
    } else if (size == 0) {
      throw Error("the window's axes must not be empty, got shape ", x.dims());
    } else if (size.factor + change < 0) {
      throw Error("the window is larger than the padded input, of shape ", x.dims());
    } else {
      sizes.emplace_back((size.factor + change) / slide.stride + 1);
    }
  }
  return sizes;
}

Integers kernel_of(const Call& c) {
  const Shape& shape = c.known(1).shape;
  if (shape.rank() != spatial_axes(c.real(0)) + 2) {
    throw Error("the weight must have the input's number of axes, got shape ", shape);
  }
  return {shape.begin() + 2, shape.end()};
}

/// Both kinds of convolution swap the weight's first two axes, and put them last.
Value convolution(Call& c, const char* family, Settings settings, const Dims& sizes) {
  const Value& weight = c.real(1);
  const Order order = weight.rank() == 3 ? Order{2, 1, 0} : Order{2, 3, 1, 0};
  WeightIds weights{
      {"weight", c.builder.weight(weight, order, shape_of(picked(weight.dims(), order)))}};
  if (c.has(2)) {
    weights["bias"] =
        c.builder.weight(c.real(2), completed({}, c.real(2).rank()), shape_of({sizes[0]}));
  }
  settings.insert(
      settings.end(),
      {{"filters", sizes[0].value()}, {"groups", c.integer("group", 1)}, {"bias", c.has(2)}});
  Value y = image_module(c.builder, c.real(0), family, settings, sizes, weights);
  y.lacks_bias = sizes[0] == 1 && !c.has(2);
  return y;
}

Value conv(Call& c) {
  Slides slides = slides_of(c, kernel_of(c));
  apply_auto_pad(c, slides);
  for (std::size_t i = 0; i < slides.size(); ++i) {  // The kernel must fit.
    const Slide& slide = slides[i];
    const std::int64_t change = slide.before + slide.after - slide.span();
    if (change < 0 && !slide.same)
      c.builder.sizes.note(c.builder.sizes.sum(c.real(0).dim(i + 2), change));
  }
  return convolution(c, "Conv", settings_of(slides, "kernel"),
                     sizes_after(c.builder, c.real(0), slides, c.real(1).dim(0)));
}

Value conv_transpose(Call& c) {
  Slides slides = slides_of(c, kernel_of(c));
  const std::size_t axes = slides.size();
  const Integers extra = sized_list(c, "output_padding", Integers(axes), axes, 0);
  const std::string rule = c.text("auto_pad", "NOTSET");
  const bool has_shape = c.find("output_shape", Attribute::Kind::integers) != nullptr;
  const Integers wanted = sized_list(c, "output_shape", Integers(axes, 1), axes, 1);
  Dims sizes{c.real(1).dim(1) * c.integer("group", 1)};
  bool needs_size = false;
  for (std::size_t i = 0; i < axes; ++i) {
    Slide& slide = slides[i];
    const Dim stretched = c.real(0).dim(i + 2) * slide.stride;
    const std::int64_t growth = slide.span() - slide.stride + extra[i];
    if (has_shape || rule.starts_with("SAME")) {
      const std::int64_t total = has_shape ? plus(stretched.value(), growth - wanted[i]) : growth;
      if (total < 0) throw Error("its output's size needs a negative padding");
      slide.pad(total, rule == "SAME_UPPER");
    }
    const std::int64_t change = growth - slide.before - slide.after;
    sizes.push_back(c.builder.sizes.sum(stretched, change));
    needs_size = needs_size || extra[i] > slide.after;
    slide.after = std::max<std::int64_t>(slide.after - extra[i], 0);
  }
  Settings settings = settings_of(slides, "kernel");
  if (needs_size) {
    Integers output;
    for (std::size_t i = 1; i < sizes.size(); ++i) output.push_back(sizes[i].value());
    settings.emplace_back("output_size", output);
  }
  return convolution(c, "ConvTranspose", settings, sizes);
}

/// The positions that ceil_mode adds after the padding, for a last window that starts before it.
std::int64_t overhang(const Slide& slide, Dim size) {
  if (slide.stride == 1) return 0;
  // No window fits a part of this that it does not need, or starts after the input.
  if (!size.fixed())
    return std::clamp<std::int64_t>(slide.span() - 1 - slide.after, 0, slide.stride - 1);
  const std::int64_t room = size.value() + slide.before + slide.after - slide.span();
  const std::int64_t missing = (slide.stride - room % slide.stride) % slide.stride;
  return room + missing < size.factor + slide.before ? missing : 0;
}

Value pool(Call& c) {
  const bool average = c.node.type == "AveragePool";
  Value x = c.real(0);
  Slides slides = slides_of(c, {});
  apply_auto_pad(c, slides);
  Integers extra(slides.size());
  for (std::size_t i = 0; i < slides.size() && c.flag("ceil_mode"); ++i) {
    extra[i] = overhang(slides[i], x.dim(i + 2));
    if (extra[i] != 0 && c.text("auto_pad", "NOTSET") != "NOTSET") {
      throw Error("runtimes disagree on ceil_mode with auto_pad");
    }
  }
  // An average may count the padding, but never the overhang.
  const bool pads_first = c.flag("count_include_pad") && extra != Integers(slides.size());
  for (std::size_t i = 0; i < slides.size(); ++i) {
    Slide& slide = slides[i];
    if (pads_first) {
      x = padded(c.builder, x, i + 2, {slide.before, slide.after}, "constant", 0);
      slide.before = slide.after = 0;
    }
    slide.after += extra[i];
  }
  Settings settings = settings_of(slides, "size");
  if (average) settings.emplace_back("count_padding", c.flag("count_include_pad") && !pads_first);
  return image_module(c.builder, x, average ? "AveragePool" : "MaxPool", settings,
                      sizes_after(c.builder, x, slides, x.dim(1)));
}

Value global_pool(Call& c) {
  Order axes;
  for (std::size_t axis = c.real(0).axis(2); axis < c.real(0).rank(); ++axis) axes.push_back(axis);
  return reduced(c.builder, c.real(0), c.node.type == "GlobalMaxPool" ? "Max" : "Mean", axes, true);
}

Dim longer(Builder& builder, Dim size, std::int64_t before, std::int64_t after) {
  return builder.sizes.sum(size, plus(before, after));
}

/// Constant padding by sizes that are free, or negative to crop.
Value pad_by_sizes(Builder& builder, Value x, std::size_t axis, Dim before, Dim after,
                   double fill) {
  Sizes& sizes = builder.sizes;
  const auto cropped = [&](Dim side) { return sizes.larger(sizes.difference(0, side), 0); };
  const auto filling = [&](Dim side) {
    Dims dims = x.dims();
    dims[axis] = side;
    return builder.expanded(builder.number(fill, x.type), dims);
  };
  const Dims sides{sizes.larger(before, 0), sizes.larger(after, 0)};
  if (sides[0].fixed() && sides[1].fixed()) {
    x = padded(builder, x, axis, {sides[0].factor, sides[1].factor}, "constant", fill);
  } else {
    Values parts{filling(sides[0]), x, filling(sides[1])};
    std::erase_if(parts, [&](const Value& part) { return part.dim(axis) == 0; });
    x = builder.joined(parts, axis);
  }
  return builder.between(x, axis, cropped(before), sizes.difference(x.dim(axis), cropped(after)));
}

Value pad(Call& c) {
  static const std::map<std::string, std::string> modes{{"constant", "constant"},
                                                        {"reflect", "reflect"},
                                                        {"edge", "replicate"},
                                                        {"wrap", "circular"}};
  const std::string& mode = modes.at(c.text("mode", "constant"));
  const double fill = c.has(2) ? c.number(2) : c.number("value", 0);
  Value x = c.input(0);
  const Integers listed = c.integers("pads", {});
  const Dims pads = c.opset < 11 ? Dims(listed.begin(), listed.end()) : c.known(1).wholes();
  const Order axes = c.has(3) ? positions_of(c.integers(3), x.rank()) : completed({}, x.rank());
  if (pads.size() != 2 * axes.size()) throw Error("pads must be two numbers for each axis");
  std::vector<Integers> sides(x.rank(), Integers(2));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Dim before = pads[i];
    const Dim after = pads[axes.size() + i];
    if (mode == "constant" && !(before.fixed() && after.fixed() && before >= 0 && after >= 0)) {
      x = pad_by_sizes(c.builder, x, axes[i], before, after, fill);
    } else if (std::min(before.value(), after.value()) < 0) {
      throw Error("negative pads are supported only in the mode constant");
    } else {
      sides[axes[i]] = {before.factor, after.factor};
    }
  }
  const Integers none(2);
  if (x.rank() == 4 && sides[0] == none && sides[1] == none && sides[2] != none &&
      sides[3] != none) {
    const Integers padding{sides[2][0], sides[2][1], sides[3][0], sides[3][1]};
    return image_module(c.builder, x, "Pad",
                        {{"padding", padding}, {"mode", mode}, {"value", fill}},
                        {x.dim(1), longer(c.builder, x.dim(2), padding[0], padding[1]),
                         longer(c.builder, x.dim(3), padding[2], padding[3])});
  }
  for (std::size_t axis = 0; axis < x.rank(); ++axis)
    x = padded(c.builder, x, axis, sides[axis], mode, fill);
  return x;
}

/// PyTorch's PixelShuffle.
Value depth_to_space(Call& c) {
  const Value& x = c.input(0);
  const Dim block = c.integer("blocksize");
  const auto depth = x.rank() == 4 ? quotient(x.dim(1), block * block) : std::nullopt;
  if (!depth) throw Error("shape ", x.dims(), " does not hold blocks of ", block.factor);
  const bool depth_last = c.text("mode", "DCR") == "DCR";
  const Value blocks = c.builder.reshaped(x, {x.dim(0), depth_last ? block : *depth, block,
                                              depth_last ? *depth : block, x.dim(2), x.dim(3)});
  const Order order = depth_last ? Order{0, 3, 4, 1, 5, 2} : Order{0, 1, 4, 2, 5, 3};
  return c.builder.reshaped(c.builder.transposed(blocks, order),
                            {x.dim(0), *depth, x.dim(2) * block, x.dim(3) * block});
}

Value space_to_depth(Call& c) {
  const Value& x = c.input(0);
  const std::int64_t block = c.integer("blocksize");
  if (x.rank() != 4 || block < 1)
    throw Error("shape ", x.dims(), " does not hold blocks of ", block);
  const Dim rows = c.builder.sizes.rounded_down(x.dim(2), block);
  const Dim columns = c.builder.sizes.rounded_down(x.dim(3), block);
  const Value blocks = c.builder.reshaped(x, {x.dim(0), x.dim(1), rows, block, columns, block});
  return c.builder.reshaped(c.builder.transposed(blocks, {0, 3, 5, 1, 2, 4}),
                            {x.dim(0), x.dim(1) * block * block, rows, columns});
}

constexpr auto images = std::to_array<Operator>({
    {"AveragePool", pool, 1,
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID ceil_mode=0|1 count_include_pad dilations "
     "kernel_shape pads strides"},
    {"Conv", conv, 3,
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations group kernel_shape pads strides"},
    {"ConvTranspose", conv_transpose, 3,
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations group kernel_shape output_padding "
     "output_shape pads strides"},
    {"DepthToSpace", depth_to_space, 1, "blocksize mode=DCR|CRD"},
    {"GlobalAveragePool", global_pool, 1},
    {"GlobalMaxPool", global_pool, 1},
    // storage_order concerns only the second output, which is refused.
    {"MaxPool", pool, 1,
     "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID ceil_mode=0|1 dilations kernel_shape pads "
     "storage_order strides"},
    {"Pad", pad, 4, "mode=constant|reflect|edge|wrap pads value"},
    {"SpaceToDepth", space_to_depth, 1, "blocksize"},
});

}  // namespace

Value image_module(Builder& builder, Value x, const char* family, const Settings& settings,
                   const Dims& sizes, const WeightIds& weights) {
  const std::size_t axes = spatial_axes(x);
  x = builder.arranged(x, axes == 1 ? Order{0, 2, 1} : Order{0, 2, 3, 1});
  Value y = builder.apply(x, join(family, axes, 'd').c_str(), settings, weights);
  for (std::size_t i = 0; i < sizes.size(); ++i) y.axes[i + 1][0].size = sizes[i];
  return y;
}

Value padded(Builder& builder, const Value& value, std::size_t axis, const Integers& sides,
             const std::string& mode, double fill) {
  if (sides == Integers(2)) return value;
  Value x = builder.whole_axis(value, axis);
  // Channels that lie before it go last, where a convolution wants them, and not into the batch.
  if ((x.rank() == 3 || x.rank() == 4) && axis >= 2 && x.dim(1) != 1 &&
      x.axes[axis][0].position + 1 == x.stored_rank) {
    x = builder.arranged(x, x.rank() == 3 ? Order{0, 2, 1} : Order{0, 2, 3, 1});
  }
  const std::size_t position = x.axes[axis][0].position;
  if (x.stored_rank == 4 && (position == 1 || position == 2)) {
    Integers padding = sides;
    padding.insert(position == 1 ? padding.end() : padding.begin(), 2, 0);
    x = builder.apply(x, "Pad2d", {{"padding", padding}, {"mode", mode}, {"value", fill}});
    x.axes[axis][0].size = longer(builder, x.dim(axis), sides[0], sides[1]);
    return x;
  }
  const auto as_sequence = [&] {
    const Dims dims = x.stored_dims();
    return Dims{product(dims, 0, position), dims[position], product(dims, position + 1)};
  };
  x.port = builder.reshape_stored(x.port, x.stored_dims(), as_sequence());
  x = builder.apply(x, "Pad1d", {{"padding", sides}, {"mode", mode}, {"value", fill}});
  x.axes[axis][0].size = longer(builder, x.dim(axis), sides[0], sides[1]);
  x.port = builder.reshape_stored(x.port, as_sequence(), x.stored_dims());
  return x;
}

std::span<const Operator> image_operators() { return images; }

}  // namespace tickgraph::formats::onnx
