#include <doctest/doctest.h>

#include <algorithm>

#include "core/invoke.hpp"
#include "modules/table/rig.hpp"

namespace tickgraph::testing {
namespace {

/// The rows of the arrays of this rank, followed by the same rows in reverse.
Arrays mirrored(Arrays arrays, std::size_t rank = any) {
  for (Array& array : arrays) {
    if (!matches(rank, array.shape.rank())) continue;
    const std::vector<double> values = array.values;
    const std::size_t width = values.size() / array.shape[0];
    for (std::size_t row = array.shape[0]; row-- > 0;) {
      const double* start = values.data() + row * width;
      array.values.insert(array.values.end(), start, start + width);
    }
    array.shape[0] *= 2;
  }
  return arrays;
}

}  // namespace

TEST_CASE("a module that says it is row-wise gives each row the same wherever it stands") {
  for_each_row([](const Row& row) {
    const Rig<double> rig(row);
    const Arrays inputs = draw(row.inputs);
    const Shape widest =
        std::ranges::max(shapes_of(inputs), {}, [](const Shape& shape) { return shape.rank(); });
    const auto has_rows = [&](const Array& input) {
      return input.shape.rank() < widest.rank() || input.shape[0] == widest[0];
    };
    if (!detail::erased(rig.module).row_wise(widest.rank())) return;
    if (!std::ranges::all_of(inputs, has_rows)) return;

    const Arrays doubled = mirrored(inputs, widest.rank());
    const Rig<double> longer(rig.module, shapes_of(doubled), row.training);
    longer.set_inputs(doubled);
    check_close("output", longer.output_values(), mirrored(rig.output_values()), tolerance<double>);
  });
}

}  // namespace tickgraph::testing
