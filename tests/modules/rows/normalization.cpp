#include "modules/table/row.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/gaussian_noise.hpp"
#include "tickgraph/modules/layer_norm.hpp"

namespace tickgraph::testing {
namespace {

Arrays unchanged(const Arrays& inputs, const Arrays& /*weights*/) { return inputs; }

Row in_training(Row row) {
  row.training = true;
  return row;
}

Maker batch_norm(const nn::BatchNormOptions& options) { return make<nn::BatchNorm>(options); }

}  // namespace

Rows normalization_rows() {
  return {
      {.name = "batch_norm_inference",
       .module = batch_norm({}),
       .inputs = {reals({any, 5})},
       .refusals = {{"shape []", {reals({})}},
                    {"a fixed size of at least 1, got shape [2, any]", {reals({2, any})}},
                    {.message = "shape [any, 5]", .settings = {{"axis", 2}}},
                    {.message = "momentum must be from 0 to 1, got 1.5",
                     .settings = {{"momentum", 1.5}}},
                    {.message = "epsilon must be finite and at least 0, got -1",
                     .settings = {{"epsilon", -1}}}}},
      {"batch_norm_inference_relu",
       batch_norm({.activation = "relu", .axis = 1}),
       {reals({any, 3, 4}, 0, 2)}},
      in_training({"batch_norm", batch_norm({}), {reals({any, 4, 3})}}),
      in_training({"batch_norm_relu",
                   batch_norm({.activation = "relu", .momentum = 0.9, .unbiased = true}),
                   {reals({any, 2, 3, 5})}}),
      in_training({"batch_norm_first_axis_tanh",
                   batch_norm({.activation = "tanh", .axis = 1, .epsilon = 0.1}),
                   {reals({any, 3, 2, 5})}}),
      in_training({"batch_norm_gelu", batch_norm({.activation = "gelu"}), {reals({any, 4, 2})}}),

      {.name = "layer_norm",
       .module = make<nn::LayerNorm>(),
       .inputs = {reals({any, 2, 5})},
       .refusals = {{"shape []", {reals({})}},
                    {"fixed sizes of at least 1, got shape [2, any]", {reals({2, any})}},
                    {"fixed sizes of at least 1, got shape [2, 0]", {reals({2, 0})}},
                    {.message = "epsilon must be finite and at least 0, got -1",
                     .settings = {{"epsilon", -1}}}}},
      {"layer_norm_of_two_axes",
       make<nn::LayerNorm>(nn::LayerNormOptions{.epsilon = 0.1, .first_axis = 1}),
       {reals({any, 3, 4})}},

      in_training({.name = "dropout",
                   .module = make<nn::Dropout>(0.3),
                   .inputs = {reals({any, 11})},
                   .refusals = {{.message = "rate must be from 0 to 1, got 30",
                                 .settings = {{"rate", 30}}}}}),
      {"dropout_inference", make<nn::Dropout>(0.3), {reals({any, 11})}, unchanged},
      in_training({"dropout_of_nothing", make<nn::Dropout>(0), {reals({any, 11})}, unchanged}),
      in_training({.name = "gaussian_noise",
                   .module = make<nn::GaussianNoise>(0.5),
                   .inputs = {reals({any, 11})},
                   .refusals = {{.message = "deviation must be finite and at least 0, got -2",
                                 .settings = {{"deviation", -2}}}}}),
      {"gaussian_noise_inference", make<nn::GaussianNoise>(0.5), {reals({any, 11})}, unchanged},
  };
}

}  // namespace tickgraph::testing
