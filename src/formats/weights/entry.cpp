#include "formats/weights/entry.hpp"

#include <algorithm>
#include <utility>

namespace tickgraph::formats::weights {

const Setting& Variable::setting(std::string_view key) const {
  for (const auto& [own_key, value] : settings) {
    if (own_key == key) return value;
  }
  throw Error(type, " has no setting '", key, "'");
}

const Variable* Layer::find(std::string_view name) const {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found == variables.end() ? nullptr : &*found;
}

const Variable& Layer::at(std::string_view name) const {
  if (const Variable* variable = find(name)) return *variable;
  throw Error("converting '", prefix, variables.front().name, "' needs '", prefix, name, "' too");
}

const Variable* Layer::cell() const {
  const Variable* weight = find("recurrent_weight");
  if (weight == nullptr) return nullptr;
  const std::string& type = weight->type;
  return type == "RNNCell" || type == "LSTMCell" || type == "GRUCell" ? weight : nullptr;
}

Entry plain(std::string name, const Variable& variable) {
  return {std::move(name), variable.shape, {{variable.index, variable.columns()}}};
}

Entry transposed(std::string name, const Variable& variable) {
  Entry entry = plain(std::move(name), variable);
  const std::size_t taps = variable.shape.rank() - 2;
  entry.shape = {variable.shape[taps + 1], variable.shape[taps]};
  for (std::size_t axis = 0; axis < taps; ++axis) entry.shape.push_back(variable.shape[axis]);
  entry.transposed = true;
  return entry;
}

}  // namespace tickgraph::formats::weights
