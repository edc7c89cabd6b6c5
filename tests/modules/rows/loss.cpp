#include <cmath>

#include "modules/table/row.hpp"
#include "tickgraph/modules/cross_entropy.hpp"
#include "tickgraph/modules/losses.hpp"

namespace tickgraph::testing {
namespace {

Arrays naive_mse(const Arrays& inputs, const Arrays& /*weights*/) {
  const std::size_t size = inputs[0].values.size();
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i)
    sum += std::pow(inputs[0].values[i] - inputs[1].values[i], 2);
  return {Array{{}, {sum / size}}};
}

Arrays naive_cross_entropy(const Arrays& inputs, const Arrays& /*weights*/) {
  const std::size_t rows = inputs[1].values.size();
  const std::size_t classes = inputs[0].shape.back();
  double sum = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const double* logits = &inputs[0].values[row * classes];
    double total = 0;
    for (std::size_t i = 0; i < classes; ++i) total += std::exp(logits[i]);
    sum -= std::log(std::exp(logits[std::lround(inputs[1].values[row])]) / total);
  }
  return {Array{{}, {sum / rows}}};
}

}  // namespace

Rows loss_rows() {
  const nn::SampleInput x = reals({any, 4}, -3, 3);
  const nn::SampleInput probabilities = reals({any, 4}, 0.05, 0.95);
  const std::vector<double> weights{0.5, 2, 1, 3};
  const Refusal never_broadcasts = {"the target must have the prediction's shape [3, 1], got [3]",
                                    {reals({3, 1}), reals({3})}};
  return {
      {"mse", make<nn::MSE>(), {x, x}, naive_mse, {never_broadcasts}},
      {"l1", make<nn::L1>(), {x, x}, {}, {never_broadcasts}},
      {.name = "huber",
       .module = make<nn::Huber>(1.5),
       .inputs = {x, x},
       .refusals = {never_broadcasts, {"delta must be above 0, got 0", {}, {{"delta", 0}}}}},
      {.name = "binary_cross_entropy",
       .module = make<nn::BinaryCrossEntropy>(),
       .inputs = {x, probabilities},
       .refusals = {never_broadcasts,
                    {"from 0 to 1, got -1 at position 0", {x, filled({any, 4}, -1)}}}},
      {.name = "cross_entropy",
       .module = make<nn::CrossEntropy>(),
       .inputs = {x, labels({any}, 4)},
       .reference = naive_cross_entropy,
       .refusals = {{"a whole number from 0 to 3, got 4 at position 0", {x, filled({any}, 4)}},
                    {"got -1 at", {x, filled({any}, -1)}},
                    {"got 1.5 at", {x, filled({any}, 1.5)}},
                    {"got inf at", {x, filled({any}, HUGE_VAL)}},
                    {"got nan at", {x, filled({any}, NAN)}},
                    {"labels of shape [any] or targets of shape [any, 4], got [any, 1]",
                     {x, labels({any, 1}, 4)}},
                    {"labels of shape [3] or targets of shape [3, 4], got [2]",
                     {x, labels({2}, 4)}},
                    {"a last axis of classes, got shape []", {reals({}), reals({})}}}},
      {"cross_entropy_of_sequences",
       make<nn::CrossEntropy>(),
       {reals({any, 2, 3}), labels({any, 2}, 3)},
       naive_cross_entropy},
      {"cross_entropy_of_one_row",
       make<nn::CrossEntropy>(),
       {reals({3}), labels({}, 3)},
       naive_cross_entropy},
      {.name = "cross_entropy_soft",
       .module = make<nn::CrossEntropy>(),
       .inputs = {x, probabilities},
       .refusals = {{"from 0 to 1, got 2 at position 0", {x, filled({any, 4}, 2)}}}},
      {.name = "cross_entropy_ignoring",
       .module = make<nn::CrossEntropy>(nn::CrossEntropyOptions{.ignored_labels = {-1, 2}}),
       .inputs = {reals({any, 6, 4}), {{any, 6}, -1, 4, true}},
       .refusals = {{"from 0 to 3, got -2 at position 0", {x, filled({any}, -2)}},
                    {"to ignore the label 2, the second input must be labels",
                     {x, probabilities}}}},
      {.name = "cross_entropy_weighted",
       .module = make<nn::CrossEntropy>(nn::CrossEntropyOptions{.class_weights = weights}),
       .inputs = {x, labels({any}, 4)},
       .refusals = {{"for each class, got 4 for logits of shape [2, 3]",
                     {reals({2, 3}), labels({2}, 3)}},
                    {"a class weight must be finite and at least 0, got -1",
                     {},
                     {{"class_weights", std::vector<double>{1, 1, -1, 1}}}}}},
      {"cross_entropy_weighted_ignoring",
       make<nn::CrossEntropy>(
           nn::CrossEntropyOptions{.ignored_labels = {4}, .class_weights = weights}),
       {reals({any, 6, 4}), labels({any, 6}, 5)}},
      {"cross_entropy_weighted_soft",
       make<nn::CrossEntropy>(
           nn::CrossEntropyOptions{.ignored_labels = {-100}, .class_weights = weights}),
       {x, probabilities}},
  };
}

}  // namespace tickgraph::testing
