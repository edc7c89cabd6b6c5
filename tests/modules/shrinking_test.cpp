// No module needs more memory when its inputs shrink. A row's own inputs are tiny, so these checks
// find the sizes that its module lets vary, and try them from far above the kernels' thresholds.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "core/invoke.hpp"
#include "kernels/support.hpp"
#include "modules/table/rig.hpp"
#include "support/allocations.hpp"
#include "tickgraph/modules/conv.hpp"

namespace tickgraph::testing {
namespace {

/// Axes of the inputs that must have one size, each as an input's number and its axis.
using Dimension = std::vector<std::pair<std::size_t, std::size_t>>;

Inputs resized(Inputs inputs, const Dimension& dimension, std::size_t size) {
  for (const auto& [input, axis] : dimension) inputs[input].shape[axis] = size;
  return inputs;
}

bool succeeds(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// A row whose inputs have `any` wherever its module takes more than one size.
class OpenRow {
 public:
  explicit OpenRow(Row source) : row(std::move(source)) {
    // First each axis with its like in the other inputs, then all that are left of one size.
    for (const bool by_axis : {true, false}) {
      for (const nn::SampleInput& input : as_drawn_) {
        for (std::size_t axis = 0; axis < input.shape.rank(); ++axis) {
          try_to_open(input.shape[axis], by_axis ? axis : any);
        }
      }
    }
  }

  /// Calls `visit(inputs)` at sizes whose product is about `volume`, and then at ever smaller ones.
  void shrink(double volume, unsigned seed, const std::function<void(const Inputs&)>& visit) const {
    std::minstd_rand random(seed);
    const double side = std::pow(volume, 1 / std::max<double>(1, dimensions_.size()));
    std::vector<std::size_t> sizes(dimensions_.size(), static_cast<std::size_t>(side));
    for (;;) {
      Inputs inputs = row.inputs;
      for (std::size_t i = 0; i < sizes.size(); ++i)
        inputs = resized(inputs, dimensions_[i], sizes[i]);
      visit(inputs);
      if (std::ranges::all_of(sizes, [](std::size_t size) { return size == 1; })) return;
      std::size_t chosen = random() % sizes.size();
      while (sizes[chosen] == 1) chosen = (chosen + 1) % sizes.size();
      sizes[chosen] -= 1 + random() % (sizes[chosen] * 2 / 3);
    }
  }

  Row row;

 private:
  void try_to_open(std::size_t size, std::size_t only_axis) {
    Dimension dimension;
    for (std::size_t input = 0; input < row.inputs.size(); ++input) {
      for (std::size_t axis = 0; axis < row.inputs[input].shape.rank(); ++axis) {
        const std::pair place(input, axis);
        const auto has_it = [&](const Dimension& d) { return std::ranges::count(d, place) > 0; };
        if (row.inputs[input].shape[axis] == size && matches(only_axis, axis) &&
            std::ranges::none_of(dimensions_, has_it)) {
          dimension.push_back(place);
        }
      }
    }
    if (dimension.empty()) return;
    const Inputs open = resized(row.inputs, dimension, any);
    const auto run_larger = [&] {
      const Rig<float> rig(row.module.get<float>(), shapes_of(row.inputs), row.training);
      const Rig<float> larger(rig.module, shapes_of(open), row.training);
      larger.set_inputs(draw(resized(as_drawn_, dimension, size == any ? 7 : 2 * size)));
      larger.graph.update();
    };
    if (!succeeds(run_larger)) return;
    row.inputs = open;
    dimensions_.push_back(dimension);
  }

  Inputs as_drawn_ = row.inputs;
  std::vector<Dimension> dimensions_;
};

/// The row with 32 times the channels, if it has filters: kernels choose their method by those.
Row widened(Row row) {
  const Settings settings = row.module.get<float>().settings();
  const auto filters = std::ranges::find(settings, "filters", &Settings::value_type::first);
  if (filters == settings.end()) return row;
  const Settings wider{{"filters", 32 * std::get<std::int64_t>(filters->second)}};
  row.module = Maker([make = row.module, wider]<class T>(T) { return make.get<T>().with(wider); });
  row.inputs[0].shape.back() *= 32;
  return row;
}

/// The bytes of scratch, saved values and outputs that a setup asks for.
template <class T>
std::vector<std::size_t> bytes_asked(const Rig<T>& rig, const Inputs& inputs) {
  std::vector<detail::Slot<T>> slots(inputs.size());
  std::vector<detail::Slot<T>*> pointers;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    slots[i].shape = inputs[i].shape;
    slots[i].size = inputs[i].shape.size();
    pointers.push_back(&slots[i]);
  }
  detail::Environment environment;
  environment.training = rig.graph.training();
  detail::Call<T> call;
  call.inputs = pointers.data();
  call.input_count = pointers.size();
  call.environment = &environment;
  detail::Needs<T> needs;
  detail::run_setup(rig.module, call, needs);
  std::vector<std::size_t> bytes{needs.scratch_bytes, needs.saved_bytes};
  for (const Shape& shape : needs.outputs) bytes.push_back(shape.size() * sizeof(T));
  return bytes;
}

/// How often setting the inputs, forward and backward allocate. It throws if the module refuses.
template <class T>
std::size_t allocations_at(Rig<T>& rig, const Inputs& inputs) {
  std::vector<std::vector<T>> values;
  Random random(1);
  for (const nn::SampleInput& input : inputs) {
    values.emplace_back(input.shape.size(), static_cast<T>(input.draw(random)));
  }
  const Var<T> loss = rig.loss();
  return allocations_in([&] {
    for (std::size_t i = 0; i < inputs.size(); ++i) rig.inputs[i].set(values[i], inputs[i].shape);
    rig.graph.backward(loss);
  });
}

}  // namespace

TEST_CASE_TEMPLATE("a module asks for no more memory when an axis shrinks", T, float, double) {
  for_each_row([](const Row& row) {
    std::vector<OpenRow> variants{OpenRow(row)};
    if (const Row wide = widened(row); shapes_of(wide.inputs) != shapes_of(row.inputs)) {
      variants.emplace_back(wide);
    }
    for (const OpenRow& open : variants) {
      const Rig<T> rig(open.row.module.get<T>(), shapes_of(open.row.inputs), row.training);
      for (unsigned walk = 1; walk <= 8; ++walk) {
        const Threads threads(1 + walk % 2);
        std::vector<std::size_t> before;
        open.shrink(1e6, walk, [&](const Inputs& inputs) {
          std::vector<std::size_t> bytes;
          if (!succeeds([&] { bytes = bytes_asked(rig, inputs); })) return;
          for (std::size_t i = 0; i < before.size(); ++i) {
            CHECK_MESSAGE(bytes[i] <= before[i], "array ", i, " at ", inputs[0].shape);
          }
          before = bytes;
        });
        CHECK(!before.empty());
      }
    }
  });
}

TEST_CASE("a module allocates nothing when an axis shrinks") {
  for_each_row([](const Row& row) {
    const OpenRow open(row);
    for (const int count : {1, 2}) {
      const Threads threads(count);
      Rig<float> rig(open.row.module.get<float>(), shapes_of(open.row.inputs), row.training);
      std::size_t runs = 0;
      open.shrink(1800, count, [&](const Inputs& inputs) {
        std::size_t made = 0;
        if (!succeeds([&] { made = allocations_at(rig, inputs); })) return;
        if (runs++ > 0) CHECK_MESSAGE(made == 0, "at ", inputs[0].shape);
      });
      CHECK(runs > 0);
    }
  });
}

TEST_CASE("a convolution allocates nothing when its images shrink from 32 to 28") {
  Rig<float> rig(nn::Conv2d(64, 3), {{any, any, any, 16}}, false);
  allocations_at(rig, {reals({1, 32, 32, 16})});
  CHECK(allocations_at(rig, {reals({1, 28, 28, 16})}) == 0);
}

}  // namespace tickgraph::testing
