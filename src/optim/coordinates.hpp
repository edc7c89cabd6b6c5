#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "graph/engine.hpp"
#include "tickgraph/optim/objective.hpp"

namespace tickgraph::detail {

/// The names of a graph's unfrozen parameters, in the order that its flat vector has or would have.
template <class T>
std::vector<std::string> unfrozen_names(const Engine<T>& engine);

/// Carries points and gradients between a solver's vectors and parameters, wherever these lie.
template <class T>
class Coordinates {
 public:
  Coordinates(const Engine<T>& engine, const std::vector<std::string>& names);

  const std::vector<Objective::Entry>& layout() const { return layout_; }
  std::size_t size() const { return written_.size(); }

  /// Throws if the graph has been edited, or what is frozen or tied has changed.
  void check() const;

  /// Whether a weight outside the point has got new values since the last call.
  bool others_changed();

  void read(double* point) const;

  /// Makes stale only what reads a parameter that differs. `undo` takes the last write back.
  /// Neither allocates.
  void write(const double* point);
  void undo();

  /// Says that all the graph has computed so far, it computed from what was written here.
  void note_evaluated() { evaluations_ = engine_.evaluator.evaluations; }

  /// Adds `weight` times the parameters' gradients.
  void add_gradient(double weight, double* sum) const;

 private:
  /// A parameter or statistic, as it was at the start.
  struct Member {
    Member(std::string name, const Weight<T>& weight);
    void check() const;

    std::string name;
    Weight<T> weight;
    const WeightState<T>* state;
    bool trainable;
  };

  /// A weight outside the point. Touching a flat vector announces a write to each of its
  /// parameters, so a digest tells whether there was one.
  struct Other final : Watcher<T> {
    explicit Other(const WeightUse<T>& use);
    void notify(WeightEvent event) override;

    Member member;
    std::size_t digest;
    bool written = false;
    bool moved = false;
  };

  void check_overlap(const double* point) const;

  const Engine<T>& engine_;
  std::uint64_t edits_ = engine_.edits;
  std::vector<Objective::Entry> layout_;
  std::vector<Member> members_;
  std::deque<Other> others_;
  std::vector<T> written_;   ///< A point that is the parameters' own memory is compared with this.
  std::vector<T> previous_;  ///< What the last write replaced.
  std::uint64_t evaluations_ = ~std::uint64_t{0};
};

}  // namespace tickgraph::detail
