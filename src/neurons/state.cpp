#include "neurons/state.hpp"

#include <algorithm>

#include "core/weight_state.hpp"

namespace tickgraph::detail {
namespace {

void write_entry(const Parameter<double>& parameter, std::size_t position, double value) {
  WeightState<double>& state = state_of(parameter);
  state.data[position] = value;
  state.notify(WeightEvent::written);
}

}  // namespace

std::string to_string(const UnitState& unit) {
  constexpr std::array kinds{"node ", "input ", "neuron "};
  return join(kinds[static_cast<std::size_t>(unit.kind)], unit.index);
}

UnitState& NetworkState::add(UnitState unit) {
  if (unit.is_neuron()) begin_rewiring();
  graphs = {};
  unit.index = units.size();
  UnitState& added = *units.emplace_back(std::make_shared<UnitState>(std::move(unit)));
  values.push_back(added.initial);
  if (added.kind == neurons::Kind::input) inputs.push_back(&added);
  return added;
}

void NetworkState::remove(UnitState& unit) {
  begin_rewiring();
  const std::size_t gone = std::exchange(unit.index, any);
  for (std::vector<UnitState*>* list : {&inputs, &outputs, &recording}) std::erase(*list, &unit);
  values.erase(values.begin() + static_cast<std::ptrdiff_t>(gone));
  units.erase(units.begin() + static_cast<std::ptrdiff_t>(gone));
  for (const auto& other : units) {
    if (other->index > gone) --other->index;
    auto later = std::ranges::lower_bound(other->parents, gone);
    if (later != other->parents.end() && *later == gone) {
      other->weights.erase(other->weights.begin() + (later - other->parents.begin()));
      later = other->parents.erase(later);
    }
    for (; later != other->parents.end(); ++later) --*later;
  }
}

std::span<const double> NetworkState::weights_of(const UnitState& unit) const {
  if (!parameters) return unit.weights;
  return {parameters->weight.view().data() + unit.first_weight, unit.parents.size()};
}

double NetworkState::bias_of(const UnitState& unit) const {
  return parameters && unit.is_neuron() ? parameters->bias.view()[unit.bias_position] : unit.bias;
}

void NetworkState::set_weight(UnitState& unit, std::size_t position, double weight) {
  unit.weights[position] = weight;
  if (parameters) write_entry(parameters->weight, unit.first_weight + position, weight);
}

void NetworkState::set_bias(UnitState& unit, double bias) {
  unit.bias = bias;
  if (parameters) write_entry(parameters->bias, unit.bias_position, bias);
}

void NetworkState::connect(UnitState& unit, std::vector<Link> links) {
  std::vector<std::uint32_t>& parents = unit.parents;
  const auto is_new = [&](const Link& link) {
    return !std::ranges::binary_search(parents, link.first);
  };
  if (std::ranges::any_of(links, is_new)) begin_rewiring();
  // In rising order, a new neuron's parents are each added at the end.
  std::ranges::stable_sort(links, {}, &Link::first);
  for (const auto& [parent, weight] : links) {
    const auto position = std::ranges::lower_bound(parents, parent) - parents.begin();
    if (position == std::ssize(parents) || parents[position] != parent) {
      parents.insert(parents.begin() + position, parent);
      unit.weights.insert(unit.weights.begin() + position, 0);
    }
    set_weight(unit, position, weight);
  }
}

void NetworkState::make_parameters() {
  if (parameters) return;
  std::vector<double> weights;
  std::vector<double> biases;
  for (const auto& unit : units) {
    if (!unit->is_neuron()) continue;
    unit->first_weight = weights.size();
    unit->bias_position = biases.size();
    weights.insert(weights.end(), unit->weights.begin(), unit->weights.end());
    biases.push_back(unit->bias);
  }
  if (biases.empty()) return;
  const Parameters made;
  made.weight.set(weights);
  made.bias.set(biases);
  if (weight_frozen) made.weight.freeze();
  if (bias_frozen) made.bias.freeze();
  parameters = made;
}

void NetworkState::begin_rewiring() {
  if (parameters) {
    if (state_of(parameters->weight).flat_handles + state_of(parameters->bias).flat_handles > 0) {
      throw Error(
          "a network cannot be rewired while a flat vector holds its parameters; drop its handles "
          "and optimizers first");
    }
    for (const auto& unit : units) {
      std::ranges::copy(weights_of(*unit), unit->weights.begin());
      unit->bias = bias_of(*unit);
    }
    weight_frozen = parameters->weight.frozen();
    bias_frozen = parameters->bias.frozen();
    parameters.reset();
  }
  graphs = {};
}

void NetworkState::record(UnitState& unit, std::size_t length) {
  const bool before = unit.history.length() != 0;
  unit.history.set_length(length);
  if (!before && length != 0) recording.push_back(&unit);
  if (before && length == 0) std::erase(recording, &unit);
}

void NetworkState::look_ahead(std::size_t ticks, std::vector<double>& rows) const {
  rows.resize(Shape{ticks, inputs.size()}.size());
  for (std::size_t column = 0; column < inputs.size(); ++column) {
    const Feed& feed = inputs[column]->feed;
    Feed::Cursor cursor = feed.cursor;
    for (std::size_t tick = 0; tick < ticks; ++tick) {
      rows[tick * inputs.size() + column] = feed.read(cursor);
    }
  }
}

void NetworkState::advance(const double* next) {
  for (UnitState* unit : recording) unit->history.push(values[unit->index]);
  for (UnitState* input : inputs) input->feed.read(input->feed.cursor);
  std::copy_n(next, values.size(), values.begin());
}

UnitState& NetworkAccess::unit(const neurons::Unit& unit) {
  if (!unit) throw Error("the Unit is empty: it belongs to no network");
  if (unit.unit_->index == any) throw Error("the unit has been removed from its network");
  return *unit.unit_;
}

UnitState& NetworkAccess::unit(const NetworkState& network, const neurons::Unit& unit) {
  if (&state(unit) != &network) throw Error(*unit.unit_, " belongs to another network");
  return *unit.unit_;
}

NetworkState& NetworkAccess::state(const neurons::Unit& unit) {
  NetworkAccess::unit(unit);
  return *unit.network_;
}

neurons::Unit NetworkAccess::handle(const std::shared_ptr<NetworkState>& network,
                                    std::size_t index) {
  neurons::Unit unit;
  unit.network_ = network;
  unit.unit_ = network->units[index];
  return unit;
}

std::vector<Link> links_of(const NetworkState& network,
                           const std::vector<neurons::Connection>& connections) {
  std::vector<Link> links;
  links.reserve(connections.size());
  for (const auto& [parent, weight] : connections) {
    links.emplace_back(NetworkAccess::unit(network, parent).index, weight);
  }
  return links;
}

Feed::Table table_of(std::string_view what, const ArrayRef<double>& values, std::size_t columns) {
  Shape shape = values.shape();
  if (shape.rank() < 2) {
    const std::size_t width = columns == any ? 1 : columns;
    if (width != 0 && shape.size() % width == 0) shape = {shape.size() / width, width};
  }
  Feed::Table table;
  if (shape.rank() >= 2) table = {shape[0], shape.axes(1, shape.rank()).size(), {}};
  if (!matches(table.columns, columns) || (shape.rank() < 2 && shape.size() != 0)) {
    throw Error(what, " must have shape ", Shape{any, columns}, ", got ", values.shape());
  }
  table.values.resize(shape.size());
  values.copy_to(table.values.data(), table.values.size());
  return table;
}

void copy_list(const ArrayRef<double>& values, std::vector<double>& list) {
  const Shape& shape = values.shape();
  if (shape.rank() > 1 && shape[0] != shape.size()) {
    throw Error("an input's data must be a number, a list or one column, got shape ", shape);
  }
  list.resize(shape.size());
  values.copy_to(list.data(), list.size());
}

}  // namespace tickgraph::detail
