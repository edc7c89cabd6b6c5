#pragma once

// What the handles to a network and its units share.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "neurons/feed.hpp"
#include "neurons/gaps.hpp"
#include "neurons/history.hpp"
#include "tickgraph/neurons/network.hpp"

namespace tickgraph::detail {

/// A parent's index, and its weight.
using Link = std::pair<std::uint32_t, double>;

struct UnitState {
  neurons::Kind kind = neurons::Kind::node;
  nn::Activation activation = {};
  double initial = 0;
  std::size_t index = any;  ///< Its place in the list of units, which counts the gaps too.
  bool removed = false;
  bool listed_as_recording = false;
  History history = {};
  Feed feed = {};

  std::vector<std::uint32_t> parents = {};  ///< In rising order.
  std::size_t gaps_known = 0;  ///< How many gaps there were when no parent was a removed one.

  /// The weights, then the bias. Out of date while the network has parameters, which hold them.
  std::vector<double> weights = {};
  double bias = 0;
  std::size_t first_weight = 0;
  std::size_t bias_position = 0;

  bool is_neuron() const { return kind == neurons::Kind::neuron; }
};

/// "neuron 3", in a network without gaps.
std::string to_string(const UnitState& unit);
std::string unit_name(neurons::Kind kind, std::size_t index);

/// A network as a graph of its own.
struct Lowered {
  Var<double> inputs;   ///< [any, inputs]: what they read.
  Var<double> values;   ///< [any, units]: the delay.
  Var<double> next;     ///< What feeds it.
  Var<double> outputs;  ///< [any, outputs]: out of `next`.
};

/// A removed unit stays in every list, as a gap, until something needs the whole network. So many
/// removals cost one pass over it.
struct NetworkState {
  /// Each takes the next index, and its initial value. If it throws, it adds none.
  UnitState& add(UnitState unit);
  void add(std::span<const std::shared_ptr<UnitState>> added);
  void remove(UnitState& unit);

  // These allocate nothing.
  void drop_removed_parents(UnitState& unit) const;
  void close_gaps();

  // The numbers, wherever they are.
  std::span<const double> weights_of(const UnitState& unit) const;
  double bias_of(const UnitState& unit) const;
  void set_weight(UnitState& unit, std::size_t position, double weight);
  void set_bias(UnitState& unit, double bias);

  /// Sets these weights, and rewires if a parent is new. Of a repeated one the last counts.
  void connect(UnitState& unit, std::vector<Link> links);

  /// Moves the numbers into parameters, unless they are there or there are no neurons.
  void make_parameters();

  /// Moves them back to the units. Throws while a flat vector holds them.
  void begin_rewiring();

  void record(UnitState& unit, std::size_t length);

  /// What the inputs would read at the next ticks, as [ticks, inputs].
  void look_ahead(std::size_t ticks, std::vector<double>& rows) const;

  /// Lets so many calls of `advance` pass without allocating.
  void reserve_histories(std::size_t ticks) const;

  /// Completes a tick whose results these are.
  void advance(const double* next);

  std::vector<std::shared_ptr<UnitState>> units;
  std::vector<double> values;
  std::vector<UnitState*> inputs;
  std::vector<UnitState*> outputs;
  std::vector<UnitState*> recording;  ///< Those that have ever had a history.
  Gaps gaps;

  struct Parameters {
    Parameter<double> weight;
    Parameter<double> bias;
  };
  std::optional<Parameters> parameters;
  bool weight_frozen = false;  ///< These two outlast a rewiring.
  bool bias_frozen = false;

  /// Made when they are needed, and dropped by a change that they would not follow.
  struct Graphs {
    Lowered ticking;
    Var<double> sequences;     ///< [any, any, inputs]
    Var<double> starts;        ///< [any, units]
    Var<double> trajectories;  ///< [any, any, units]: a Scan of those two.
  } graphs;
  std::vector<double> row;  ///< Room for what one tick reads.
};

/// The way behind the handles. Each throws for a handle that is empty, removed or foreign.
struct NetworkAccess {
  /// Without gaps.
  static NetworkState& state(const neurons::Network& network) {
    network.state_->close_gaps();
    return *network.state_;
  }
  static NetworkState& state(const neurons::Unit& unit);
  static UnitState& unit(const neurons::Unit& unit);
  static UnitState& unit(const NetworkState& network, const neurons::Unit& unit);

  static neurons::Unit handle(const std::shared_ptr<NetworkState>& network, std::size_t index);
};

std::vector<Link> links_of(const NetworkState& network,
                           const std::vector<neurons::Connection>& connections);

/// A copy of [rows, columns...] as a table. With `columns`, it must have that many, and a list is
/// read as rows. `what` starts an error.
Feed::Table table_of(std::string_view what, const ArrayRef<double>& values,
                     std::size_t columns = any);

/// A copy of a number, a list or one column, in place of what `list` held.
void copy_list(const ArrayRef<double>& values, std::vector<double>& list);

}  // namespace tickgraph::detail
