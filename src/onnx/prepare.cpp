// What happens to a file before its nodes are lowered.

#include <algorithm>
#include <set>
#include <tuple>

#include "formats/source.hpp"
#include "onnx/call.hpp"
#include "tickgraph/formats/onnx.hpp"

namespace tickgraph::formats::onnx {
namespace {

using NameSet = std::set<std::string>;

/// Puts the nodes of each function in the place of its calls.
class Inliner {
 public:
  Inliner(const std::vector<LocalFunction>& functions, Budget& budget) : budget_(budget) {
    for (const LocalFunction& function : functions)
      functions_[key_of(function.signature)] = &function;
  }

  Body inlined(const Body& body) { return copy_of(body, {}, 0); }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;

  /// One call, or with no function the file's own graph.
  struct Frame {
    std::string renamed(const std::string& name) const {
      const auto found = arguments.find(name);
      return found != arguments.end() ? found->second : name.empty() ? name : prefix + name;
    }

    const LocalFunction* function = nullptr;
    const Node* caller = nullptr;
    std::string prefix = {};
    std::map<std::string, std::string> arguments = {};
  };

  static Key key_of(const Node& node) { return {node.domain, node.type, node.overload}; }

  /// The caller's attribute, or else the function's default. Null if there is neither.
  static const Attribute* referred(const Attribute& attribute, const Frame& frame) {
    if (frame.function == nullptr) throw Error("it is damaged: a reference is in no function");
    for (const Node* node : {frame.caller, &frame.function->signature}) {
      const auto found = std::ranges::find(node->attributes, attribute.reference, &Attribute::name);
      if (found != node->attributes.end()) return &*found;
    }
    return nullptr;
  }

  void rename(std::string& name, const Frame& frame) {
    name = frame.renamed(name);
    budget_.spend(1, sizeof(std::string) + name.size());
  }

  Body copy_of(const Body& body, const Frame& frame, std::size_t depth) {
    Body copy{{}, body.initializers, body.inputs, body.outputs};
    for (auto& [name, tensor] : copy.initializers) rename(name, frame);
    for (Declaration& input : copy.inputs) rename(input.name, frame);
    for (Declaration& output : copy.outputs) rename(output.name, frame);
    for (const Node& node : body.nodes) add(node, frame, depth, copy.nodes);
    return copy;
  }

  void add(const Node& original, const Frame& frame, std::size_t depth, std::vector<Node>& nodes) {
    budget_.check_depth(depth);
    budget_.spend(
        2, sizeof(Node) + original.name.size() + original.type.size() + original.domain.size());
    Node node = original;
    for (std::string& name : node.inputs) rename(name, frame);
    for (std::string& name : node.outputs) rename(name, frame);
    if (frame.function != nullptr) node.opset = frame.function->signature.opset;
    if (frame.function != nullptr && node.name.empty()) node.name = frame.caller->name;
    node.attributes.clear();
    for (const Attribute& attribute : original.attributes) {
      const Attribute* source =
          attribute.reference.empty() ? &attribute : referred(attribute, frame);
      if (source == nullptr) continue;
      if (source != &attribute && source->graph) throw Error("a function cannot take a subgraph");
      Attribute& copy = node.attributes.emplace_back(*source);
      copy.name = attribute.name;
      budget_.spend(1 + copy.integers.size() + copy.reals.size() + copy.name.size(),
                    sizeof(Attribute));
      for (const std::string& text : copy.texts)
        budget_.spend(1, sizeof(std::string) + text.size());
      if (copy.graph) copy.graph = std::make_shared<Body>(copy_of(*copy.graph, frame, depth + 1));
    }
    const auto function = functions_.find(key_of(node));
    if (function == functions_.end()) return nodes.push_back(std::move(node));
    add_call(node, *function->second, depth + 1, nodes);
  }

  void add_call(const Node& caller, const LocalFunction& function, std::size_t depth,
                std::vector<Node>& nodes) {
    const Node& signature = function.signature;
    if (caller.inputs.size() > signature.inputs.size() ||
        caller.outputs.size() > signature.outputs.size())
      throw Error("it is damaged: a call has more values than the function ", excerpt(caller.type));
    budget_.spend(signature.inputs.size(), 4 * sizeof(std::string));
    Frame frame{&function, &caller, join(caller.type, '#', ++calls_, '/')};
    for (std::size_t i = 0; i < signature.inputs.size(); ++i)
      frame.arguments[signature.inputs[i]] = i < caller.inputs.size() ? caller.inputs[i] : "";
    // An output that is also an input, or comes twice, needs a node to give it a further name.
    std::vector<Node> copies;
    for (std::size_t i = 0; i < caller.outputs.size(); ++i) {
      const std::string& name = caller.outputs[i];
      if (!name.empty() && !frame.arguments.emplace(signature.outputs[i], name).second)
        copies.push_back({"Identity", {frame.renamed(signature.outputs[i])}, {name}});
    }
    for (const Node& node : function.nodes) add(node, frame, depth, nodes);
    nodes.insert(nodes.end(), copies.begin(), copies.end());
  }

