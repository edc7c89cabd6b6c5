#include "tickgraph/modules/cross_entropy.hpp"

#include <algorithm>

#include "common.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/reduce.hpp"
#include "kernels/softmax.hpp"

namespace tickgraph::nn {
namespace {

bool are_labels(const Shape& targets, const Shape& logits) {
  return targets.rank() < logits.rank();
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
  s.output({});
  s.save(logits.size());  // The softmax for labels, and its logarithm for targets.
  if (!are_labels(targets, logits)) s.scratch(logits.size());
}

template <class T>
void CrossEntropy<T>::forward(Forward<T>& c) const {
  const auto logits = c.input(0);
  const auto targets = c.input(1);
  const std::size_t rows = detail::rows_of(logits.shape());
  const std::size_t classes = logits.shape().back();
  double sum = 0;
  if (are_labels(targets.shape(), logits.shape())) {
    detail::require_indices("a label", targets, classes);
    sum = kernels::cross_entropy(logits.data(), targets.data(), c.saved(), rows, classes);
  } else {
    detail::require_probabilities(targets);
    kernels::log_softmax(logits.data(), c.saved(), rows, classes);
    // A class that is ruled out, with a logit of minus infinity and a target of 0, costs nothing.
    std::transform(
        targets.begin(), targets.end(), c.saved(), c.scratch(),
        [](T target, T log_probability) { return target == 0 ? 0 : -target * log_probability; });
    sum = kernels::sum(c.scratch(), logits.size());
  }
  c.output(0)[0] = static_cast<T>(sum / static_cast<double>(rows));
}

template <class T>
void CrossEntropy<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  const auto targets = c.input(1);
  const std::size_t rows = detail::rows_of(dx.shape());
  const std::size_t classes = dx.shape().back();
  const T factor = c.output_grad(0)[0] / static_cast<T>(rows);
  const kernels::Write write = detail::write_of(dx);
  if (are_labels(targets.shape(), dx.shape())) {
    kernels::cross_entropy_backward(factor, c.saved(), targets.data(), dx.data(), rows, classes,
                                    write);
  } else {
    kernels::scale(-factor, targets.data(), c.scratch(), dx.size(), kernels::Write::store);
    kernels::log_softmax_backward(c.saved(), c.scratch(), dx.data(), rows, classes, write);
  }
}

template struct CrossEntropy<float>;
template struct CrossEntropy<double>;

}  // namespace tickgraph::nn
