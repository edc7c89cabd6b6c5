#pragma once

// Lowers the nodes of a graph or a subgraph. A node that is refused leaves its outputs without a
// value, and the nodes that read those get only the checks that need none.

#include <set>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {

/// What all scopes of one import share.
struct Shared {
  /// A size that a node takes to be 1. Every output must need the step that checks it.
  struct Assumption {
    const Node* node;
    Dim size;
    Port check;
  };

  Builder& builder;
  std::int64_t opset;
  bool streaming;

  std::map<std::string, Dim> symbols = {};  ///< The axes of the inputs, by name.
  std::set<std::string> read_at_import = {};
  Names hints = {};                            ///< By origin: a name for its module.
  std::vector<const Node*> nodes = {};         ///< By origin.
  std::set<std::size_t> optional_inputs = {};  ///< Steps that go if no output needs them.
  Dims recurrent_times = {};                   ///< The lengths of what runs in a Scan.
  std::vector<Assumption> assumptions = {};
  std::map<const Tensor*, Value> initializers = {};  ///< Of subgraphs, which may run many times.
};

class Scope {
 public:
  Scope(Shared& shared, const Body& body, const Scope* outer = nullptr);

  /// Each throws if the file is damaged.
  std::optional<Value>& define(const std::string& name);
  const std::optional<Value>& find(const std::string& name) const;

  /// Runs `action`, and notes its error as a problem.
  void attempt(const std::string& kind, const std::string& name,
               const std::function<void()>& action);
  void attempt(const Node& node, const std::function<void()>& action);

  Value initializer(const std::string& name, const SharedTensor& tensor);
  void add_nodes();

  /// The outputs of a subgraph of the present node. Throws if any of its nodes is refused.
  Values run(const Body& subgraph, const Values& inputs) const;

  Shared& shared;
  Problems problems;

 private:
  void add_node(const Node& node);

  const Body& body_;
  const Scope* outer_;
  std::map<std::string, std::size_t> readers_;
  std::map<std::string, std::optional<Value>> values_;
};

/// Throws unless it is a tensor of real or whole numbers.
void check_type(Type type);

}  // namespace tickgraph::formats::onnx
