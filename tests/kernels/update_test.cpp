#include "kernels/update.hpp"

#include <array>

#include "kernels/float_mode.hpp"
#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;
using Exact = long double;

constexpr double rate = 0.125;
constexpr double gradient_scale = 0.5;

/// One parameter and its optimizer's state, for the algorithms as PyTorch's manual states them.
struct Scalar {
  Exact value = 0;
  Exact first = 0;
  Exact second = 0;
  Exact velocity = 0;
};

template <class T>
struct State {
  T* first;
  T* second;
  T* velocity;
  std::size_t step;
};

/// Compares four steps of `kernel(update, state)` with `reference(scalar, gradient, step)`, whose
/// gradient has the weight decay in it.
template <class T, class Kernel, class Reference>
void check_rule(double weight_decay, Kernel kernel, Reference reference) {
  const Threads threads(2);
  std::vector<std::size_t> sizes = sizes_up_to(35);
  sizes.push_back(40001);
  for (const std::size_t size : sizes) {
    INFO("size ", size);
    const auto start = random_values<T>(size, 0);
    std::array<std::vector<T>, 4> gradients;
    for (unsigned i = 0; i < gradients.size(); ++i)
      gradients[i] = random_values<T>(size, i + 1, 1, 3);
    std::vector<Exact> expected(size);
    for (std::size_t i = 0; i < size; ++i) {
      Scalar s{start[i]};
      for (std::size_t step = 1; step <= gradients.size(); ++step) {
        reference(s, gradient_scale * gradients[step - 1][i] + weight_decay * s.value, step);
      }
      expected[i] = s.value;
    }
    for_each_instruction_set([&] {
      Guarded<T> values(start);
      const std::vector<T> zeros(size);
      Guarded<T> first(zeros);
      Guarded<T> second(zeros);
      Guarded<T> velocity(zeros);
      for (std::size_t step = 1; step <= gradients.size(); ++step) {
        kernel(Update<T>{values.data(), gradients[step - 1].data(), size, rate, weight_decay,
                         gradient_scale},
               State<T>{first.data(), second.data(), velocity.data(), step});
      }
      check_close(values.values(), expected, 8);
    });
  }
}

TEST_CASE_TEMPLATE("SGD follows its formula", T, float, double) {
  for (const SgdRule rule : {SgdRule{}, SgdRule{0.9}, SgdRule{0.9, true}}) {
    check_rule<T>(
        0.1,
        [&](Update<T> update, State<T> s) {
          sgd(update, rule, rule.momentum == 0 ? nullptr : s.velocity);
        },
        [&](Scalar& s, Exact g, std::size_t /*step*/) {
          s.velocity = rule.momentum * s.velocity + g;
          s.value -= rate * (rule.nesterov ? g + rule.momentum * s.velocity : s.velocity);
        });
  }
}

TEST_CASE_TEMPLATE("Adam follows its formula, with either kind of weight decay", T, float, double) {
  for (const bool decoupled : {false, true}) {
    check_rule<T>(
        0.125,
        [&](Update<T> update, State<T> s) {
          adam(update, {s.step, 0.75, 0.875, 0.01, decoupled}, s.first, s.second);
        },
        [&](Scalar& s, Exact g, std::size_t step) {
          if (decoupled) {
            g -= 0.125 * s.value;
            s.value -= rate * 0.125 * s.value;
          }
          s.first = 0.75 * s.first + 0.25 * g;
          s.second = 0.875 * s.second + 0.125 * g * g;
          const Exact deviation = std::sqrt(s.second / (1 - std::pow(0.875, step)));
          s.value -= rate * s.first / (1 - std::pow(0.75, step)) / (deviation + 0.01);
        });
  }
}

TEST_CASE_TEMPLATE("RMSprop follows its formula", T, float, double) {
  for (const RmspropRule rule : {RmspropRule{0.875, 0.01}, RmspropRule{0.875, 0.01, 0.5, true}}) {
    check_rule<T>(
        0,
        [&](Update<T> update, State<T> s) { rmsprop(update, rule, s.second, s.first, s.velocity); },
        [&](Scalar& s, Exact g, std::size_t /*step*/) {
          s.second = 0.875 * s.second + 0.125 * g * g;
          if (rule.centered) s.first = 0.875 * s.first + 0.125 * g;
          s.velocity =
              rule.momentum * s.velocity + g / (std::sqrt(s.second - s.first * s.first) + 0.01);
          s.value -= rate * s.velocity;
        });
  }
}

TEST_CASE_TEMPLATE("Adagrad follows its formula", T, float, double) {
  check_rule<T>(
      0.1, [](Update<T> update, State<T> s) { adagrad(update, {0.01}, s.second); },
      [](Scalar& s, Exact g, std::size_t /*step*/) {
        s.second += g * g;
        s.value -= rate * g / (std::sqrt(s.second) + 0.01);
      });
}

TEST_CASE_TEMPLATE("AdaDelta follows its formula", T, float, double) {
  check_rule<T>(
      0.1,
      [](Update<T> update, State<T> s) {
        adadelta(update, {0.75, 0.01}, s.second, s.first);
      },
      [](Scalar& s, Exact g, std::size_t /*step*/) {
        s.second = 0.75 * s.second + 0.25 * g * g;
        const Exact change = std::sqrt(s.first + 0.01) / std::sqrt(s.second + 0.01) * g;
        s.first = 0.75 * s.first + 0.25 * change * change;
        s.value -= rate * change;
      });
}

TEST_CASE_TEMPLATE("moments decay to zero on every thread, and the caller keeps its denormals", T,
                   float, double) {
  const Threads threads(2);
  const std::vector<T> zeros(100000);
  const auto mode = FloatMode::current();
  for_each_instruction_set([&] {
    std::vector<T> values(zeros.size(), 1);
    std::vector<T> mean(zeros.size(), std::numeric_limits<T>::min());
    std::vector<T> mean_square = mean;
    adam<T>({values.data(), zeros.data(), zeros.size(), rate}, {}, mean.data(), mean_square.data());
    CHECK(mean == zeros);
    CHECK(mean_square == zeros);
  });
  CHECK(FloatMode::current() == mode);
  const volatile T smallest = std::numeric_limits<T>::min();
  CHECK(smallest / 2 > 0);
}

}  // namespace
}  // namespace tickgraph::kernels
