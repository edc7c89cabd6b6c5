#pragma once

#include <unordered_map>
#include <unordered_set>

#include "transform/derivative/missing_rule.hpp"
#include "transform/derivative/session.hpp"

namespace tickgraph::detail {

/// The tangents of parameters, by their states.
template <class T>
using WeightTangents = std::unordered_map<const void*, Var<T>>;

struct Manner {
  bool by_rows = false;      ///< Rows have been promised to be independent.
  bool checks_rows = false;  ///< A module that is known to mix them is an error.
  bool leaves_gaps = false;  ///< A module without a rule is no error; see `Gap`.
};

/// Carries tangents forward through nodes, by their modules' rules.
template <class T>
class Sweep {
 public:
  Sweep(Session<T>& session, Manner manner) : session(session), manner(manner) {}

  /// Has `x` move along `v`. If `x` is a parameter's Var, that parameter moves.
  void seed(const Var<T>& x, const Var<T>& v);

  /// Has each move along a new placeholder, and returns those.
  Vars<T> seed_placeholders(const Vars<T>& xs);

  /// Returns the tangents of the outputs, with an empty Var for zeros. It looks only at nodes from
  /// an id on, and at each only once.
  Vars<T> run(const Vars<T>& outputs, std::size_t first_id = 0);

  Session<T>& session;
  Manner manner;
  VarMap<T> tangents;
  WeightTangents<T> weights;

 private:
  void visit(Node<T>& node);

  std::unordered_set<const Node<T>*> done_;
};

/// One use of a module's rule. `Tangents` is a view of it.
template <class T>
struct TangentRule {
  /// Runs the module's rule, and returns `results`. Throws `MissingRule` if it has none.
  const Vars<T>& apply();

  /// The same circumstances, for a module inside this one.
  TangentRule inside(const AnyModule<T>& inner, Vars<T> its_inputs, Vars<T> its_tangents,
                     Vars<T> its_outputs) const;

  Var<T> tangent_of(const Weight<T>& weight) const;
  bool anything_varies() const;

  /// The module's weight of this name. Throws if there is none.
  Weight<T> weight(std::string_view name) const;

  Session<T>& session;
  const WeightTangents<T>& weights;
  Manner manner;
  AnyModule<T> module;
  Vars<T> inputs;
  Vars<T> tangents;  ///< Of the inputs. It is empty where that is zero, or passes no gradient.
  Vars<T> outputs;
  Var<T> source = outputs.front();  ///< An output of the node whose mode and noise count.
  Vars<T> results = Vars<T>(outputs.size());
  std::size_t first_id = session.next_id();
};

}  // namespace tickgraph::detail
