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

std::string unit_name(neurons::Kind kind, std::size_t index) {
  constexpr std::array kinds{"node ", "input ", "neuron "};
  return join(kinds[static_cast<std::size_t>(kind)], index);
}

std::string to_string(const UnitState& unit) { return unit_name(unit.kind, unit.index); }

UnitState& NetworkState::add(UnitState unit) {
  add(std::array{std::make_shared<UnitState>(std::move(unit))});
  return *units.back();
}

void NetworkState::add(std::span<const std::shared_ptr<UnitState>> added) {
  make_room(units, added.size());
  make_room(values, added.size());
  make_room(inputs, added.size());
  if (std::ranges::any_of(added, &UnitState::is_neuron)) begin_rewiring();
  graphs = {};
  for (const auto& unit : added) {
    unit->index = units.size();
    units.push_back(unit);
    values.push_back(unit->initial);
    if (unit->kind == neurons::Kind::input) inputs.push_back(unit.get());
  }
}

void NetworkState::remove(UnitState& unit) {
  begin_rewiring();
  gaps.add(unit.index, units.size());
  unit.removed = true;
  if (2 * gaps.count() > units.size()) close_gaps();
}

void NetworkState::drop_removed_parents(UnitState& unit) const {
  if (std::exchange(unit.gaps_known, gaps.count()) == gaps.count()) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < unit.parents.size(); ++i) {
    if (units[unit.parents[i]]->removed) continue;
    unit.parents[kept] = unit.parents[i];
    unit.weights[kept++] = unit.weights[i];
  }
  unit.parents.resize(kept);
  unit.weights.resize(kept);
}

void NetworkState::close_gaps() {
  if (gaps.count() == 0) return;
  std::size_t kept = 0;
  for (const auto& unit : units) {
    if (unit->removed) continue;
    values[kept] = values[unit->index];
    unit->index = kept++;
  }
  values.resize(kept);
  for (const auto& unit : units) {
    drop_removed_parents(*unit);
    for (std::uint32_t& parent : unit->parents) parent = units[parent]->index;
    unit->gaps_known = 0;
  }
  const auto is_removed = [](const auto& unit) { return unit->removed; };
  for (std::vector<UnitState*>* list : {&inputs, &outputs, &recording})
    std::erase_if(*list, is_removed);
  std::erase_if(units, is_removed);
  gaps = {};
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
  if (const std::size_t count = std::ranges::count_if(links, is_new); count != 0) {
    make_room(parents, count);
    make_room(unit.weights, count);
    begin_rewiring();
  }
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
  make_room(recording, 1);
  unit.history.set_length(length);
  if (length != 0 && !std::exchange(unit.listed_as_recording, true)) recording.push_back(&unit);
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

void NetworkState::reserve_histories(std::size_t ticks) const {
  for (UnitState* unit : recording) unit->history.reserve(ticks);
}

void NetworkState::advance(const double* next) {
  for (UnitState* unit : recording) unit->history.push(values[unit->index]);
  for (UnitState* input : inputs) input->feed.read(input->feed.cursor);
  std::copy_n(next, values.size(), values.begin());
}

UnitState& NetworkAccess::unit(const neurons::Unit& unit) {
  if (!unit) throw Error("the Unit is empty: it belongs to no network");
  if (unit.unit_->removed) throw Error("the unit has been removed from its network");
  return *unit.unit_;
}

UnitState& NetworkAccess::unit(const NetworkState& network, const neurons::Unit& unit) {
  if (&state(unit) != &network) throw Error(unit, " belongs to another network");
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
