#include "nn/schedule/flow.hpp"

#include <algorithm>
#include <limits>

namespace tickgraph::detail {
namespace {

// The strongly connected components of a graph in which vertex i reads the vertices `reads[i]`.
// Tarjan's algorithm, with a stack of its own in place of recursion.
std::vector<Indices> components(const std::vector<Indices>& reads) {
  constexpr std::size_t unseen = 0;
  constexpr std::size_t finished = std::numeric_limits<std::size_t>::max();
  struct Visit {
    std::uint32_t vertex;
    std::size_t height;  ///< Of `open`, with the vertex on top.
    std::size_t next = 0;
  };

  std::vector<Indices> found;
  Indices open;
  std::vector<Visit> path;
  std::vector<std::size_t> lowest(reads.size(), unseen);  // The least height that a vertex reaches.
  const auto enter = [&](std::uint32_t vertex) {
    open.push_back(vertex);
    lowest[vertex] = open.size();
    path.push_back({vertex, open.size()});
  };

  for (std::uint32_t root = 0; root < reads.size(); ++root) {
    if (lowest[root] == unseen) enter(root);
    while (!path.empty()) {
      auto& [vertex, height, next] = path.back();
      if (next < reads[vertex].size()) {
        const std::uint32_t read = reads[vertex][next];
        if (lowest[read] == unseen) {
          enter(read);
        } else {
          lowest[vertex] = std::min(lowest[vertex], lowest[read]);
          ++next;
        }
        continue;
      }
      if (lowest[vertex] == height) {
        Indices& component =
            found.emplace_back(open.begin() + static_cast<std::ptrdiff_t>(height) - 1, open.end());
        open.resize(height - 1);
        for (const std::uint32_t member : component) lowest[member] = finished;
        std::ranges::sort(component);
      }
      path.pop_back();
    }
  }
  return found;
}

}  // namespace

template <class T>
Flow flow_of(const Draft<T>& draft) {
  const std::vector<Step<T>>& steps = draft.blueprint.steps;
  Flow flow{std::vector<bool>(steps.size()), {}, Indices(steps.size())};
  if (!draft.scanned) return flow;
  for (std::size_t i = 0; i < draft.sequences; ++i)
    flow.varies[draft.blueprint.inputs[i].step] = true;
  std::vector<Indices> reads(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == NodeKind::delay) flow.varies[i] = true;
    for (const Port input : steps[i].inputs) {
      reads[i].push_back(input.step);
      if (flow.varies[input.step]) flow.varies[i] = true;
    }
  }
  flow.stages = components(reads);
  for (const Indices& stage : flow.stages) {
    for (const std::uint32_t step : stage) {
      flow.pace[step] = stage.size() > 1 ? 2 + stage[0] : static_cast<int>(flow.varies[step]);
    }
  }
  return flow;
}

template Flow flow_of(const Draft<float>&);
template Flow flow_of(const Draft<double>&);

}  // namespace tickgraph::detail
