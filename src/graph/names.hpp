#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "graph/node.hpp"

namespace tickgraph::detail {

/// The names of a graph's Vars. Most have none, so they are kept beside the nodes.
template <class T>
class Names {
 public:
  /// Replaces the output's name; an empty one removes it. Throws if another output has it.
  void give(Output<T> output, const std::string& name);

  /// Hands a name, if there is one, to an output that has none. It allocates nothing.
  void move(Output<T> from, Output<T> to);

  /// Empty if it has none.
  const std::string& of(Output<T> output) const;

  /// Throws if no output has this name.
  Output<T> find(const std::string& name) const;
  bool taken(const std::string& name) const { return outputs_.contains(name); }

  /// For messages: "input 'x'", "an unnamed delay", "Var 'y'", "the output of Linear 'hidden'".
  std::string place(Output<T> output) const;

  /// For the Var names of a part that was grafted: the number below which no prefix was free for
  /// them. It is emptied whenever a name becomes free, a weight's too.
  std::map<std::vector<std::string>, std::size_t> untried_prefixes;

 private:
  std::unordered_map<std::string, Output<T>> outputs_;
  std::unordered_map<const Slot<T>*, std::string> names_;
};

const char* to_string(NodeKind kind);

}  // namespace tickgraph::detail
