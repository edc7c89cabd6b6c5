#include "neurons/depth.hpp"

#include <algorithm>

namespace tickgraph::detail {
namespace {

/// A unit on the way from an end to its ancestors.
struct PathStep {
  const UnitState* unit = nullptr;
  std::size_t parents_done = 0;
  std::size_t depth = 0;
};

/// `first` lies on the path, and is a parent of its last unit.
std::string loop_text(const std::vector<PathStep>& path, const UnitState& first) {
  constexpr std::size_t most_named = 20;
  std::string text = to_string(first);
  std::size_t count = 1;
  for (auto step = path.rbegin(); step->unit != &first; ++step, ++count) {
    if (count < most_named) text += join(" -> ", *step->unit);
  }
  if (count > most_named) text += join(" -> ", count - most_named, " more");
  return join(text, " -> ", first);
}

}  // namespace

std::size_t LongestPath::or_throw() const {
  if (loop.empty()) return length;
  throw Error("a network has no depth through a feedback loop, got ", loop,
              "; to train it, give a depth");
}

LongestPath longest_path(const NetworkState& network, std::span<UnitState* const> ends) {
  constexpr std::size_t unseen = any;
  constexpr std::size_t on_path = any - 1;
  std::vector<std::size_t> depths(network.units.size(), unseen);
  std::vector<PathStep> path;
  const auto enter = [&](const UnitState& unit) {
    depths[unit.index] = on_path;
    path.push_back({&unit});
  };

  std::size_t longest = 0;
  for (const UnitState* end : ends) {
    if (depths[end->index] == unseen) enter(*end);
    while (!path.empty()) {
      PathStep& step = path.back();
      if (step.parents_done == step.unit->parents.size()) {
        depths[step.unit->index] = step.depth;
        path.pop_back();
        continue;
      }
      const std::size_t parent = step.unit->parents[step.parents_done];
      if (depths[parent] == on_path) return {any, loop_text(path, *network.units[parent])};
      if (depths[parent] == unseen) {
        enter(*network.units[parent]);
      } else {
        step.depth = std::max(step.depth, depths[parent] + 1);
        ++step.parents_done;
      }
    }
    longest = std::max(longest, depths[end->index]);
  }
  return {longest};
}

}  // namespace tickgraph::detail
