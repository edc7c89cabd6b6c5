// Memory runs out at each allocation of an operation in turn. A second try must then be right.

#include <functional>
#include <new>
#include <optional>
#include <vector>

#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/optim/objective.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/edit.hpp"

namespace tickgraph::testing {
namespace {

struct Model {
  Graph<> g;
  Var<> x = g.input("x", {any, 3});
  nn::Linear<> twice{3, {.name = "twice", .activation = "tanh"}};
  Var<> hidden = nn::BatchNorm({.name = "norm"})(twice(twice(x))).named("hidden");
  Var<> still = nn::mean(hidden * hidden);
  Var<> loss = still + nn::sum(nn::GRU(2, {.name = "gru"})(hidden));

  Model() { x.set({0.5, -1, 2}); }

  /// The loss and every gradient, before and after a tick.
  std::vector<float> results() const {
    std::vector<float> values;
    for (int step = 0; step < 2; ++step) {
      g.update();
      g.backward(loss);
      values.push_back(loss.item());
      for (const Parameter<>& parameter : g.parameters()) {
        values.insert(values.end(), parameter.grad_view().begin(), parameter.grad_view().end());
      }
      g.tick();
    }
    return values;
  }
};

void check_every_failure(const std::function<void(Model&)>& operation) {
  Model undisturbed;
  const std::size_t count = allocations_in([&] { operation(undisturbed); });
  REQUIRE(count > 0);
  const std::vector<float> expected = undisturbed.results();
  for (std::size_t granted = 0; granted < count; ++granted) {
    CAPTURE(granted);
    Model model;
    try {
      const MemoryShortage shortage(MemoryShortage::unlimited, granted);
      operation(model);
    } catch (const Error&) {
      operation(model);
    } catch (const std::bad_alloc&) {
      operation(model);
    }
    REQUIRE(model.results() == expected);
  }
}

}  // namespace

TEST_CASE("a graph survives any failed allocation in evaluating") {
  check_every_failure([](Model& m) { m.g.update(); });
  check_every_failure([](Model& m) { m.g.backward(m.loss); });
  check_every_failure([](Model& m) { m.g.tick(); });
  check_every_failure([](Model& m) {
    m.g.reset(2);
    m.x.set({{1, 2, 3}, {4, 5, 6}});
    m.hidden.track_gradient();
    m.g.backward(m.loss);
  });
}

TEST_CASE("a graph survives any failed allocation in building") {
  check_every_failure([](Model& m) { m.loss = nn::Linear(1, {.name = "new"})(m.hidden); });
  check_every_failure([](Model& m) { m.loss = m.loss * 2; });
  check_every_failure([](Model& m) { nn::Dropout(0.5)(m.hidden); });
  check_every_failure([](Model& m) { m.twice(m.hidden); });
  check_every_failure([](Model& m) { m.loss = nn::LSTM(1, {.name = "new"})(m.hidden); });
  check_every_failure([](Model& m) { m.g.parameter("new", {1, 2}); });
  check_every_failure([](Model& m) { m.g.parameter("norm.scale").tie(m.twice.bias()); });
}

TEST_CASE("a graph survives any failed allocation in flattening and learning") {
  check_every_failure([](Model& m) { m.g.flatten(); });
  check_every_failure([](Model& m) {
    const optim::Adam adam(m.g.flatten());
    m.g.backward(m.loss);
    adam.step();
  });
  check_every_failure([](Model& m) {
    const Objective f(m.g, m.still);
    std::vector<double> gradient(f.size());
    f(std::vector(f.size(), 0.25).data(), gradient.data());
  });
}

TEST_CASE("a graph survives any failed allocation in cloning, compiling and editing") {
  check_every_failure([](Model& m) { m.g.clone({.share_parameters = true}).update(); });
  check_every_failure([](Model& m) { compile(m.g, {m.x}, {m.loss})({1, 2, 3}); });
  check_every_failure([](Model& m) { swap_module(m.hidden, nn::Linear(3, {.name = "new"})); });
  check_every_failure([](Model& m) { replace(m.hidden, m.x); });
}

}  // namespace tickgraph::testing
