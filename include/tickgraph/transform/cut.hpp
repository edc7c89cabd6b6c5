#pragma once

#include <string>
#include <vector>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

/// A new graph of the part between `inputs` and `outputs`, with the delays that it needs.
///
/// Any Var may be an input: what only it needed is left out. The result is a clone of that part, so
/// `var` finds its Vars by name or by the source's. Throws, naming it, if the part needs an input
/// of the graph that is not among `inputs`.
template <class T>
[[nodiscard]] Graph<T> extract(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                               const std::vector<Var<T>>& outputs,
                               const CloneOptions& options = {});

struct GraftOptions {
  std::string name = {};  ///< The prefix of the copies' names. By default, the next free number.
  bool share_parameters = true;
  bool share_constants = true;  ///< Another graph than their own always gets copies.
};

/// The Vars that stand for a grafted part's inputs and outputs.
template <class T = float>
struct Graft {
  std::vector<Var<T>> inputs;
  std::vector<Var<T>> outputs;
};

/// Adds to `graph` a copy of the part between `inputs` and `outputs`, which are Vars of that graph
/// or of one other.
///
/// The copy reads `onto`, one Var for each input; pass `inputs` again to share them. If `onto` is
/// empty, the inputs are copied, with their values. Delays start from their initial values. Adds
/// nothing if it throws.
template <class T>
Graft<T> graft(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
               const std::vector<Var<T>>& outputs, const std::vector<Var<T>>& onto = {},
               const GraftOptions& options = {});

}  // namespace tickgraph
