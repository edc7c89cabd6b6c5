#include "neurons/stored.hpp"

#include <algorithm>
#include <cmath>

#include "neurons/lowering.hpp"
#include "tickgraph/modules/sparse_linear.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::detail {
namespace {

using neurons::Kind;

/// The numbers of a stored constant or parameter, taken one after another.
class StoredNumbers {
 public:
  StoredNumbers(std::string_view name, View<const double> values)
      : name_(name), left_(values.data(), values.size()) {}

  StoredNumbers(const Graph<double>& graph, const char* name) : name_(name) {
    const Var<double> var = graph.var(name);
    if (producer(var).type() != "constant") throw Error("'", name, "' must be a constant");
    left_ = {var.view().data(), var.view().size()};
  }

  bool empty() const { return left_.empty(); }

  std::span<const double> take(std::size_t count) {
    if (count > left_.size()) throw Error("'", name_, "' has too few numbers");
    return std::exchange(left_, left_.subspan(count)).first(count);
  }

  /// A whole number up to `most`. `any` is stored as -1.
  std::size_t count(std::size_t most = any) {
    const double number = take(1)[0];
    const bool whole = number >= 0 && number < 0x1p64 && number == std::floor(number);
    if (whole && static_cast<std::size_t>(number) <= most) return static_cast<std::size_t>(number);
    if (number == -1 && most == any) return any;
    throw Error("'", name_, "' must have a whole number from 0 to ", Size(most), ", got ", number);
  }

  void expect_end() const {
    if (!empty()) throw Error("'", name_, "' has too many numbers");
  }

 private:
  std::string_view name_;
  std::span<const double> left_;
};

/// A count that no number of ticks could reach is as good as `any`.
double stored_count(std::size_t count) { return count > any / 2 ? -1 : static_cast<double>(count); }

/// The settings of the SparseLinear that gives a Var. Its setup has checked them against each
/// other.
struct StoredSparse {
  explicit StoredSparse(const Var<double>& var) : module(producer(var).module()) {
    if (module.as<nn::SparseLinear<double>>() == nullptr) {
      throw Error("a SparseLinear was expected, got ", producer(var).type());
    }
    for (const auto& [key, setting] : module.settings()) {
      if (key == "counts") counts = read_integers(setting);
      if (key == "parents") parents = read_integers(setting);
      if (key == "relays") relays = read_integers(setting);
      if (key == "activation") activations = ActivationList::from_setting(setting);
    }
  }

