#include <doctest/doctest.h>

#include <algorithm>
#include <optional>

#include "modules/table/fixture.hpp"
#include "modules/table/rig.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"

namespace tickgraph::testing {
namespace {

const Array& entry(const FixtureCase& fixture, const std::string& key) {
  if (!fixture.contains(key)) throw Error("the fixture lacks ", key);
  return fixture.at(key);
}

}  // namespace

TEST_CASE("every row has expected values, and every fixture a row") {
  for_each_row([](const Row& row) {
    const auto& cases = fixture_cases(row.family);
    CHECK((row.reference || cases.contains(row.name) || Rig<float>(row).draws_noise()));
  });
  SUBCASE("fixtures") {
    for (const Row& first : rows()) {
      for (const auto& item : fixture_cases(first.family)) {
        const auto is_its_row = [&](const Row& row) {
          return row.family == first.family && row.name == item.first;
        };
        REQUIRE_MESSAGE(std::ranges::count_if(rows(), is_its_row) == 1, item.first);
      }
    }
  }
}

TEST_CASE_TEMPLATE("a module agrees with its naive reference", T, float, double) {
  for_each_row([](const Row& row) {
    if (!row.reference) return;
    const Rig<T> rig(row);
    const Arrays expected = row.reference(draw(row.inputs), rig.weight_values());
    check_close("output", rig.output_values(), expected, tolerance<T>);
  });
}

TEST_CASE_TEMPLATE("a module's values and gradients are PyTorch's", T, float, double) {
  for_each_row([](const Row& row) {
    if (!fixture_cases(row.family).contains(row.name)) return;
    const FixtureCase& fixture = fixture_cases(row.family).at(row.name);
    const Arrays inputs = numbered(fixture, "input");
    Rig<T> rig(row.module.get<T>(), shapes_of(inputs), row.training);
    rig.set_inputs(inputs);
    Arrays gradients = numbered(fixture, "input_gradient");
    for (const auto& [name, weight] : rig.module.weights()) {
      assign(weight, entry(fixture, "weight/" + name));
      if (weight.trainable()) gradients.push_back(entry(fixture, "weight_gradient/" + name));
    }
    check_close("output", rig.output_values(), numbered(fixture, "output"), tolerance<T>);
    check_close("gradient", rig.gradients(), gradients, tolerance<T>);
    for (const auto& [name, weight] : rig.module.weights()) {
      if (weight.trainable()) continue;
      check_close(name, copy_of(weight.view()), entry(fixture, "moved/" + name), tolerance<T>);
    }
  });
}

TEST_CASE_TEMPLATE("a module follows changing and empty batches", T, float, double) {
  for_each_row([](const Row& row) {
    Rig<T> rig(row);
    for (const std::size_t batch : {5, 2, 0, 1, 19, 5}) {
      if (batch < row.least_batch) continue;
      CAPTURE(batch);
      const Arrays inputs = draw(row.inputs, batch, batch);
      Rig<T> fresh(row.module.get<T>(), shapes_of(inputs), row.training);
      fresh.set_weights(rig.weight_values());
      fresh.set_inputs(inputs);
      rig.set_inputs(inputs);
      const Arrays outputs = rig.output_values();
      const Arrays gradients = rig.gradients();
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        CHECK(outputs[i].shape == fresh.outputs[i].shape());
        CHECK(outputs[i].shape.matches(rig.outputs[i].shape()));
      }
      if (rig.draws_noise()) continue;
      check_close("output", outputs, fresh.output_values(), tolerance<T>);
      check_close("gradient", gradients, fresh.gradients(), tolerance<T>);
    }
  });
}

TEST_CASE("a module whose input sizes are all open gives the same values, or refuses at once") {
  for_each_row([](const Row& row) {
    const Rig<double> rig(row);
    std::vector<Shape> shapes = shapes_of(row.inputs);
    for (Shape& shape : shapes) {
      for (std::size_t axis = 0; axis < shape.rank(); ++axis) shape[axis] = any;
    }
    std::optional<Rig<double>> open;
    try {
      open.emplace(rig.module, shapes, row.training);
    } catch (const Error& error) {
      CHECK_MESSAGE(std::string(error.what()).find("any") != std::string::npos,
                    std::string(error.what()));
      return;
    }
    open->set_inputs(draw(row.inputs));
    check_close("output", open->output_values(), rig.output_values(), tolerance<double>);
  });
}

TEST_CASE_TEMPLATE("a module allocates nothing once it has run at its largest", T, float, double) {
  for_each_row([](const Row& row) {
    Rig<T> rig(row);
    const Var<T> loss = rig.loss();
    const auto allocations_at = [&](std::size_t batch) {
      const Arrays arrays = draw(row.inputs, std::max(batch, row.least_batch));
      std::vector<std::vector<T>> values;
      for (const Array& array : arrays)
        values.emplace_back(array.values.begin(), array.values.end());
      return allocations_in([&] {
        for (std::size_t i = 0; i < arrays.size(); ++i)
          rig.inputs[i].set(values[i], arrays[i].shape);
        rig.graph.backward(loss);
      });
    };
    allocations_at(6);
    for (const std::size_t batch : {6, 2, 0, 6}) CHECK(allocations_at(batch) == 0);
  });
}

TEST_CASE_TEMPLATE("a misused module gives an error with its name", T, float, double) {
  for_each_row([](const Row& row) {
    for (const Refusal& refusal : row.refusals) {
      const AnyModule<T> module = row.module.get<T>().named("tested");
      const Inputs& inputs = refusal.inputs.empty() ? row.inputs : refusal.inputs;
      const auto misuse = [&] {
        Rig<T> rig(module.with(refusal.settings), shapes_of(inputs), row.training);
        rig.set_inputs(draw(inputs));
        rig.graph.update();
      };
      check_error(misuse, {refusal.message, detail::join(module.type(), " 'tested'")});
    }
  });
}

}  // namespace tickgraph::testing
