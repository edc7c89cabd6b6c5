#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/streaming.hpp"

namespace tickgraph::testing {

using Signal = Var<double>;

/// Some steps of a sequence, whose time is `axis`.
inline std::vector<double> steps_of(View<const double> all, std::size_t axis, std::size_t first,
                                    std::size_t count) {
  const std::size_t outer = all.shape().axes(0, axis).size();
  const std::size_t inner = all.shape().axes(axis + 1, all.shape().rank()).size();
  std::vector<double> steps;
  for (std::size_t row = 0; row < outer; ++row) {
    const double* start = all.data() + (row * all.shape()[axis] + first) * inner;
    steps.insert(steps.end(), start, start + count * inner);
  }
  return steps;
}

/// Compares a block of a stream's output, which starts at step `start`, with the whole sequence's.
inline void check_block(View<const double> block, View<const double> whole, std::size_t axis,
                        std::size_t start, std::size_t latency) {
  for (std::size_t i = 0; i < block.shape()[axis]; ++i) {
    const std::size_t step = start + i;
    if (step >= latency + whole.shape()[axis]) return;
    const std::vector<double> found = steps_of(block, axis, i, 1);
    const auto expected = step < latency ? std::vector<double>(found.size())
                                         : steps_of(whole, axis, step - latency, 1);
    CAPTURE(step);
    REQUIRE(found.size() == expected.size());
    for (std::size_t j = 0; j < found.size(); ++j)
      REQUIRE(found[j] == doctest::Approx(expected[j]).epsilon(1e-10));
  }
}

/// Streams a random signal through x to y in random blocks, lazily and compiled, and compares it
/// with the whole sequence. `shape` has the signal's length in multiples of the stream's block.
inline Stream<double> check_stream(const Signal& x, const Signal& y, Shape shape, Random& random,
                                   std::size_t axis = 1, std::size_t output_axis = 1) {
  Stream<double> s = streaming(x.graph(), {x}, {y}, {.axis = axis});
  const std::size_t length = shape[axis] *= s.block_multiple();
  // The last steps of a whole sequence may see its end, which a stream never does.
  if (x.shape()[axis] == any) shape[axis] *= 2;
  std::vector<double> values(shape.size());
  for (double& value : values) value = random.uniform(-1, 1);
  x.set(values, shape);
  s.reset(shape.rank() == 1 ? 1 : shape[axis == 0 ? 1 : 0]);
  const auto f = compile<double>(s, s.inputs, s.outputs);
  for (std::size_t first = 0, given = 0; first < length; first += shape[axis]) {
    shape[axis] =
        std::min(length - first, s.block_multiple() * random.below(random.below(4) == 0 ? 24 : 4));
    const std::vector<double> block = steps_of(x.view(), axis, first, shape[axis]);
    s.inputs[0].set(block, shape);
    check_block(s.outputs[0].view(), y.view(), output_axis, given, s.latency());
    check_block(f({block, shape}).view(0), y.view(), output_axis, given, s.latency());
    given += s.outputs[0].view().shape()[output_axis];
    s.tick();
    f.tick();
  }
  return s;
}

}  // namespace tickgraph::testing
