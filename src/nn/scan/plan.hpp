#pragma once

// How one node runs a Scan's body.
//
// The body falls into stages: a loop of steps that read each other through delays, or a single step
// outside any loop. A stage runs over all time steps before the next begins, so a row-wise step
// outside a loop can take all of them in one call. Values lie time step after time step, in the
// order in which those run.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/blueprint.hpp"
#include "nn/scan/components.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::detail {

/// It keeps offsets, not addresses, from one call to the next: a Scan inside a Scan has other saved
/// memory at each time step.
template <class T>
struct ScanPlan {
  /// Goes with the step of the same index.
  struct Unit {
    std::uint32_t first_value = 0;
    Indices inputs;  ///< The values that it reads; of a delay, the one that feeds it.
    std::vector<Weight<T>> weights;
    std::vector<T> values;  ///< A constant's, or a delay's initial ones.

    bool varies = false;    ///< It depends on an input or a delay.
    bool reached = false;   ///< A gradient can come to it from an output.
    bool flows = false;     ///< In the backward under way, something behind it wants a gradient.
    bool stepwise = false;  ///< It runs once for each time step, and not once for all.

    // Of a module.
    Call<T> call;
    std::vector<Slot<T>*> slots;
    std::size_t saved_offset = 0;
    std::size_t saved_stride = 0;

    // Of a delay.
    std::uint32_t state = 0;    ///< Its place among the delays.
    bool by_sequence = false;   ///< Its first axis is the batch.
    bool holds_source = false;  ///< What feeds it lies in its own memory, so nothing is copied.
  };

  /// One output of a step.
  struct Value {
    bool varies = false;
    bool placed = false;
    std::size_t offset =
        0;  ///< In bytes: of its data in saved memory, and its gradient in scratch.
  };

  struct Stage {
    Indices steps;
    Indices values;  ///< Those that vary, and that its modules read or write.
    bool loops = false;
  };

  /// A Scan's setup. Only the first call allocates.
  void setup(const Blueprint<T>& body, const nn::ScanOptions& options, Setup<T>& s);

  std::uint32_t value_of(Port port) const { return units[port.step].first_value + port.output; }

  std::vector<Unit> units;
  std::vector<Value> values;
  std::vector<Slot<T>> now;  ///< By value: at one time step.
  std::vector<Slot<T>> all;  ///< By value: the rows of all time steps, if it varies.
  std::vector<Stage> stages;
  Indices delays;
  bool analyzed = false;  ///< The lists above are whole.

  std::size_t batch = 0;
  std::size_t time = 0;
  std::size_t gradients_offset = 0;  ///< In scratch, after what the body's modules use.
  Environment environment;
  Needs<T> needs;
};

}  // namespace tickgraph::detail
