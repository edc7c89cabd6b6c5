#include "tickgraph/neurons/network.hpp"

#include <cmath>

#include "neurons/depth.hpp"
#include "neurons/lowering.hpp"

namespace tickgraph::neurons {
namespace {

using detail::NetworkAccess;
using detail::UnitState;

UnitState new_input(const InputOptions& options) {
  UnitState input{
      .kind = Kind::input, .activation = options.activation, .initial = options.initial};
  input.feed.loop = options.loop;
  input.feed.cursor.cap = options.cap;
  return input;
}

template <class Pointers>
std::vector<Unit> handles_of(const std::shared_ptr<detail::NetworkState>& network,
                             const Pointers& units) {
  network->close_gaps();
  std::vector<Unit> handles;
  handles.reserve(units.size());
  for (const auto& unit : units) handles.push_back(NetworkAccess::handle(network, unit->index));
  return handles;
}

std::vector<UnitState*> states_of(const detail::NetworkState& network,
                                  const std::vector<Unit>& units) {
  std::vector<UnitState*> states;
  states.reserve(units.size());
  for (const Unit& unit : units) {
    states.push_back(&NetworkAccess::unit(network, unit));
  }
  return states;
}

}  // namespace

Network::Network() : state_(std::make_shared<detail::NetworkState>()) {}

Unit Network::add_node(const NodeOptions& options) const {
  state_->add({.activation = options.activation, .initial = options.initial});
  return unit(size() - 1);
}

Unit Network::add_input(const ArrayRef<double>& data, const InputOptions& options) const {
  UnitState input = new_input(options);
  detail::copy_list(data, input.feed.own);
  state_->add(std::move(input));
  return unit(size() - 1);
}

std::vector<Unit> Network::add_inputs(const ArrayRef<double>& data,
                                      const InputOptions& options) const {
  UnitState input = new_input(options);
  detail::Feed& feed = input.feed;
  feed.table = std::make_shared<detail::Feed::Table>(detail::table_of("the data", data));
  std::vector<std::shared_ptr<UnitState>> inputs;
  for (; feed.column < feed.table->columns; ++feed.column) {
    inputs.push_back(std::make_shared<UnitState>(input));
  }
  std::vector<Unit> added(inputs.size());
  state_->add(inputs);
  for (std::size_t i = 0; i < added.size(); ++i)
    added[i] = NetworkAccess::handle(state_, inputs[i]->index);
  return added;
}

Unit Network::add_neuron(const NeuronOptions& options) const { return add_connected({}, options); }

Unit Network::add_connected(const std::vector<Connection>& connections,
                            const NeuronOptions& options) const {
  std::vector<detail::Link> links = detail::links_of(*state_, connections);
  UnitState neuron{.kind = Kind::neuron,
                   .activation = options.activation,
                   .initial = options.initial,
                   .bias = options.bias};
  // With this room, connecting cannot fail once the neuron is there.
  neuron.parents.reserve(links.size());
  neuron.weights.reserve(links.size());
  state_->connect(state_->add(std::move(neuron)), std::move(links));
  return unit(size() - 1);
}

void Network::remove(const Unit& unit) const { state_->remove(NetworkAccess::unit(*state_, unit)); }

std::vector<Unit> Network::units() const { return handles_of(state_, state_->units); }

std::vector<Unit> Network::inputs() const { return handles_of(state_, state_->inputs); }

Unit Network::unit(Size index) const {
  if (index < size()) return NetworkAccess::handle(state_, state_->gaps.place_of(index));
  throw Error("a unit's index must be below ", size(), ", got ", index);
}

std::size_t Network::size() const { return state_->units.size() - state_->gaps.count(); }

std::size_t Network::connection_count() const {
  std::size_t count = 0;
  for (const auto& unit : NetworkAccess::state(*this).units) count += unit->parents.size();
  return count;
}

std::vector<Unit> Network::outputs() const { return handles_of(state_, state_->outputs); }

void Network::add_output(const Unit& unit) const {
  state_->outputs.push_back(&NetworkAccess::unit(*state_, unit));
}

void Network::set_outputs(const std::vector<Unit>& units) const {
  state_->outputs = states_of(*state_, units);
}

void Network::set_data(const ArrayRef<double>& data) const {
  state_->close_gaps();
  const auto table = std::make_shared<const detail::Feed::Table>(
      detail::table_of("the data, with a column for each input,", data, state_->inputs.size()));
  for (std::size_t column = 0; column < table->columns; ++column) {
    detail::Feed& feed = state_->inputs[column]->feed;
    feed.table = table;
    feed.column = column;
    feed.own.clear();
    feed.cursor.position = 0;
  }
}

void Network::push(const ArrayRef<double>& rows) const {
  state_->close_gaps();
  const detail::Feed::Table table =
      detail::table_of("the rows, with a column for each input,", rows, state_->inputs.size());
  for (UnitState* input : state_->inputs) detail::make_room(input->feed.own, table.rows);
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    state_->inputs[i % table.columns]->feed.own.push_back(table.values[i]);
  }
}

