#pragma once

// How one node runs a Scan: the body's schedule, and what ties it to the node's inputs and outputs.

#include <cstddef>
#include <vector>

#include "nn/schedule/schedule.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::detail {

/// The schedule's block is the node's saved memory. It is bound anew in each pass, since a Scan
/// inside a Scan has other saved memory at each moment.
template <class T>
struct ScanPlan {
  /// Goes with the step of the same index.
  struct Unit {
    std::vector<Weight<T>> weights;
    bool reached = false;  ///< A gradient can come to it from an output.
    bool flows = false;    ///< In the backward under way, something behind it wants a gradient.

    // Of a delay.
    std::size_t state = 0;      ///< Its place among the delays.
    bool by_sequence = false;   ///< Its first axis is the batch.
    bool holds_source = false;  ///< It lies in the memory of what feeds it, so nothing is copied.
  };

  struct Stage {
    std::span<typename Schedule<T>::Task> tasks;
    Indices values;  ///< Those that vary, and that its modules read or write.
  };

  ScanPlan(Draft<T> draft, const nn::ScanOptions& options);

  /// A Scan's setup.
  void setup(Setup<T>& s);

  /// A Scan's forward and backward.
  void forward(Call<T>& outer, Seed noise);
  void backward(Call<T>& outer);

  Schedule<T> schedule;
  const Blueprint<T>& body = schedule.draft.blueprint;
  nn::ScanOptions options;
  std::vector<Unit> units;
  std::vector<Stage> stages;
  Indices delays;
  std::size_t tangent_states = 0;  ///< So many of the delays, the last ones, hold tangents.
  std::size_t batch = 0;
};

}  // namespace tickgraph::detail
