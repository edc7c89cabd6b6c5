#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/weights/entry.hpp"
#include "tickgraph/formats/weights.hpp"

namespace tickgraph::formats::weights {

/// The arrays that a file with these options has for the weights, in order and under their names.
template <class T>
std::vector<Entry> plan(const std::vector<NamedWeight<T>>& weights,
                        const SaveWeightsOptions& options);

inline bool goes_by_order(const SaveWeightsOptions& options) {
  return options.by_order || options.layout == WeightLayout::keras;
}

/// "arr_0", "arr_1" and so on.
inline std::string ordinal_name(std::size_t position) { return detail::join("arr_", position); }

/// Calls `visit(index in the weight, index in the entry)` for each number of the part.
template <class Visit>
void for_each_number(const Entry& entry, const Part& part, const Shape& weight,
                     const Visit& visit) {
  if (weight.size() == 0) return;
  const std::size_t columns = weight.rank() == 0 ? 1 : weight.back();
  const std::size_t rows = weight.size() / columns;
  const std::size_t in = entry.transposed ? weight[weight.rank() - 2] : 1;
  const std::size_t width = entry.shape.size() / rows;
  const std::size_t stride = entry.transposed ? rows : 1;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t start = entry.transposed ? row % in * (rows / in) + row / in : row * width;
    for (std::size_t i = 0; i < part.count; ++i) {
      visit(row * columns + part.first + i, start + (part.first_in_file + i) * stride);
    }
  }
}

}  // namespace tickgraph::formats::weights
