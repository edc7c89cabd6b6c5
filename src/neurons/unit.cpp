#include "tickgraph/neurons/unit.hpp"

#include <algorithm>

#include "neurons/depth.hpp"
#include "neurons/state.hpp"

namespace tickgraph::neurons {
namespace {

using detail::NetworkAccess;

detail::UnitState& as_neuron(const Unit& unit) {
  if (unit.kind() == Kind::neuron) return NetworkAccess::unit(unit);
  throw Error(unit, ": only a neuron has parents and a bias");
}

detail::Feed& feed_of(const Unit& unit) {
  if (unit.kind() == Kind::input) return NetworkAccess::unit(unit).feed;
  throw Error(unit, ": only an input has data");
}

/// The place of `parent` among the unit's parents, if it is one.
std::optional<std::ptrdiff_t> find_parent(const Unit& unit, const Unit& parent) {
  const std::size_t index = NetworkAccess::unit(NetworkAccess::state(unit), parent).index;
  const std::vector<std::uint32_t>& parents = NetworkAccess::unit(unit).parents;
  const auto found = std::ranges::lower_bound(parents, index);
  if (found == parents.end() || *found != index) return std::nullopt;
  return found - parents.begin();
}

}  // namespace

Kind Unit::kind() const { return NetworkAccess::unit(*this).kind; }

std::size_t Unit::index() const {
  const detail::Gaps& gaps = NetworkAccess::state(*this).gaps;
  return gaps.index_of(unit_->index);
}

double Unit::value() const { return NetworkAccess::state(*this).values[unit_->index]; }

void Unit::set_value(double value) const {
  NetworkAccess::state(*this).values[unit_->index] = value;
}

double Unit::initial() const { return NetworkAccess::unit(*this).initial; }

void Unit::set_initial(double initial) const { NetworkAccess::unit(*this).initial = initial; }

nn::Activation Unit::activation() const { return NetworkAccess::unit(*this).activation; }

void Unit::set_activation(const nn::Activation& activation) const {
  NetworkAccess::unit(*this).activation = activation;
  network_->graphs = {};
}

std::size_t Unit::depth() const {
  const std::array ends{&NetworkAccess::unit(*this)};
  network_->close_gaps();
  return detail::longest_path(*network_, ends).or_throw();
}

void Unit::record(Size length) const { NetworkAccess::state(*this).record(*unit_, length); }

std::size_t Unit::recorded() const {
  const detail::History& history = NetworkAccess::unit(*this).history;
  return history.length() == 0 ? 0 : history.size() + 1;
}

double Unit::past(Size ticks) const {
  if (ticks < recorded()) return ticks == 0 ? value() : unit_->history.ago(ticks);
  if (recorded() == 0) throw Error(*this, ": it has no past until record(length) is called");
  throw Error(*this, ": its recorded past goes from 0 to ", recorded() - 1, " ticks ago, got ",
              ticks);
}

double Unit::weight(const Unit& parent) const {
  const auto position = find_parent(*this, parent);
  return position ? network_->weights_of(*unit_)[*position] : 0;
}

bool Unit::connected(const Unit& parent) const { return find_parent(*this, parent).has_value(); }

std::size_t Unit::parent_count() const {
  NetworkAccess::state(*this).drop_removed_parents(*unit_);
  return unit_->parents.size();
}

std::vector<Connection> Unit::connections() const {
  std::vector<Connection> list(parent_count());
  const std::span<const double> weights = network_->weights_of(*unit_);
  for (std::size_t i = 0; i < list.size(); ++i) {
    list[i] = {NetworkAccess::handle(network_, unit_->parents[i]), weights[i]};
  }
  return list;
}

void Unit::set_weight(const Unit& parent, double weight) const {
  const auto position = find_parent(*this, parent);
  if (position) return network_->set_weight(*unit_, *position, weight);
  connect({{parent, weight}});
}

void Unit::add_weight(const Unit& parent, double change) const {
  set_weight(parent, weight(parent) + change);
}

void Unit::connect(const std::vector<Connection>& connections) const {
  detail::UnitState& neuron = as_neuron(*this);
  network_->connect(neuron, detail::links_of(*network_, connections));
}

void Unit::connect(const std::vector<Unit>& parents, const ArrayRef<double>& weights) const {
  if (const Shape wanted{parents.size()}; weights.shape_in(wanted) != wanted) {
    throw Error(*this, ": the weights of ", parents.size(), " parents must have shape ", wanted,
                ", got ", weights.shape());
  }
  std::vector<double> numbers(parents.size());
  weights.copy_to(numbers.data(), numbers.size());
  std::vector<Connection> connections(parents.size());
  for (std::size_t i = 0; i < parents.size(); ++i) connections[i] = {parents[i], numbers[i]};
  connect(connections);
}

void Unit::disconnect(const Unit& parent) const {
  const auto position = find_parent(*this, parent);
  if (!position) return;
  network_->begin_rewiring();
  unit_->parents.erase(unit_->parents.begin() + *position);
  unit_->weights.erase(unit_->weights.begin() + *position);
}

double Unit::bias() const { return NetworkAccess::state(*this).bias_of(as_neuron(*this)); }

void Unit::set_bias(double bias) const {
  NetworkAccess::state(*this).set_bias(as_neuron(*this), bias);
}

void Unit::push(const ArrayRef<double>& values) const {
  detail::Feed& feed = feed_of(*this);
  detail::copy_list(values, network_->row);
  feed.own.insert(feed.own.end(), network_->row.begin(), network_->row.end());
}

void Unit::set_data(const ArrayRef<double>& values) const {
  detail::Feed& feed = feed_of(*this);
  detail::copy_list(values, network_->row);
  feed.own = network_->row;
  feed.table = nullptr;
  feed.cursor.position = 0;
}

std::vector<double> Unit::data() const {
  const detail::Feed& feed = feed_of(*this);
  std::vector<double> entries(feed.size());
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = feed[i];
  return entries;
}

std::size_t Unit::position() const {
  const detail::Feed& feed = feed_of(*this);
  return feed.next(feed.cursor);
}

void Unit::set_position(Size position) const {
  detail::Feed& feed = feed_of(*this);
  if (position > feed.size()) {
    throw Error(*this, ": a position must be from 0 to ", feed.size(), ", got ", position);
  }
  feed.cursor.position = position;
}

bool Unit::loop() const { return feed_of(*this).loop; }

void Unit::set_loop(bool loop) const { feed_of(*this).loop = loop; }

std::size_t Unit::cap() const { return feed_of(*this).cursor.cap; }

void Unit::set_cap(Size cap) const { feed_of(*this).cursor.cap = cap; }

std::string to_string(const Unit& unit) { return detail::unit_name(unit.kind(), unit.index()); }

}  // namespace tickgraph::neurons
