#include "optim/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "optim/pattern.hpp"

namespace tickgraph::detail {
namespace {

void require_room(const std::string& name, double lower, double upper) {
  constexpr double largest = std::numeric_limits<double>::max();
  if (lower <= upper && lower <= largest && upper >= -largest) return;
  throw Error("Objective: the bounds on '", name, "' must leave it a finite value, got ", lower,
              " to ", upper);
}

std::vector<std::size_t> entries_of(const Bound& bound, const std::string& name, std::size_t size) {
  std::vector<std::size_t> entries(bound.entries.begin(), bound.entries.end());
  for (const std::size_t entry : entries) {
    if (entry >= size)
      throw Error("Objective: an entry of '", name, "' must be below ", size, ", got ",
                  Size(entry));
  }
  if (!entries.empty()) return entries;
  entries.resize(size);
  std::iota(entries.begin(), entries.end(), 0);
  return entries;
}

}  // namespace

bool Box::contains(const double* values, double tolerance) const {
  for (std::size_t i = 0; i < lower.size(); ++i) {
    if (!std::isfinite(values[i]) || values[i] < lower[i] - tolerance ||
        values[i] > upper[i] + tolerance)
      return false;
  }
  return true;
}

template <class T>
Box make_box(const Engine<T>& engine, const Coordinates<T>& coordinates,
             const std::vector<Bound>& bounds) {
  const Bound open;
  Box box{std::vector(coordinates.size(), open.lower), std::vector(coordinates.size(), open.upper)};
  const auto tighten = [&](const Bound& bound, const std::string& name,
                           const Objective::Entry& entry) {
    for (std::size_t i : entries_of(bound, name, entry.shape.size())) {
      i += entry.offset;
      // With the new bound first, a NaN is kept, and so refused.
      box.lower[i] = std::max(bound.lower, box.lower[i]);
      box.upper[i] = std::min(bound.upper, box.upper[i]);
      require_room(name, box.lower[i], box.upper[i]);
    }
  };
  std::unordered_map<const WeightState<T>*, const Objective::Entry*> parameters;
  std::vector<const Objective::Entry*> inputs;
  for (std::size_t i = 0; const Objective::Entry& entry : coordinates.layout()) {
    if (coordinates.variables()[i++].is_input) {
      inputs.push_back(&entry);
    } else {
      parameters[&engine.weights.find(entry.name)->state()] = &entry;
    }
  }
  for (const Bound& bound : bounds) {
    bool matched = false;
    for (const auto& use : engine.weights.uses()) {
      if (!use->state().is_parameter || !selects(bound.name, use->name)) continue;
      matched = true;
      require_room(use->name, bound.lower, bound.upper);
      if (const Objective::Entry* entry = parameters[&use->state()])
        tighten(bound, use->name, *entry);
    }
    for (const Objective::Entry* entry : inputs) {
      if (!selects(bound.name, entry->name)) continue;
      matched = true;
      tighten(bound, entry->name, *entry);
    }
    if (!matched) {
      throw Error("Objective: the bound on '", bound.name,
                  "' matches no parameter, and no input in `over`");
    }
  }
  return box;
}

std::vector<std::size_t> add_constraint(const Bound& bound, std::size_t size, Box& box) {
  require_room(bound.name, bound.lower, bound.upper);
  std::vector<std::size_t> entries = entries_of(bound, bound.name, size);
  box.lower.insert(box.lower.end(), entries.size(), bound.lower);
  box.upper.insert(box.upper.end(), entries.size(), bound.upper);
  return entries;
}

template decltype(make_box<float>) make_box<float>;
template decltype(make_box<double>) make_box<double>;

}  // namespace tickgraph::detail
