#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "graph/access.hpp"
#include "tickgraph/optim/objective.hpp"

namespace tickgraph::detail {

/// An input or a parameter that is part of the point.
struct Variable {
  std::string name;
  bool is_input = false;
};

/// What these patterns select, in their order. With none, it is the graph's unfrozen parameters, in
/// the order that its flat vector has or would have. Throws if a pattern selects nothing.
template <class T>
std::vector<Variable> variables_of(const Engine<T>& engine, const std::vector<std::string>& over);

/// Carries points and gradients between a solver's vectors and the variables, wherever these lie.
template <class T>
class Coordinates {
 public:
  /// While it lives, a backward gives the variables their gradients, and no other parameter.
  class Focus {
   public:
    explicit Focus(Coordinates& coordinates);
    Focus(const Focus&) = delete;
    Focus& operator=(const Focus&) = delete;
    ~Focus();

   private:
    Coordinates& coordinates_;
  };

  /// Throws if an input among them has no value.
  Coordinates(Engine<T>& engine, const std::vector<Variable>& variables);

  const std::vector<Variable>& variables() const { return variables_; }
  const std::vector<Objective::Entry>& layout() const { return layout_; }
  std::size_t size() const { return written_.size(); }

  /// The graph's count of changes, without the writes to inputs from here.
  std::uint64_t foreign_changes() const { return engine_.evaluator.changes - own_changes_; }

  /// Throws if the graph has been edited, or what is frozen or tied has changed, or an input's
  /// shape.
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

  /// Adds `weight` times the variables' gradients, from a backward under a `Focus`.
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

  /// Where a variable's values are. Only one of the other two is set.
  struct Place {
    Slot<T>* slot;
    const WeightState<T>* parameter = nullptr;
    Node<T>* input = nullptr;
    bool was_tracked = false;
  };

  void check_overlap(const double* point) const;
  void announce(const Place& place);

  Engine<T>& engine_;
  std::vector<Variable> variables_;
  std::vector<Place> places_;
  std::uint64_t own_changes_ = 0;
  std::uint64_t edits_ = engine_.edits;
  std::vector<Objective::Entry> layout_;
  std::vector<Member> members_;
  std::deque<Other> others_;
  std::vector<T> written_;   ///< A point that is the parameters' own memory is compared with this.
  std::vector<T> previous_;  ///< What the last write replaced.
  std::uint64_t evaluations_ = ~std::uint64_t{0};
};

}  // namespace tickgraph::detail
