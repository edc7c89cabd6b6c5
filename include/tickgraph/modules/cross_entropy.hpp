#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

struct CrossEntropyOptions {
  std::string name = {};

  /// A row with one of these labels has weight 0. They need not be classes: -100 is usual.
  std::vector<std::int64_t> ignored_labels = {};

  /// One for each class, finite and at least 0. Without them, each is 1.
  std::vector<double> class_weights = {};
};

/// The mean over the rows of -log(softmax(logits)[label]). It is stable for any finite logits.
///
/// Takes logits of [..., classes], and either labels of [...], which must be whole numbers below
/// `classes`, or one-hot or soft targets of the logits' shape. Gives one number, which is NaN for
/// no rows. Only the logits get a gradient.
///
/// The options are PyTorch's. With labels, a row has the weight of its class, and the sum is
/// divided by the sum of the rows' weights. A row of weight 0 has a gradient of zeros whatever its
/// logits, also where all rows do and the mean is NaN. With targets, each is multiplied by the
/// weight of its class, the sum is divided by the number of rows, and no class can be ignored.
template <class T = float>
struct CrossEntropy : Module<CrossEntropy<T>, T> {
  static constexpr auto type = "CrossEntropy";
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  CrossEntropy() = default;
  explicit CrossEntropy(const CrossEntropyOptions& options)
      : Module<CrossEntropy, T>(options.name), options_(options) {}

  void settings(auto&& visit) {
    visit("ignored_labels", options_.ignored_labels);
    visit("class_weights", options_.class_weights);
  }

  bool passes_gradient(std::size_t input) const { return input == 0; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return 5.0 * c.input(0).size(); }

 private:
  CrossEntropyOptions options_;
};

}  // namespace tickgraph::nn
