#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "tickgraph/core/array_ref.hpp"
#include "tickgraph/modules/activation.hpp"

namespace tickgraph::detail {
struct NetworkAccess;
struct NetworkState;
struct UnitState;
}  // namespace tickgraph::detail

namespace tickgraph::neurons {

/// What a unit's value becomes at a tick.
enum class Kind : std::uint8_t {
  node,    ///< activation(its own value)
  input,   ///< activation(the next entry of its data)
  neuron,  ///< activation(bias + the sum of weight * parent)
};

struct Connection;

/// A shared handle to one unit of a `Network`, which it keeps alive.
///
/// Anything may be changed between ticks, and all other state stays as it is. A call throws, and
/// changes nothing, if it does not suit the unit's kind, if it mixes two networks, or if a unit has
/// been removed.
class Unit {
 public:
  /// Belongs to no network. It tests false, and any other use but assignment throws.
  Unit() = default;
  explicit operator bool() const { return unit_ != nullptr; }

  Kind kind() const;

  /// Its place in `Network::units()`.
  std::size_t index() const;

  double value() const;
  void set_value(double value) const;

  /// The value that `Network::reset` gives it.
  double initial() const;
  void set_initial(double initial) const;

  nn::Activation activation() const;
  void set_activation(const nn::Activation& activation) const;

  /// The longest path to it, in connections. Throws an error that names a loop on the way.
  std::size_t depth() const;

  // History.

  /// Keeps its last `length` values from now on, the present one included. 0 switches that off.
  void record(Size length) const;

  /// How many values `past` can give now. That grows with each tick, up to the length.
  std::size_t recorded() const;

  /// Its value so many ticks ago: `past(0)` is the present. Throws from `recorded()` on.
  double past(Size ticks) const;

  // Connections. Any unit can be asked about them, but only a neuron has any.

  /// Zero if `parent` is not connected.
  double weight(const Unit& parent) const;
  bool connected(const Unit& parent) const;
  std::size_t parent_count() const;

  /// In the order of the parents' indices.
  std::vector<Connection> connections() const;

  /// Each connects the parent if it is not yet. A weight of zero is still a connection.
  void set_weight(const Unit& parent, double weight) const;
  void add_weight(const Unit& parent, double change) const;

  /// Sets many weights at once. Of a repeated parent the last counts.
  void connect(const std::vector<Connection>& connections) const;

  /// The same from a list with a weight for each parent, or from one number for all.
  void connect(const std::vector<Unit>& parents, const ArrayRef<double>& weights) const;

  /// Does nothing if `parent` is not connected.
  void disconnect(const Unit& parent) const;

  // Of a neuron.

  double bias() const;
  void set_bias(double bias) const;

  // Of an input.

  /// Appends a number or a list to its data. All are kept, also once they have been read.
  void push(const ArrayRef<double>& values) const;

  /// Replaces its data with a number or a list, and starts at the first entry.
  void set_data(const ArrayRef<double>& values) const;
  std::vector<double> data() const;

  /// The entry that it reads next. At the end of its data that is their length, or 0 if it loops.
  std::size_t position() const;
  void set_position(Size position) const;

  bool loop() const;
  void set_loop(bool loop) const;

  /// How many more entries it may read, or `any`. At 0 it reads zeros and keeps its position.
  std::size_t cap() const;
  void set_cap(Size cap) const;

  /// Whether both are handles to one unit.
  friend bool operator==(const Unit&, const Unit&) = default;

 private:
  friend struct detail::NetworkAccess;

  std::shared_ptr<detail::NetworkState> network_;
  std::shared_ptr<detail::UnitState> unit_;
};

struct Connection {
  Unit parent;
  double weight = 0;
};

/// Its kind and index, such as "neuron 3".
std::string to_string(const Unit& unit);

/// One line with its value and its settings, or its connections.
std::ostream& operator<<(std::ostream& out, const Unit& unit);

}  // namespace tickgraph::neurons
