#pragma once

// Small modules, written as a user would, that let the graph be tested by itself.

#include <cmath>
#include <functional>
#include <stdexcept>
#include <vector>

#include "tickgraph/core/module.hpp"

namespace tickgraph::toys {

template <class T>
std::vector<std::remove_const_t<T>> list(View<T> view) {
  return {view.begin(), view.end()};
}

using Numbers = std::vector<double>;

/// y = gain * x
template <class T = double>
struct Scale : Module<Scale<T>, T> {
  static constexpr auto type = "Scale";
  Parameter<T> gain;

  void parameters(auto&& visit) { visit("gain", gain); }
  void setup(Setup<T>& s) const {
    s.parameter(gain, {1}, "ones");
    s.output(s.input(0));
  }
  void forward(Forward<T>& c) const {
    auto x = c.input(0);
    auto y = c.output(0);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = c.value(gain)[0] * x[i];
  }
  void backward(Backward<T>& c) const {
    auto x = c.input(0);
    auto dy = c.output_grad(0);
    if (auto dx = c.input_grad(0)) {
      for (std::size_t i = 0; i < x.size(); ++i) dx[i] += dy[i] * c.value(gain)[0];
    }
    if (auto dg = c.grad(gain)) {
      for (std::size_t i = 0; i < x.size(); ++i) dg[0] += dy[i] * x[i];
    }
  }
};

/// The sum of inputs of one shape. It stores first gradients.
struct Plus : Module<Plus, double> {
  static constexpr auto type = "Plus";
  static constexpr bool stores_gradients = true;

  static void setup(Setup<double>& s) {
    for (std::size_t i = 1; i < s.input_count(); ++i) {
      if (!s.input(i).matches(s.input(0))) throw Error(s.input(i), " is not ", s.input(0));
    }
    s.output(s.input(0));
  }
  static void forward(Forward<double>& c) {
    auto y = c.output(0);
    for (std::size_t i = 0; i < y.size(); ++i) {
      y[i] = 0;
      for (std::size_t k = 0; k < c.input_count(); ++k) y[i] += c.input(k)[i];
    }
  }
  static void backward(Backward<double>& c) {
    auto dy = c.output_grad(0);
    for (std::size_t k = 0; k < c.input_count(); ++k) {
      auto dx = c.input_grad(k);
      for (std::size_t i = 0; i < dx.size(); ++i) dx[i] = dx.first() ? dy[i] : dx[i] + dy[i];
    }
  }
};

/// Two outputs: sin x and cos x.
struct SinCos : Module<SinCos, double> {
  static constexpr auto type = "SinCos";
  static constexpr std::size_t output_count = 2;

  static void setup(Setup<double>& s) {
    s.output(s.input(0));
    s.output(s.input(0));
  }
  static void forward(Forward<double>& c) {
    for (std::size_t i = 0; i < c.input(0).size(); ++i) {
      c.output(0)[i] = std::sin(c.input(0)[i]);
      c.output(1)[i] = std::cos(c.input(0)[i]);
    }
  }
  static void backward(Backward<double>& c) {
    auto dx = c.input_grad(0);
    for (std::size_t i = 0; i < dx.size(); ++i) {
      dx[i] += c.output_grad(0)[i] * c.output(1)[i] - c.output_grad(1)[i] * c.output(0)[i];
    }
  }
};

/// Copies its input after calling a function. It has no backward.
struct Hook : Module<Hook, double> {
  static constexpr auto type = "Hook";
  std::function<void()> action;

  explicit Hook(std::function<void()> action = [] {}) : action(std::move(action)) {}
  static void setup(Setup<double>& s) { s.output(s.input(0)); }
  void forward(Forward<double>& c) const {
    action();
    for (std::size_t i = 0; i < c.input(0).size(); ++i) c.output(0)[i] = c.input(0)[i];
  }
};

/// In training, multiplies by one uniform number.
struct Jitter : Module<Jitter, double> {
  static constexpr auto type = "Jitter";
  static constexpr bool draws_noise = true;

  static void setup(Setup<double>& s) {
    s.output(s.input(0));
    s.save(1);
  }
  static void forward(Forward<double>& c) {
    *c.saved() = c.training() ? c.random().uniform() : 1;
    for (std::size_t i = 0; i < c.input(0).size(); ++i) c.output(0)[i] = *c.saved() * c.input(0)[i];
  }
  static void backward(Backward<double>& c) {
    auto dx = c.input_grad(0);
    for (std::size_t i = 0; i < dx.size(); ++i) dx[i] += *c.saved() * c.output_grad(0)[i];
  }
};

/// In training, passes one number on and adds it to a total; otherwise gives the total.
struct Tally : Module<Tally, double> {
  static constexpr auto type = "Tally";
  Statistic<double> total;

  void statistics(auto&& visit) { visit("total", total); }
  void setup(Setup<double>& s) const {
    s.statistic(total, {1}, "zeros");
    s.output({1});
  }
  void forward(Forward<double>& c) const {
    c.output(0)[0] = c.training() ? c.input(0)[0] : c.value(total)[0];
    if (auto moving = c.update(total)) moving[0] += c.input(0)[0];
  }
};

}  // namespace tickgraph::toys
