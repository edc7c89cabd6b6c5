#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

struct ProfilerOptions {
  Size trace_events = 100'000;  ///< The trace keeps this many calls, the first ones.
};

/// What one node has cost.
struct NodeProfile {
  struct Pass {
    std::uint64_t calls = 0;
    double seconds = 0;
    double operations = 0;  ///< 0 if the module does not count them.

    double gflops() const { return seconds > 0 ? operations / seconds / 1e9 : 0; }
  };

  std::string name;
  Pass forward;
  Pass backward;  ///< Counts forward's operations once for the inputs and once for the parameters.

  /// How many Scans it lies in. Its time is then a part of theirs, and its name starts with theirs.
  std::size_t depth = 0;
};

/// Times every forward and backward of a graph's nodes, and of those inside a Scan, for as long as
/// it lives. A graph without one pays nothing.
template <class T = float>
class Profiler {
 public:
  explicit Profiler(const Graph<T>& graph, const ProfilerOptions& options = {});
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  /// The nodes that have run, in the order in which they first finished.
  const std::vector<NodeProfile>& nodes() const;

  /// The same as text, the costliest first.
  std::string table() const;

  /// JSON in the Trace Event Format, for Perfetto or chrome://tracing.
  std::string chrome_trace() const;

 private:
  class Recorder;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace tickgraph
