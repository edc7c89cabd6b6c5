// Resize and its forerunner Upsample. Whole factors have a module. Any other picks and mixes
// positions, one axis after another.

#include <algorithm>
#include <array>
#include <cmath>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

constexpr double largest_scale = 1 << 24;

class Resizer {
 public:
  explicit Resizer(Call& c)
      : c_(c),
        x_(c.real(0)),
        mode_(c.text("mode", "nearest")),
        grid_(c.text("coordinate_transformation_mode", c.opset < 11 ? "asymmetric" : "half_pixel")),
        rounding_(c.text("nearest_mode", c.opset < 11 ? "floor" : "round_prefer_floor")),
        scales_(x_.rank(), 1),
        sizes_(x_.dims()) {
    const Order axes =
        positions_of(c.integers("axes", integers_of(completed({}, x_.rank()))), x_.rank());
    const Attribute* listed = c.find("scales", Attribute::Kind::reals);
    const std::size_t index = c.opset < 11 ? 1 : 2;
    scaled_ = c.opset < 11 || (c.has(index) && c.known(index).size() > 0);
    const Tensor given = listed != nullptr
                             ? Tensor::of(Type::float32, {listed->reals.size()}, listed->reals)
                             : c.known(scaled_ ? index : 3);
    if (given.size() != axes.size()) throw Error("it needs a scale or a size for each axis");
    for (std::size_t i = 0; i < axes.size(); ++i)
      scaled_ ? read_scale(axes[i], given.real(i)) : read_size(axes[i], given.whole(i));
  }

  Value lower() const {
    if (suits_module()) {
      Integers factors;
      for (std::size_t axis = 2; axis < x_.rank(); ++axis)
        factors.push_back(std::llround(scales_[axis]));
      return image_module(
          c_.builder, x_, "Upsample",
          {{"factor", factors}, {"mode", mode_}, {"align_corners", grid_ == "align_corners"}},
          {sizes_.begin() + 1, sizes_.end()});
    }
    Value y = x_;
    for (std::size_t axis = 0; axis < y.rank(); ++axis) {
      if (scales_[axis] != 1) y = resampled(y, axis);
    }
    return y;
  }

 private:
  void read_scale(std::size_t axis, double scale) {
    if (!(scale > 0 && scale <= largest_scale))
      throw Error("a scale must be positive, got ", scale);
    scales_[axis] = scale;
    if (scale == std::floor(scale)) {
      sizes_[axis] = x_.dim(axis) * std::llround(scale);
      return;
    }
    const double exact = static_cast<double>(x_.dim(axis).value()) * scale;
    const bool whole = exact == std::floor(exact);
    if (exact > largest_scale) throw Error("its result is too large");
    if (std::floor(exact) != std::floor(static_cast<float>(exact)) ||
        (c_.opset < 11 && scale < 1) || (!whole && grid_ != "half_pixel" && grid_ != "asymmetric"))
      throw Error("runtimes disagree on the scale ", scale, " with ", grid_);
    sizes_[axis] = static_cast<std::int64_t>(exact);
  }

  void read_size(std::size_t axis, Dim size) {
    const std::optional<Dim> factor = quotient(size, x_.dim(axis));
    sizes_[axis] = size;
    scales_[axis] =
        factor ? static_cast<double>(factor->value())
               : static_cast<double>(size.value()) / static_cast<double>(x_.dim(axis).value());
    if (!(scales_[axis] > 0 && scales_[axis] <= largest_scale))
      throw Error("shape ", x_.dims(), " cannot be resized to ", size.factor);
  }

  bool suits_module() const {
    // With whole factors, all three kinds of half_pixel agree, and no position is a tie.
    const bool centred = grid_.find("half_pixel") != std::string::npos;
    const bool repeats =
        centred ? rounding_.starts_with("round") : grid_ == "asymmetric" && rounding_ == "floor";
    return (x_.rank() == 3 || x_.rank() == 4) && scales_[0] == 1 && scales_[1] == 1 &&
           (mode_ == "nearest" ? repeats : grid_ != "asymmetric") &&
           std::ranges::all_of(scales_, [](double scale) { return scale == std::floor(scale); });
  }

  /// Where a position of the result lies in the input. It is `float`, as in runtimes, since that
  /// decides ties.
  float source_of(std::int64_t index, std::size_t axis) const {
    const auto position = static_cast<float>(index);
    const auto scale = static_cast<float>(scales_[axis]);
    const auto last = static_cast<float>(sizes_[axis].value() - 1);
    if (grid_ == "asymmetric") return position / scale;
    if (last == 0 && (grid_ == "align_corners" || grid_ == "pytorch_half_pixel")) return 0;
    if (grid_ == "align_corners")
      return position * static_cast<float>(x_.dim(axis).value() - 1) / last;
    return (position + 0.5F) / scale - 0.5F;
  }

  float rounded(float source) const {
    if (mode_ != "nearest" || rounding_ == "floor") return std::floor(source);
    if (rounding_ == "ceil") return std::ceil(source);
    return rounding_ == "round_prefer_ceil" ? std::floor(source + 0.5F) : std::ceil(source - 0.5F);
  }

  Value resampled(const Value& x, std::size_t axis) const {
    Builder& b = c_.builder;
    const std::int64_t last = x.dim(axis).value() - 1;
    const Shape shape = shape_of({sizes_[axis].value()});
    Tensor low = Tensor::reserved(Type::int64, shape, b.budget);
    Tensor high = Tensor::reserved(Type::int64, shape, b.budget);
    Tensor shares = Tensor::reserved(x.type, shape, b.budget);
    for (std::int64_t i = 0; i < sizes_[axis].factor; ++i) {
      const float source = std::max(std::min(source_of(i, axis), static_cast<float>(last)), 0.0F);
      const auto below = static_cast<std::int64_t>(rounded(source));
      low.append(Dim(below));
      high.append(Dim(std::min(below + 1, last)));
      shares.append(static_cast<double>(source - rounded(source)));
    }
    Value first = b.taken(x, axis, b.constant(std::move(low)));
    if (mode_ == "nearest") return first;
    while (shares.shape.rank() < x.rank() - axis) shares.shape.push_back(1);
    const Value rise =
        b.combine(Operation::sub, b.taken(x, axis, b.constant(std::move(high))), first);
    return b.combine(Operation::add, first,
                     b.combine(Operation::mul, rise, b.constant(std::move(shares))));
  }

  Call& c_;
  const Value& x_;
  std::string mode_;
  std::string grid_;
  std::string rounding_;
  bool scaled_ = false;
  std::vector<double> scales_;
  Dims sizes_;
};

Value resize(Call& c) { return Resizer(c).lower(); }

Value upsample(Call& c) {
  c.opset = std::min<std::int64_t>(c.opset, 9);
  return resize(c);
}

constexpr auto resizing = std::to_array<Operator>({
    // The region, cubic_coeff_a and extrapolation_value concern only modes that are refused.
    {"Resize", resize, 4,
     "antialias=0 axes coordinate_transformation_mode=half_pixel|half_pixel_symmetric|"
     "pytorch_half_pixel|align_corners|asymmetric cubic_coeff_a exclude_outside=0 "
     "extrapolation_value keep_aspect_ratio_policy=stretch mode=nearest|linear "
     "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil"},
    {"Upsample", upsample, 2, "mode=nearest|linear scales"},
});

}  // namespace

std::span<const Operator> resize_operators() { return resizing; }

}  // namespace tickgraph::formats::onnx
