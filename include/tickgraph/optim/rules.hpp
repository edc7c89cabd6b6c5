#pragma once

// The update rules, with PyTorch's formulas and defaults. Each subtracts the learning rate times a
// step, which it computes from g = gradient + weight_decay value.
//
// All options end alike. Gradients whose norm is above `clip_norm` are scaled down to it, unless it
// is 0. `schedule` varies the rate, and `groups` set parameters apart. A constructor throws if a
// setting is out of range.

#include <vector>

#include "tickgraph/optim/optimizer.hpp"
#include "tickgraph/optim/schedule.hpp"

namespace tickgraph::optim {

struct SGDOptions {
  double learning_rate = 1e-3;
  double momentum = 0;
  bool nesterov = false;  ///< Needs momentum.
  double weight_decay = 0;
  double clip_norm = 0;
  Schedule schedule = {};
  std::vector<Group> groups = {};
};

/// Gradient descent: v = momentum v + g, and the step is v, or g + momentum v with Nesterov.
template <class T = float>
class SGD : public Optimizer<T> {
 public:
  explicit SGD(const Flat<T>& flat, const SGDOptions& options = {});
};

struct AdamOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
  double clip_norm = 0;
  Schedule schedule = {};
  std::vector<Group> groups = {};
};

/// The step is the running mean of g over the root of its running mean square.
template <class T = float>
class Adam : public Optimizer<T> {
 public:
  explicit Adam(const Flat<T>& flat, const AdamOptions& options = {});
};

struct AdamWOptions {
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 1e-2;
  double clip_norm = 0;
  Schedule schedule = {};
  std::vector<Group> groups = {};
};

/// Adam whose weight decay stays out of g: each step multiplies the values by 1 - rate decay.
template <class T = float>
class AdamW : public Optimizer<T> {
 public:
  explicit AdamW(const Flat<T>& flat, const AdamWOptions& options = {});
};

struct RMSpropOptions {
  double learning_rate = 1e-2;
  double decay = 0.99;  ///< Of the running means: PyTorch's alpha.
  double epsilon = 1e-8;
  double momentum = 0;
  bool centered = false;  ///< Use the variance in place of the mean square.
  double weight_decay = 0;
  double clip_norm = 0;
  Schedule schedule = {};
  std::vector<Group> groups = {};
};

/// The step is g over the root of its running mean square.
template <class T = float>
class RMSprop : public Optimizer<T> {
 public:
  explicit RMSprop(const Flat<T>& flat, const RMSpropOptions& options = {});
};

struct AdagradOptions {
  double learning_rate = 1e-2;
  double epsilon = 1e-10;
  double weight_decay = 0;
  double clip_norm = 0;
  Schedule schedule = {};
  std::vector<Group> groups = {};
};

/// The step is g over the root of the sum of all its squares so far.
template <class T = float>
class Adagrad : public Optimizer<T> {
 public:
  explicit Adagrad(const Flat<T>& flat, const AdagradOptions& options = {});
};

struct AdaDeltaOptions {
  double learning_rate = 1;
  double decay = 0.9;  ///< Of the running means: PyTorch's rho.
  double epsilon = 1e-6;
  double weight_decay = 0;
  double clip_norm = 0;
  Schedule schedule = {};
  std::vector<Group> groups = {};
};

/// The step is g times the ratio of the running root mean squares of the steps and of g.
template <class T = float>
class AdaDelta : public Optimizer<T> {
 public:
  explicit AdaDelta(const Flat<T>& flat, const AdaDeltaOptions& options = {});
};

}  // namespace tickgraph::optim
