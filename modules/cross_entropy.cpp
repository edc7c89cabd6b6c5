#include "tickgraph/modules/cross_entropy.hpp"

#include <algorithm>

#include "common.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/reduce.hpp"
#include "kernels/softmax.hpp"
#include "ranges.hpp"

namespace tickgraph::nn {
namespace {

bool are_labels(const Shape& targets, const Shape& logits) {
  return targets.rank() < logits.rank();
}

void check_options(const CrossEntropyOptions& options, const Shape& logits, const Shape& targets) {
  const std::vector<double>& weights = options.class_weights;
  if (!weights.empty() && !matches(weights.size(), logits.back())) {
    throw Error("there must be one of class_weights for each class, got ", weights.size(),
                " for logits of shape ", logits);
  }
  for (const double weight : weights) detail::require_not_negative("a class weight", weight);
  for (const std::int64_t label : options.ignored_labels) {
    if (label < 0 || are_labels(targets, logits)) continue;
    throw Error("to ignore the label ", label, ", the second input must be labels, got shape ",
                targets);
  }
}

/// The weights of the rows, and their sum.
template <class T>
struct RowWeights {
  const T* each;  ///< Null if all are 1.
  double sum;
};

bool weighs_rows(const CrossEntropyOptions& options) {
  return !options.ignored_labels.empty() || !options.class_weights.empty();
}

/// Checks the labels, and puts their weights into scratch.
template <class T>
RowWeights<T> weigh_rows(const CrossEntropyOptions& options, Context<T>& c) {
  const auto labels = c.input(1);
  const auto is_ignored = [&](T label) {
    return std::ranges::any_of(options.ignored_labels,
                               [=](std::int64_t other) { return static_cast<T>(other) == label; });
  };
  detail::require_indices("a label", labels, c.input(0).shape().back(), is_ignored);
  if (!weighs_rows(options)) return {nullptr, static_cast<double>(labels.size())};
  std::ranges::transform(labels, c.scratch(), [&](T label) -> T {
    if (is_ignored(label)) return 0;
    if (options.class_weights.empty()) return 1;
    return static_cast<T>(options.class_weights[static_cast<std::size_t>(label)]);
  });
  return {c.scratch(), kernels::sum(c.scratch(), labels.size())};
}

/// Puts the targets into scratch, times `factor` and the weights of their classes.
template <class T>
void weigh_targets(const CrossEntropyOptions& options, T factor, Context<T>& c) {
  const auto targets = c.input(1);
  T* weighted = c.scratch();
  kernels::scale(factor, targets.data(), weighted, targets.size(), kernels::Write::store);
  if (options.class_weights.empty()) return;
  for (const T* end = weighted + targets.size(); weighted != end;) {
    for (const double weight : options.class_weights) *weighted++ *= static_cast<T>(weight);
  }
}

}  // namespace

template <class T>
void CrossEntropy<T>::setup(Setup<T>& s) const {
  const Shape& logits = s.input(0);
  const Shape& targets = s.input(1);
  if (logits.rank() == 0 || logits.back() == 0) {
    throw Error("the logits must have a last axis of classes, got shape ", logits);
  }
  const Shape labels = logits.axes(0, logits.rank() - 1);
  if (!targets.matches(labels) && !targets.matches(logits)) {
    throw Error("the second input must be labels of shape ", labels, " or targets of shape ",
                logits, ", got ", targets);
  }
  check_options(options_, logits, targets);
  s.output({});
  s.save(logits.size());  // The softmax for labels, and its logarithm for targets.
  if (!are_labels(targets, logits) || weighs_rows(options_)) s.scratch(targets.size());
}

template <class T>
void CrossEntropy<T>::forward(Forward<T>& c) const {
  const auto logits = c.input(0);
  const auto targets = c.input(1);
  const std::size_t rows = detail::rows_of(logits.shape());
  const std::size_t classes = logits.shape().back();
  if (are_labels(targets.shape(), logits.shape())) {
    const RowWeights<T> weights = weigh_rows(options_, c);
    const double sum = kernels::cross_entropy(logits.data(), targets.data(), c.saved(), rows,
                                              classes, weights.each);
    c.output(0)[0] = static_cast<T>(sum / weights.sum);
    return;
  }
  detail::require_probabilities(targets);
  kernels::log_softmax(logits.data(), c.saved(), rows, classes);
  weigh_targets(options_, T{-1}, c);
  // A class that is ruled out, with a logit of minus infinity and a target of 0, costs nothing.
  T* terms = c.scratch();
  std::transform(terms, terms + logits.size(), c.saved(), terms, [](T target, T log_probability) {
    return target == 0 ? 0 : target * log_probability;
  });
  c.output(0)[0] = static_cast<T>(kernels::sum(terms, logits.size()) / static_cast<double>(rows));
}

template <class T>
void CrossEntropy<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  const auto targets = c.input(1);
  const std::size_t rows = detail::rows_of(dx.shape());
  const std::size_t classes = dx.shape().back();
  const T dy = c.output_grad(0)[0];
  const kernels::Write write = detail::write_of(dx);
  if (are_labels(targets.shape(), dx.shape())) {
    const RowWeights<T> weights = weigh_rows(options_, c);
    kernels::cross_entropy_backward(dy / static_cast<T>(weights.sum), c.saved(), targets.data(),
                                    dx.data(), rows, classes, write, weights.each);
  } else {
    weigh_targets(options_, -dy / static_cast<T>(rows), c);
    kernels::log_softmax_backward(c.saved(), c.scratch(), dx.data(), rows, classes, write);
  }
}

template struct CrossEntropy<float>;
template struct CrossEntropy<double>;

}  // namespace tickgraph::nn