  Budget& budget_;
  std::map<Key, const LocalFunction*> functions_;
  std::size_t calls_ = 0;
};

/// Drops the nodes that give nothing `needed`, and adds to that what the others read.
void prune(Body& body, NameSet& needed) {
  for (const Declaration& output : body.outputs) needed.insert(output.name);
  std::vector<Node> kept;
  for (std::size_t index = body.nodes.size(); index-- > 0;) {
    Node& node = body.nodes[index];
    for (std::string& output : node.outputs) {
      if (!needed.contains(output)) output.clear();
    }
    if (std::ranges::all_of(node.outputs, &std::string::empty)) continue;
    needed.insert(node.inputs.begin(), node.inputs.end());
    for (Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      const auto subgraph = std::make_shared<Body>(*attribute.graph);
      NameSet read;
      prune(*subgraph, read);
      needed.merge(read);
      attribute.graph = subgraph;
    }
    kept.push_back(std::move(node));
  }
  body.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

Names names_of(const std::vector<Declaration>& declarations) {
  Names names;
  for (const Declaration& declaration : declarations) names.push_back(declaration.name);
  return names;
}

void check_names(const Body& body, const OnnxOptions& options) {
  NameSet named;
  const auto require_input = [&](const char* option, const std::string& name) {
    const Names inputs = names_of(body.inputs);
    if (std::ranges::count(inputs, name) == 0)
      throw Error('`', option, "` must name inputs, which are ", excerpts(inputs), ", got ",
                  excerpt(name));
    if (!named.insert(name).second)
      throw Error("the options name the input ", excerpt(name), " twice");
  };
  const auto require_value = [&](const char* option, const std::string& name) {
    const Names outputs = names_of(body.outputs);
    const auto gives_it = [&](const Node& node) {
      return std::ranges::count(node.outputs, name) > 0;
    };
    if (std::ranges::count(outputs, name) > 0 ||
        (!name.empty() && std::ranges::any_of(body.nodes, gives_it)))
      return;
    throw Error('`', option, "` must name outputs, which are ", excerpts(outputs),
                ", or the results of nodes, got ", excerpt(name));
  };
  for (const auto& [name, numbers] : options.fixed) require_input("fixed", name);
  for (const std::string& name : options.outputs) require_value("outputs", name);
  for (const auto& [input, output] : options.state) {
    require_input("state", input);
    require_value("state", output);
  }
}

void choose_outputs(Body& body, const OnnxOptions& options) {
  std::erase_if(body.outputs, [&](const Declaration& output) {
    return !options.outputs.empty() ||
           std::ranges::count(options.state, output.name, &OnnxOptions::State::output) > 0;
  });
  for (const std::string& name : options.outputs) body.outputs.push_back({name});
  if (body.outputs.empty()) throw Error("all its outputs are state; name one in `outputs`");
}

/// An input stays, though nothing reads it, unless it has a default or the outputs were chosen.
void drop_unread(File& file, const NameSet& needed, bool inputs_too) {
  NameSet dropped;
  std::erase_if(file.body.initializers, [&](const auto& initializer) {
    if (needed.contains(initializer.first)) return false;
    dropped.insert(initializer.first);
    return true;
  });
  std::erase_if(file.body.inputs, [&](const Declaration& input) {
    if (!dropped.contains(input.name) && (!inputs_too || needed.contains(input.name))) return false;
    for (std::size_t i = 0; input.axes && i < input.axes->size(); ++i)
      file.unread_symbols.insert({(*input.axes)[i].symbol, join(input.name, '[', i, ']')});
    return true;
  });
}

}  // namespace

File prepared(File file, const OnnxOptions& options, Budget& budget) {
  if (const std::string objection = objection_to_opset(file.opset);
      file.opset != 0 && !objection.empty())
    throw Error(objection);
  if (file.body.outputs.empty()) throw Error("it is damaged: its graph has no outputs");
  check_names(file.body, options);
  if (!file.functions.empty()) file.body = Inliner(file.functions, budget).inlined(file.body);
  file.functions.clear();
  choose_outputs(file.body, options);
  fuse_formulas(file);
  NameSet needed;
  for (const auto& [input, output] : options.state) needed.insert({input, output});
  prune(file.body, needed);
  drop_unread(file, needed, !options.outputs.empty());
  return file;
}

}  // namespace tickgraph::formats::onnx
