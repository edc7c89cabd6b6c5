#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <set>

#include "core/invoke.hpp"
#include "modules/table/rig.hpp"
#include "support/errors.hpp"
#include "tickgraph/nn/registry.hpp"

namespace tickgraph::testing {
namespace {

// These hold what settings cannot: a user's code, or a graph.
const std::set<std::string> unregistered_types = {"Lambda", "Scan"};

/// The NAME of each `static constexpr auto type = "NAME"` in the public headers.
std::set<std::string> declared_types() {
  constexpr std::string_view start = "  static constexpr auto type = \"";
  std::set<std::string> types;
  for (const auto& header : std::filesystem::recursive_directory_iterator("include/tickgraph")) {
    if (header.path().extension() != ".hpp") continue;
    std::ifstream file(header.path());
    for (std::string line; std::getline(file, line);) {
      if (!line.starts_with(start)) continue;
      types.insert(line.substr(start.size(), line.find('"', start.size()) - start.size()));
    }
  }
  return types;
}

/// One forward outside any graph, into outputs that hold NaN. If `overwritten` is an input, the
/// first output is that input's memory.
template <class T>
Arrays run_alone(const Rig<T>& rig, std::size_t overwritten = any) {
  std::vector<std::vector<T>> memory;
  std::vector<detail::Slot<T>> slots;
  const auto add_slot = [&](const Shape& shape, std::vector<T> values) {
    detail::Slot<T>& slot = slots.emplace_back();
    slot.data = memory.emplace_back(std::move(values)).data();
    slot.size = shape.size();
    slot.shape = shape;
  };
  for (const Var<T>& input : rig.inputs) {
    add_slot(input.view().shape(), {input.view().begin(), input.view().end()});
  }
  for (const Var<T>& output : rig.outputs) {
    const T nan = std::numeric_limits<T>::quiet_NaN();
    add_slot(output.view().shape(), std::vector<T>(output.view().size(), nan));
  }
  std::vector<detail::Slot<T>*> inputs;
  for (std::size_t i = 0; i < rig.inputs.size(); ++i) inputs.push_back(&slots[i]);

  detail::Environment environment;
  environment.training = rig.graph.training();
  detail::Call<T> call;
  call.inputs = inputs.data();
  call.input_count = inputs.size();
  call.outputs = &slots[inputs.size()];
  call.output_count = rig.outputs.size();
  call.environment = &environment;
  call.draws_noise = rig.draws_noise();
  if (overwritten != any) call.outputs[0].data = slots[overwritten].data;

  struct alignas(64) Line : std::array<std::byte, 64> {};
  detail::Needs<T> needs;
  detail::run_setup(rig.module, call, needs);
  std::vector<Line> saved(needs.saved_bytes / sizeof(Line) + 1);
  std::vector<Line> scratch(needs.scratch_bytes / sizeof(Line) + 1);
  call.saved = saved.front().data();
  environment.scratch = scratch.front().data();
  detail::erased(rig.module).forward(call);

  Arrays outputs;
  for (std::size_t i = 0; i < call.output_count; ++i) {
    outputs.push_back(copy_of<T>(call.outputs[i].view()));
  }
  return outputs;
}

bool holds_a_function(const Settings& settings) {
  return std::ranges::any_of(
      settings, [](const auto& setting) { return std::holds_alternative<Opaque>(setting.second); });
}

}  // namespace

TEST_CASE("every module in the headers is registered, and every registered one has a row") {
  const nn::Registry registry;
  const std::set<std::string> declared = declared_types();
  for (const std::string& type : declared) {
    CHECK_MESSAGE(registry.contains(type) != unregistered_types.contains(type), type);
  }
  std::set<std::string> tested;
  for (const Row& row : rows()) tested.emplace(row.module.get<float>().type());
  for (const std::string& type : registry.types()) {
    CHECK_MESSAGE(declared.contains(type), type, " is in no header");
    CHECK_MESSAGE(tested.contains(type), type, " has no row");
  }
}

TEST_CASE_TEMPLATE("every registered module runs its sample", T, float, double) {
  const nn::Registry<T> registry;
  for (const std::string& type : registry.types()) {
    CAPTURE(type);
    const nn::Sample& sample = registry.sample(type);
    const Rig<T> rig(registry.make(type, sample.settings), shapes_of(sample.inputs), true);
    rig.set_inputs(draw(sample.inputs));
    const View<const T> output = rig.outputs[0].view();
    CHECK(output.size() > 0);
    CHECK(std::ranges::all_of(output, [](T value) { return std::isfinite(value); }));
  }
}

TEST_CASE_TEMPLATE("the registry makes a module again from its settings", T, float, double) {
  static const nn::Registry<T> registry;
  for_each_row([](const Row& row) {
    Rig<T> rig(row);
    const std::string type(rig.module.type());
    if (unregistered_types.contains(type)) return;
    CHECK(detail::erased(rig.module).traits().fully_described);
    const Settings settings = rig.module.settings();
    if (holds_a_function(settings)) {
      return check_error([&] { registry.make(type, settings); }, {type, "a function"});
    }
    Rig<T> again(registry.make(type, settings), shapes_of(row.inputs), row.training);
    CHECK(again.module.settings() == settings);
    again.set_weights(rig.weight_values());
    again.set_inputs(draw(row.inputs));
    check_close("output", again.output_values(), rig.output_values(), 0);
    check_close("gradient", again.gradients(), rig.gradients(), 0);
  });
}

TEST_CASE_TEMPLATE("a clone gives the same values from weights of its own", T, float, double) {
  for_each_row([](const Row& row) {
    const Rig<T> rig(row);
    const Graph<T> clone = rig.graph.clone();
    const Arrays expected = rig.output_values();
    for (const auto& [name, weight] : rig.module.weights()) weight.set(7);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      check_close("output", copy_of(clone.var(rig.outputs[i]).view()), expected[i], 0);
    }
  });
}

TEST_CASE_TEMPLATE("a module fills its outputs, in place too where it says so", T, float, double) {
  for_each_row([](const Row& row) {
    const Rig<T> rig(row);
    const Arrays expected = run_alone(rig);
    if (!rig.draws_noise()) check_close("output", expected, rig.output_values(), tolerance<T>);
    for (std::size_t i = 0; i < rig.inputs.size(); ++i) {
      if (!detail::erased(rig.module).overwrites(i)) continue;
      if (rig.inputs[i].view().size() != expected[0].values.size()) continue;
      check_close(detail::join("over input ", i, ", output"), run_alone(rig, i), expected, 0);
    }
  });
}

}  // namespace tickgraph::testing
