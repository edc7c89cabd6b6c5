#pragma once

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "tickgraph/graph/flat.hpp"
#include "tickgraph/neurons/unit.hpp"
#include "tickgraph/nn/subgraph.hpp"

namespace tickgraph::neurons {

/// As the depth of training: that of the network.
inline constexpr std::size_t automatic = any;

struct NodeOptions {
  double initial = 0;
  nn::Activation activation = {};
};

struct InputOptions {
  bool loop = false;  ///< At the end of its data it starts again, instead of reading zeros.
  Size cap = any;     ///< How many entries it may read.
  nn::Activation activation = {};  ///< Applies to the zeros too.
  double initial = 0;
};

struct NeuronOptions {
  nn::Activation activation = "sigmoid";
  double bias = 0;
  double initial = 0;
};

struct TrainOptions {
  Size batch = 1;
  double rate = 1;
  double decay = 0;
  Size depth = automatic;
};

struct TrainReport {
  /// Of each batch, before its update: the sum of squared errors over 2 `batch`.
  std::vector<double> costs;

  /// The share of the rows whose largest output was the one that is largest in `expected`.
  double accuracy = 0;
};

struct LayeredOptions {
  bool loop = false;
  Size cap = any;
  Seed seed = 0;
};

/// A shared handle to units that are wired one by one and advance together, in `double`.
///
///     neurons::Network net;
///     auto x = net.add_input({1, 2, 3});
///     net.add_output(net.add_neuron({{x, 2}}, {.activation = "none"}));
///     auto y = net.run(5);    // 0, 2, 4, 6, 0
///
/// Every connection is a delay of one tick: all units read the values from before the tick, so any
/// cycle is allowed. It runs as a graph of one delay and an `nn::SparseLinear`, which is built anew
/// at the first tick after a change to anything but numbers and data.
///
/// To *rewire* is to add a neuron, to remove a unit, or to add or remove a connection. That gives
/// the network new parameters, so it throws while a flat vector holds the present ones.
class Network {
 public:
  Network();

  // Copied, never moved, so that a handle is never empty.
  Network(const Network&) = default;
  Network& operator=(const Network&) = default;
  ~Network() = default;

  // Units. A call that throws changes nothing.

  Unit add_node(const NodeOptions& options = {}) const;

  /// `data` is a list or one column, and is copied.
  Unit add_input(const ArrayRef<double>& data = std::span<const double>(),
                 const InputOptions& options = {}) const;

  /// An input for each column of [rows, columns]. Further axes count as more columns.
  std::vector<Unit> add_inputs(const ArrayRef<double>& data,
                               const InputOptions& options = {}) const;

  Unit add_neuron(const NeuronOptions& options = {}) const;
  template <class = void>  // A template, so that options are never taken for connections.
  Unit add_neuron(const std::vector<Connection>& connections,
                  const NeuronOptions& options = {}) const {
    return add_connected(connections, options);
  }

  /// Takes it out of the network, of the outputs and of every neuron's parents. Later units'
  /// indices fall by one, and their handles stay good.
  void remove(const Unit& unit) const;

  /// In the order in which they were added.
  std::vector<Unit> units() const;
  std::vector<Unit> inputs() const;
  Unit unit(Size index) const;
  std::size_t size() const;
  std::size_t connection_count() const;

  /// Any unit can be an output, also twice.
  std::vector<Unit> outputs() const;
  void add_output(const Unit& unit) const;
  void set_outputs(const std::vector<Unit>& units) const;

  /// `Unit::set_data` and `Unit::push` for all inputs, from a column each. A list is read as rows.
  void set_data(const ArrayRef<double>& data) const;
  void push(const ArrayRef<double>& rows) const;

  // The clock.

  /// If an activation throws, nothing has advanced. From the second on, ticks allocate only while
  /// a history fills.
  void tick() const;

  /// Ticks, and gives an `xt::xarray` of [ticks, units] with each row read after its tick.
  template <class Bridge = detail::XtensorBridge<double>>
  auto run(Size ticks, const std::vector<Unit>& units) const {
    const std::vector<double> values = run_values(ticks, units);
    const Shape shape{ticks, units.size()};
    return Bridge::copy({values.data(), shape});
  }
  template <class Bridge = detail::XtensorBridge<double>>
  auto run(Size ticks) const {
    return run<Bridge>(ticks, outputs());
  }

  /// The same without xtensor, row after row.
  std::vector<double> run_values(Size ticks, const std::vector<Unit>& units) const;
  std::vector<double> run_values(Size ticks) const { return run_values(ticks, outputs()); }

  /// Gives every unit its initial value, rewinds the inputs and forgets the past. Caps stay.
  void reset() const;

  /// The longest path to an output, in connections. Throws an error that names a loop on the way.
  std::size_t depth() const;

  // Learning.

  /// Gradient descent on half the squared error between the outputs at tick r + depth + 1 and row r
  /// of `expected`, which is [rows, outputs]. The network advances by one tick for each row: the
  /// `depth` ticks beyond a batch are run ahead, and taken back.
  ///
  /// With G the sum of a batch's gradients, a weight moves by -(rate / batch) (G + decay weight),
  /// and a bias by -(rate / batch) G. A row's gradient goes back through its depth + 1 ticks, which
  /// is exact unless `depth` is less than the network's. A loop needs an explicit depth.
  ///
  /// If it throws, as for a function without a derivative, only earlier batches have had an effect.
  TrainReport train(const ArrayRef<double>& expected, const TrainOptions& options = {}) const;

  /// "neurons.weight", in the order of the neurons and then of their parents, and "neurons.bias".
  /// Empty without neurons. `train` leaves a frozen one alone.
  std::vector<Parameter<double>> parameters() const;
  Flat<double> flatten() const;

  // In a larger graph.

  /// The network as it is wired now, from [batch, inputs], which stand in for the inputs' data, to
  /// [batch, outputs] as they will be after the next tick. Each application has its own values,
  /// which start as the initial ones. The parameters are shared until the network is rewired.
  nn::Subgraph<double> module(const nn::SubgraphOptions& options = {}) const;
  Var<double> operator()(const Var<double>& x) const { return module()(x); }

  /// A network of its own, with the same wiring, numbers and state.
  [[nodiscard]] Network clone() const;

  /// Whether both are handles to one network.
  friend bool operator==(const Network&, const Network&) = default;

 private:
  friend struct detail::NetworkAccess;

  Unit add_connected(const std::vector<Connection>& connections,
                     const NeuronOptions& options) const;

  std::shared_ptr<detail::NetworkState> state_;
};

/// An input for each column of `data`, then fully connected layers of sigmoid neurons, the last of
/// which are the outputs. Biases are drawn from N(0, 1), and weights from N(0, 1 / fan-in).
Network layered(const std::vector<Size>& widths, const ArrayRef<double>& data,
                const LayeredOptions& options = {});

/// A line for each unit, and one for the outputs.
std::ostream& operator<<(std::ostream& out, const Network& network);

/// Units and weights in Graphviz's DOT language.
std::string to_dot(const Network& network);

}  // namespace tickgraph::neurons
