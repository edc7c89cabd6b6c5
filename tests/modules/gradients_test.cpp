#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "modules/table/rig.hpp"
#include "tickgraph/graph/check_gradient.hpp"

namespace tickgraph::testing {
namespace {

template <class T>
void check_against_differences(Rig<T>& rig) {
  const Var<T> loss = rig.loss();
  bool anything = !rig.graph.parameters().empty();
  for (std::size_t i = 0; i < rig.inputs.size(); ++i) {
    rig.inputs[i].track_gradient(rig.passes_gradient(i));
    anything = anything || rig.passes_gradient(i);
  }
  if (!anything) return;
  const GradientCheck check = check_gradient(rig.graph, loss);
  std::ostringstream verdict;
  verdict << check;
  CHECK_MESSAGE(check.ok, verdict.str());
}

Array plus(Array a, const Array& b) {
  std::ranges::transform(a.values, b.values, a.values.begin(), std::plus{});
  return a;
}

}  // namespace

TEST_CASE("a module's gradients agree with central differences") {
  for_each_row([](const Row& row) {
    Rig<double> rig(row);
    check_against_differences(rig);
  });
}

// Differences in float need steps so long that they cross kinks, and prove less than this does.
TEST_CASE("a module gives in float what it gives in double") {
  for_each_row([](const Row& row) {
    Rig<float> single(row);
    if (single.draws_noise()) return check_against_differences(single);
    Rig<double> twin(row);
    check_close("output", single.output_values(), twin.output_values(), tolerance<float>);
    check_close("gradient", single.gradients(), twin.gradients(), tolerance<float>);
  });
}

TEST_CASE_TEMPLATE("two uses of a module add their gradients", T, float, double) {
  for_each_row([](const Row& row) {
    Rig<T> twice(row);
    const Var<T> second = weighted_sum(twice.graph.apply(twice.module, twice.inputs));
    twice.root = weighted_sum<T>({weighted_sum(twice.outputs), second});
    if (twice.draws_noise()) return check_against_differences(twice);

    Rig<T> once(row);
    const Var<T> only = weighted_sum(once.outputs);
    once.root = weighted_sum<T>({only, only});
    check_close("gradient", twice.gradients(), once.gradients(), tolerance<T>);
  });
}

TEST_CASE_TEMPLATE("a Var that is two inputs of a module gets both gradients", T, float, double) {
  for_each_row([](const Row& row) {
    if (row.inputs.size() < 2 || row.inputs[0].shape != row.inputs[1].shape) return;
    Arrays values = draw(row.inputs);
    values[0] = values[1];
    Rig<T> apart(row);
    if (apart.draws_noise() || row.inputs[0].whole) return;
    apart.set_inputs(values);
    const Arrays expected = apart.gradients();

    Rig<T> shared(row);
    shared.set_inputs(values);
    std::vector<Var<T>> inputs = shared.inputs;
    inputs[1] = inputs[0];
    shared.root = weighted_sum(shared.graph.apply(shared.module, inputs));
    check_close("gradient", shared.gradients()[0], plus(expected[0], expected[1]), tolerance<T>);
  });
}

TEST_CASE_TEMPLATE("a gradient is the same when it is the only one wanted", T, float, double) {
  for_each_row([](const Row& row) {
    const Arrays expected = Rig<T>(row).gradients();
    for (std::size_t wanted = 0; wanted < expected.size(); ++wanted) {
      Rig<T> rig(row);
      std::vector<Var<T>> sources = rig.inputs;
      for (const Parameter<T>& parameter : rig.graph.parameters()) {
        if (sources.size() != wanted) parameter.freeze();
        sources.push_back(rig.graph.parameter(parameter));
      }
      if (wanted < rig.inputs.size()) sources[wanted].track_gradient();
      rig.graph.backward(weighted_sum(rig.outputs));
      check_close(detail::join("gradient ", wanted), copy_of(sources[wanted].grad_view()),
                  expected[wanted], tolerance<T>);
    }
  });
}

}  // namespace tickgraph::testing