  AnyModule<double> module;
  std::vector<std::int64_t> counts;
  std::vector<std::int64_t> parents;
  std::vector<std::int64_t> relays;
  ActivationList activations;
};

std::size_t stored_index(std::int64_t index, std::size_t units) {
  if (std::cmp_less(index, units)) return static_cast<std::size_t>(index);
  throw Error("a unit's index must be below ", units, ", got ", index);
}

void restore_units(NetworkState& network, const StoredSparse& sparse) {
  const std::size_t size = sparse.counts.size();
  const auto& module = *sparse.module.as<nn::SparseLinear<double>>();
  const bool weighted = sparse.relays.size() < size;
  StoredNumbers weights("weight", weighted ? module.weight().view() : View<const double>());
  StoredNumbers biases("bias", weighted ? module.bias().view() : View<const double>());
  auto parent = sparse.parents.begin();
  for (std::int64_t index = 0; index < std::ssize(sparse.counts); ++index) {
    const nn::Activation& activation = sparse.activations.of(index);
    if (!std::ranges::binary_search(sparse.relays, index)) {
      std::vector<Link> links;
      for (const double weight : weights.take(sparse.counts[index])) {
        links.emplace_back(stored_index(*parent++, size), weight);
      }
      UnitState neuron{.kind = Kind::neuron, .activation = activation, .bias = biases.take(1)[0]};
      network.connect(network.add(std::move(neuron)), std::move(links));
    } else if (const std::int64_t source = *parent++; source == index) {
      network.add({.kind = Kind::node, .activation = activation});
    } else if (std::cmp_equal(source, size + network.inputs.size())) {
      network.add({.kind = Kind::input});
    } else {
      throw Error("relay ", index, " must read itself or the next input, got position ", source);
    }
  }
  network.weight_frozen = weighted && module.weight().frozen();
  network.bias_frozen = weighted && module.bias().frozen();
}

void restore_values(NetworkState& network, const Var<double>& delay) {
  const auto values = [&] {
    if (producer(delay).type() == "delay" && delay.view().size() == network.units.size()) {
      return delay.view();
    }
    throw Error("'values' must be a delay with one value for each unit");
  };
  std::ranges::copy(values(), network.values.begin());
  delay.graph().reset();
  const View<const double> initial = values();
  for (const auto& unit : network.units) unit->initial = initial[unit->index];
}

void restore_inputs(NetworkState& network, const Graph<double>& graph) {
  const std::vector<Var<double>> read = producer(producer(graph.var("next")).inputs()[0]).inputs();
  if (read.size() != 2) throw Error("'next' must read the values and the inputs");
  if (read[1] != graph.var("inputs")) {
    const StoredSparse sparse(read[1]);
    if (sparse.counts.size() != network.inputs.size()) {
      throw Error("there must be ", network.inputs.size(), " activations of inputs, got ",
                  sparse.counts.size());
    }
    for (std::size_t i = 0; i < network.inputs.size(); ++i) {
      network.inputs[i]->activation = sparse.activations.of(i);
    }
  }
  StoredNumbers feeds(graph, "feeds");
  StoredNumbers data(graph, "data");
  for (UnitState* input : network.inputs) {
    Feed& feed = input->feed;
    const std::span<const double> entries = data.take(feeds.count());
    feed.own.assign(entries.begin(), entries.end());
    feed.cursor.position = feeds.count(entries.size());
    feed.loop = feeds.count(1) == 1;
    feed.cursor.cap = feeds.count();
  }
  feeds.expect_end();
  data.expect_end();
}

void restore_histories(NetworkState& network, const Graph<double>& graph) {
  StoredNumbers histories(graph, "histories");
  StoredNumbers past(graph, "past");
  for (const auto& unit : network.units) {
    const std::size_t length = histories.count();
    network.record(*unit, length);
    const std::size_t kept = histories.count(std::max<std::size_t>(length, 1) - 1);
    for (const double value : past.take(kept)) unit->history.push(value);
  }
  histories.expect_end();
  past.expect_end();
}

}  // namespace

Graph<double> stored_graph(const neurons::Network& network) {
  NetworkState& state = NetworkAccess::state(network);
  std::vector<double> histories;
  std::vector<double> past;
  for (const auto& unit : state.units) {
    if (unit->activation.name() == "custom") {
      throw Error(*unit, ": its activation is a function, which a file cannot hold");
    }
    const History& history = unit->history;
    histories.insert(histories.end(),
                     {stored_count(history.length()), stored_count(history.size())});
    for (std::size_t ticks = history.size(); ticks > 0; --ticks) past.push_back(history.ago(ticks));
  }
  std::vector<double> feeds;
  std::vector<double> data;
  for (const UnitState* input : state.inputs) {
    const Feed& feed = input->feed;
    feeds.insert(feeds.end(), {stored_count(feed.size()), stored_count(feed.cursor.position),
                               feed.loop ? 1.0 : 0.0, stored_count(feed.cursor.cap)});
    for (std::size_t entry = 0; entry < feed.size(); ++entry) data.push_back(feed[entry]);
  }

  const Lowered lowered = lower(state);
  lowered.values.set({state.values, Shape{1, state.values.size()}});
  const Graph<double> graph = lowered.values.graph();
  graph.constant({feeds, Shape{state.inputs.size(), 4}}).named("feeds");
  graph.constant(data).named("data");
  graph.constant({histories, Shape{state.units.size(), 2}}).named("histories");
  graph.constant(past).named("past");
  return graph;
}

neurons::Network stored_network(const Graph<double>& graph) try {
  const neurons::Network network;
  NetworkState& state = NetworkAccess::state(network);
  restore_units(state, StoredSparse(graph.var("next")));
  for (const std::int64_t index : StoredSparse(graph.var("outputs")).parents) {
    state.outputs.push_back(state.units[stored_index(index, state.units.size())].get());
  }
  restore_values(state, graph.var("values"));
  restore_inputs(state, graph);
  restore_histories(state, graph);
  return network;
} catch (const Error& error) {
  throw Error("the model is not a network as neurons::save writes it: ", error.what());
}

}  // namespace tickgraph::detail
