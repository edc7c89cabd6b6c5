#include "modules/table/row.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/modules/upsample.hpp"

namespace tickgraph::testing {
namespace {

using List = std::vector<std::int64_t>;
using nn::Extent;
using nn::Padding;

Refusal with(const char* setting, const Setting& value, const char* message) {
  return {.message = message, .settings = {{setting, value}}};
}

const Inputs images{reals({any, 4, 5, 2})};
const Inputs small_images{reals({any, 2, 3, 2})};
const Inputs sequences{reals({any, 7, 2})};

Rows convolution_rows() {
  using Options = nn::ConvOptions;
  return {
      {.name = "conv2d",
       .module = make<nn::Conv2d>(3, 3),
       .inputs = images,
       .refusals =
           {{"must be [batch, height, width, channels], got shape [2, 4, 5]", {reals({2, 4, 5})}},
            {"a fixed number of at least 1, got shape [2, 4, 5, any]", {reals({2, 4, 5, any})}},
            {"axis 1 would be nothing but padding", {reals({2, 0, 5, 2})}, {{"padding", 2}}},
            {"spans 3 positions of axis 2", {reals({1, 3, 2, 2})}, {{"padding", "valid"}}},
            {"channels must be a multiple of the 3 groups", {}, {{"groups", 3}}},
            with("groups", 2, "filters must be a multiple of the 2 groups, got 3"),
            with("filters", 0, "filters must be at least 1, got 0"),
            with("kernel", List{3, 0}, "kernel must be from 1 to 1073741824, got [3, 0]"),
            with("stride", List{1, 1, 1}, "stride must be one or two numbers, got [1, 1, 1]"),
            with("dilation", -1, "dilation must be from 1 to 1073741824, got -1"),
            with("padding", List{1, 1, 1}, "padding must be one, two or four numbers"),
            with("padding", "causal", "causal padding is for sequences")}},
      {"conv2d_same_strided",
       make<nn::Conv2d>(2, Extent{3, 2}, Options{.activation = "relu", .stride = 2}), images},
      {"conv2d_valid_dilated",
       make<nn::Conv2d>(2, 2,
                        Options{.activation = "gelu", .padding = "valid", .dilation = {2, 3}}),
       images},
      {"conv2d_sides",
       make<nn::Conv2d>(2, 2, Options{.stride = {1, 3}, .padding = {0, 1, 2, 3}, .bias = false}),
       images},
      {"conv2d_grouped",
       make<nn::Conv2d>(4, 2, Options{.padding = {1, 0}, .groups = 2}),
       {reals({any, 2, 3, 4})}},
      {"conv2d_depthwise", make<nn::Conv2d>(2, 3, Options{.activation = "tanh", .groups = 2}),
       images},
      {.name = "conv1d",
       .module = make<nn::Conv1d>(3, 4),
       .inputs = sequences,
       .refusals = {{"must be [batch, time, channels]", images},
                    with("stride", List{1, 2}, "stride must be one number, got [1, 2]")}},
      {"conv1d_causal", make<nn::Conv1d>(2, 3, Options{.padding = "causal", .dilation = 2}),
       sequences},
      {.name = "conv_transpose2d",
       .module = make<nn::ConvTranspose2d>(3, 3, Options{.activation = "relu", .stride = 2}),
       .inputs = small_images,
       .refusals = {with("output_size", List{4, 7},
                         "an output_size of 7 needs a size of 4 in axis 2"),
                    with("padding", 3, "the padding leaves no output")}},
      {"conv_transpose2d_valid",
       make<nn::ConvTranspose2d>(1, Extent{3, 1}, Options{.stride = 2, .padding = "valid"}),
       small_images},
      {"conv_transpose2d_sized",
       make<nn::ConvTranspose2d>(
           2, 3, Options{.stride = 2, .padding = 1, .groups = 2, .output_size = {4, 5}}),
       small_images},
      {"conv_transpose1d",
       make<nn::ConvTranspose1d>(1, 3, Options{.stride = 2, .padding = 1, .dilation = 2}),
       sequences},
  };
}

Rows pooling_rows() {
  using Options = nn::PoolOptions;
  return {
      {.name = "max_pool2d",
       .module = make<nn::MaxPool2d>(2),
       .inputs = images,
       .refusals = {{"spans 2 positions of axis 1", {reals({1, 1, 4, 2})}},
                    with("size", 0, "size must be from 1"),
                    with("padding", 2, "less than the 2 positions that a window spans, got 2")}},
      {"max_pool2d_padded",
       make<nn::MaxPool2d>(3, Options{.stride = 2, .padding = 1}),
       {reals({any, 4, 5, 2}, -3, -1)}},
      {"max_pool1d", make<nn::MaxPool1d>(2, Options{.stride = 1, .dilation = 2}), sequences},
      {"average_pool2d", make<nn::AveragePool2d>(Extent{2, 3}, Options{.padding = {1, 1}}), images},
      {"average_pool2d_counted",
       make<nn::AveragePool2d>(3, Options{.stride = 2, .padding = "same", .count_padding = true}),
       images},
      {"average_pool1d", make<nn::AveragePool1d>(3), sequences},
      {"global_max_pool2d", make<nn::GlobalMaxPool2d>(), small_images},
      {"global_max_pool1d", make<nn::GlobalMaxPool1d>(), sequences},
      {"global_average_pool2d", make<nn::GlobalAveragePool2d>(), small_images},
      {"global_average_pool1d", make<nn::GlobalAveragePool1d>(), sequences},
  };
}

Rows resampling_rows() {
  using nn::PadOptions;
  using nn::UpsampleOptions;
  return {
      {.name = "upsample2d",
       .module = make<nn::Upsample2d>(Extent{1, 2}),
       .inputs = small_images,
       .refusals = {with("mode", "cubic", "mode must be nearest, linear or bilinear, got 'cubic'"),
                    with("align_corners", true, "align_corners is not for the mode nearest"),
                    with("factor", 0, "factor must be from 1")}},
      {"upsample2d_bilinear",
       make<nn::Upsample2d>(Extent{3, 2}, UpsampleOptions{.mode = "bilinear"}), small_images},
      {"upsample2d_aligned",
       make<nn::Upsample2d>(2, UpsampleOptions{.mode = "bilinear", .align_corners = true}),
       small_images},
      {"upsample1d",
       make<nn::Upsample1d>(2, UpsampleOptions{.mode = "linear"}),
       {reals({any, 2, 19})}},
      {.name = "pad2d",
       .module = make<nn::Pad2d>(Padding{1, 0, 0, 2}, PadOptions{.value = -2}),
       .inputs = small_images,
       .refusals = {with("padding", "same", "padding must be one, two or four numbers"),
                    with("mode", "edge", "replicate or circular, got 'edge'")}},
      {"pad2d_reflect", make<nn::Pad2d>(Padding{1, 2}, PadOptions{.mode = "reflect"}),
       small_images},
      {"pad2d_replicate", make<nn::Pad2d>(1, PadOptions{.mode = "replicate"}), small_images},
      {"pad1d", make<nn::Pad1d>(Padding{3, 1}, PadOptions{.mode = "circular"}), sequences},
  };
}

}  // namespace

Rows image_rows() {
  Rows rows;
  for (const Rows& part : {convolution_rows(), pooling_rows(), resampling_rows()}) {
    rows.insert(rows.end(), part.begin(), part.end());
  }
  return rows;
}

}  // namespace tickgraph::testing
