#pragma once

#include "tickgraph/neurons/network.hpp"

namespace tickgraph::testing {

/// Everything that a network's model file holds. write_samples saves it for the permanent test.
inline neurons::Network full_network() {
  const neurons::Network net;
  const auto y = net.add_neuron({.activation = "leaky_relu(0.25)", .bias = -1, .initial = 2});
  const auto x = net.add_inputs({{1, -2}, {3, 4}, {5, 6}}, {.loop = true, .cap = 7});
  const auto node = net.add_node({.initial = 256, .activation = "sqrt"});
  y.connect({y, x[0], x[1], node}, {0.5, 0.25, -1, 0.125});
  x[1].set_activation("abs");
  x[1].set_loop(false);
  x[1].set_cap(any);
  x[1].push(9);
  net.set_outputs({node, y, y});
  y.record(3);
  net.parameters()[1].freeze();
  net.run_values(2);
  return net;
}

}  // namespace tickgraph::testing
