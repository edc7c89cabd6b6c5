#include <utility>

#include "formats/weights/entry.hpp"

namespace tickgraph::formats::weights {
namespace {

std::vector<Entry> keras_recurrent(const Layer& layer, const Variable& cell) {
  std::vector<Entry> entries{plain({}, layer.at("weight")), plain({}, cell)};
  const Variable* candidate = layer.find("recurrent_bias");
  if (candidate != nullptr || layer.find("bias") != nullptr) {
    entries.push_back(plain({}, layer.at("bias")));
  }
  if (cell.type != "GRUCell") return entries;

  // Keras has the update gate before the reset gate.
  const std::size_t units = cell.shape[0];
  for (Entry& entry : entries) {
    const std::size_t weight = entry.parts[0].weight;
    entry.parts = {{weight, units, units, 0},
                   {weight, units, 0, units},
                   {weight, units, 2 * units, 2 * units}};
  }
  if (candidate == nullptr) return entries;
  // The bias has a second row, for the recurrent product.
  Entry& bias = entries.back();
  const std::size_t weight = bias.parts[0].weight;
  bias.shape = {2, 3 * units};
  bias.parts.push_back({weight, units, units, 3 * units, true});
  bias.parts.push_back({weight, units, 0, 4 * units, true});
  bias.parts.push_back({candidate->index, units, 0, 5 * units});
  return entries;
}

/// Keras gives the heads an axis of their own.
std::vector<Entry> keras_attention(const Layer& layer) {
  const Variable& query = layer.at("query_weight");
  const auto heads = static_cast<std::size_t>(detail::read_integer(query.setting("heads")));
  const std::size_t size = query.columns() / heads;
  std::vector<Entry> entries;
  for (const std::string_view map : {"query", "key", "value", "output"}) {
    Entry weight = plain({}, layer.at(detail::join(map, "_weight")));
    const bool last = map == "output";
    weight.shape = last ? Shape{heads, size, weight.shape[1]} : Shape{weight.shape[0], heads, size};
    entries.push_back(std::move(weight));
    if (const Variable* bias = layer.find(detail::join(map, "_bias"))) {
      entries.push_back(plain({}, *bias));
      if (!last) entries.back().shape = {heads, size};
    }
  }
  return entries;
}

Entry entry_of(const Variable& variable) {
  Entry entry = plain({}, variable);
  if (variable.name != "weight") return entry;
  if (variable.type == "Linear" && detail::read_bool(variable.setting("transposed"))) {
    return transposed({}, variable);
  }
  if (variable.type != "Conv1d" && variable.type != "Conv2d") return entry;
  const std::size_t taps = variable.shape.rank() - 2;
  if (variable.shape[taps] == 1) {
    // A depthwise layer has the same values as [taps..., in, filters for each].
    Shape& depthwise = entry.other_shapes.emplace_back(variable.shape);
    depthwise[taps] = static_cast<std::size_t>(detail::read_integer(variable.setting("groups")));
    depthwise.back() /= depthwise[taps];
  }
  return entry;
}

}  // namespace

std::vector<Entry> keras_entries(const Layer& layer) {
  if (const Variable* cell = layer.cell()) return keras_recurrent(layer, *cell);
  if (layer.variables.front().type == "MultiHeadAttention") return keras_attention(layer);
  std::vector<Entry> entries;
  for (const Variable& variable : layer.variables) entries.push_back(entry_of(variable));
  return entries;
}

}  // namespace tickgraph::formats::weights