void Network::tick() const {
  detail::NetworkState& state = *state_;
  const detail::Lowered& lowered = detail::ticking(state);
  state.reserve_histories(1);
  state.look_ahead(1, state.row);
  lowered.inputs.set(state.row, {1, state.row.size()});
  // The network has the values, since edits and training change them without this graph.
  lowered.values.set(state.values, {1, state.values.size()});
  lowered.values.graph().tick();
  state.advance(lowered.values.view().data());
}

std::vector<double> Network::run_values(Size ticks, const std::vector<Unit>& units) const {
  const std::vector<UnitState*> watched = states_of(*state_, units);
  std::vector<double> values;
  if (ticks >= values.max_size() / (watched.size() + 1)) {
    throw Error("run: the number of ticks must be one whose results fit in memory, got ", ticks);
  }
  values.reserve(ticks * watched.size());
  for (std::size_t done = 0; done < ticks; ++done) {
    tick();
    for (const UnitState* unit : watched) values.push_back(state_->values[unit->index]);
  }
  return values;
}

void Network::reset() const {
  for (const auto& unit : state_->units) {
    state_->values[unit->index] = unit->initial;
    unit->feed.cursor.position = 0;
    unit->history.clear();
  }
}

std::size_t Network::depth() const {
  state_->close_gaps();
  return detail::longest_path(*state_, state_->outputs).or_throw();
}

std::vector<Parameter<double>> Network::parameters() const {
  return detail::ticking(*state_).next.graph().parameters();
}

Flat<double> Network::flatten() const { return detail::ticking(*state_).next.graph().flatten(); }

nn::Subgraph<double> Network::module(const nn::SubgraphOptions& options) const {
  const detail::Lowered lowered = detail::lower(*state_);
  return {lowered.inputs, lowered.outputs, options};
}

Network Network::clone() const {
  const detail::NetworkState& source = NetworkAccess::state(*this);
  const Network copy;
  detail::NetworkState& state = *copy.state_;
  for (const auto& unit : source.units) {
    UnitState& twin = state.add(*unit);
    const std::span<const double> weights = source.weights_of(*unit);
    twin.weights.assign(weights.begin(), weights.end());
    twin.bias = source.bias_of(*unit);
    if (twin.listed_as_recording) state.recording.push_back(&twin);
  }
  for (const UnitState* output : source.outputs) {
    state.outputs.push_back(state.units[output->index].get());
  }
  state.values = source.values;
  state.weight_frozen =
      source.parameters ? source.parameters->weight.frozen() : source.weight_frozen;
  state.bias_frozen = source.parameters ? source.parameters->bias.frozen() : source.bias_frozen;
  return copy;
}

Network layered(const std::vector<Size>& widths, const ArrayRef<double>& data,
                const LayeredOptions& options) {
  const Network network;
  std::vector<Unit> below = network.add_inputs(data, {.loop = options.loop, .cap = options.cap});
  if (below.empty() || widths.empty()) {
    throw Error("layered: it needs at least one column of data and one width, got ", below.size(),
                " and ", widths.size());
  }
  Random random(options.seed);
  for (const Size width : widths) {
    if (width == 0 || width == any) throw Error("layered: a width must be at least 1, got ", width);
    const double deviation = 1 / std::sqrt(static_cast<double>(below.size()));
    std::vector<double> weights(below.size());
    std::vector<Unit> layer(width);
    for (Unit& neuron : layer) {
      neuron = network.add_neuron({.bias = random.normal()});
      for (double& weight : weights) weight = deviation * random.normal();
      neuron.connect(below, weights);
    }
    below = std::move(layer);
  }
  network.set_outputs(below);
  return network;
}

}  // namespace tickgraph::neurons
