#include "optim/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "graph/access.hpp"
#include "optim/pattern.hpp"

namespace tickgraph::detail {
namespace {

bool has_room(const Bound& bound) {
  constexpr double largest = std::numeric_limits<double>::max();
  return bound.lower <= bound.upper && bound.lower <= largest && bound.upper >= -largest;
}

}  // namespace

bool Box::contains(const double* point) const {
  for (std::size_t i = 0; i < lower.size(); ++i) {
    if (!std::isfinite(point[i]) || point[i] < lower[i] || point[i] > upper[i]) return false;
  }
  return true;
}

template <class T>
Box make_box(const Graph<T>& graph, const std::vector<Objective::Entry>& layout,
             const std::vector<Bound>& bounds) {
  const WeightTable<T>& weights = engine_of(graph).weights;
  std::unordered_map<const WeightState<T>*, Bound> tightest;
  for (const Bound& bound : bounds) {
    bool matched = false;
    for (const auto& use : weights.uses()) {
      if (!use->state().is_parameter || !selects(bound.name, use->name)) continue;
      matched = true;
      Bound& both = tightest[&use->state()];
      // With the new bound first, a NaN is kept, and so refused.
      both = {{}, std::max(bound.lower, both.lower), std::min(bound.upper, both.upper)};
      if (has_room(both)) continue;
      throw Error("Objective: the bounds on '", use->name, "' must leave it a finite value, got ",
                  both.lower, " to ", both.upper);
    }
    if (!matched) throw Error("Objective: the bound on '", bound.name, "' matches no parameter");
  }
  Box box;
  for (const Objective::Entry& entry : layout) {
    const Bound& bound = tightest[&weights.find(entry.name)->state()];
    box.lower.insert(box.lower.end(), entry.shape.size(), bound.lower);
    box.upper.insert(box.upper.end(), entry.shape.size(), bound.upper);
  }
  return box;
}

template Box make_box(const Graph<float>&, const std::vector<Objective::Entry>&,
                      const std::vector<Bound>&);
template Box make_box(const Graph<double>&, const std::vector<Objective::Entry>&,
                      const std::vector<Bound>&);

}  // namespace tickgraph::detail
