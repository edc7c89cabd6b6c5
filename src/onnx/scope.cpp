#include "onnx/scope.hpp"

#include <algorithm>

#include "formats/source.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// What lowering a node counts for, so that the limits bound the time that loops take.
constexpr std::size_t bytes_for_a_node = 1024;

/// Carries the problems of a subgraph to its node's scope.
struct Refused : Error {
  explicit Refused(Problems problems)
      : Error("its subgraph is refused"), problems(std::move(problems)) {}
  Problems problems;
};

/// One without a name goes by that of its output.
const std::string& label_of(const Node& node) {
  if (!node.name.empty()) return node.name;
  return *std::ranges::find_if_not(node.outputs, &std::string::empty);
}

std::string kind_of(const Node& node) {
  const std::string type = excerpt(node.type);
  return type.substr(1, type.size() - 2) + " node";
}

/// PyTorch's "/block/layers/layers.0/Conv" is in the module "block.layers.0".
std::string hint_for(const Node& node) {
  std::string name = node.name.starts_with('/') ? "" : node.name;
  std::string last;
  for (std::size_t start = 1, end = 0; node.name.starts_with('/'); start = end + 1) {
    end = node.name.find('/', start);
    if (end == std::string::npos) break;
    const std::string scope = node.name.substr(start, end - start);
    const bool repeats = !last.empty() && scope.starts_with(last + '.');
    name += repeats ? scope.substr(last.size()) : join(name.empty() ? "" : ".", scope);
    last = scope;
  }
  return name.empty() ? node.type : name;
}

/// The inputs' free axes that a size is a multiple of, or else all of them.
Names symbols_behind(Dim size, const std::map<std::string, Dim>& symbols) {
  Names factors;
  Names all;
  for (const auto& [symbol, dim] : symbols) {
    if (dim.fixed()) continue;
    all.push_back(symbol);
    if (size.symbols % dim.symbols == 0) factors.push_back(symbol);
  }
  return factors.empty() ? all : factors;
}

/// A node that cannot take the free size of a slice is tried again with its full length.
Value lower_node(Call& call) {
  const auto lower = operator_of(call.node)->lower;
  try {
    return lower(call);
  } catch (const Error&) {
    Call again = call;
    std::vector<std::optional<Value>> full(call.inputs.size());
    for (std::size_t i = 0; i < full.size(); ++i) {
      if (call.has(i)) full[i] = call.builder.at_full_length(call.input(i));
      if (full[i]) again.inputs[i] = &*full[i];
    }
    if (std::ranges::none_of(full, &std::optional<Value>::has_value)) throw;
    again.more.clear();
    Value first = lower(again);
    call.more = again.more;
    return first;
  }
}

/// Whether the node gives the same whenever its weights are the same, and in training too.
bool is_settled(const Call& call) {
  const auto is_open = [](const Value* input) {
    return input != nullptr && (!input->known || free_size_in(*input) != 1);
  };
  return call.node.type != "Dropout" && call.node.type != "BatchNormalization" &&
         std::ranges::none_of(call.inputs, is_open) &&
         std::ranges::count(call.node.attributes, Attribute::Kind::graph, &Attribute::kind) == 0;
}

/// Any operator can be a part of a formula for weights or for a shape, since its steps can run.
Value with_numbers(const Call& call, Value output) {
  if (output.known || !is_settled(call) || !shape_of(output.dims()).known()) return output;
  try {
    output.known = std::make_shared<Tensor>(call.builder.evaluated(output));
  } catch (const Error&) {
    return output;  // The error returns when the graph is built or run.
  }
  output.learned = std::ranges::any_of(
      call.inputs, [](const Value* input) { return input != nullptr && input->learned; });
  return output.learned ? output : call.builder.constant(output.known);
}

Values outputs_of(Call& call) {
  call.builder.budget.spend(1, bytes_for_a_node);
  Values outputs{lower_node(call)};
  outputs.insert(outputs.end(), call.more.begin(), call.more.end());
  while (outputs[0].rank() < call.node.least_rank)
    outputs[0] = call.builder.unsqueezed(outputs[0], {0});
  for (std::size_t i = 0; i < call.node.outputs.size(); ++i) {
    if (call.node.outputs[i].empty()) continue;
    if (i >= outputs.size()) throw Error("output ", i, " is not supported");
    static_cast<void>(shape_of(outputs[i].dims()));
    outputs[i] = follow_sizes(call, with_numbers(call, outputs[i]));
    call.builder.note_sizes(outputs[i]);
  }
  return outputs;
}

}  // namespace

void check_type(Type type) {
  if (type == Type{}) throw Error("only tensors are supported");
  if (!is_real(type) && !is_whole(type)) throw Error("the type ", type, " is not supported");
}

Scope::Scope(Shared& shared, const Body& body, const Scope* outer)
    : shared(shared), body_(body), outer_(outer) {
  for (const Node& node : body.nodes) {
    for (const std::string& name : node.inputs) ++readers_[name];
  }
}

std::optional<Value>& Scope::define(const std::string& name) {
  const auto [entry, is_new] = values_.try_emplace(name);
  if (!is_new) throw Error("it is damaged: two values are named ", excerpt(name));
  return entry->second;
}

const std::optional<Value>& Scope::find(const std::string& name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->values_.find(name);
    if (found != scope->values_.end()) return found->second;
  }
  throw Error("it is damaged: ", excerpt(name), " is read before anything gives it");
}

void Scope::attempt(const std::string& kind, const std::string& name,
                    const std::function<void()>& action) {
  try {
    action();
  } catch (const Refused& error) {
    problems.add(error.problems);
  } catch (const NeedsSize& error) {
    const Names names = symbols_behind(error.size, shared.symbols);
    problems.add(kind, name,
                 names.empty() ? "it needs a size that is the same in every round of its loop"
                               : "it needs a fixed size; give `sizes` for " + excerpts(names));
  } catch (const Error& error) {
    problems.add(kind, name, error.what());
  }
}

void Scope::attempt(const Node& node, const std::function<void()>& action) {
  attempt(kind_of(node), label_of(node), action);
}

Value Scope::initializer(const std::string& name, const SharedTensor& tensor) {
  check_type(tensor->type);
  auto [entry, is_new] = shared.initializers.try_emplace(tensor.get());
  if (is_new || !entry->second.known) entry->second = shared.builder.initializer(name, tensor);
  Value value = entry->second;
  value.in_formulas = value.rank() == 0 && readers_[name] > 1;
  return value;
}

void Scope::add_nodes() {
  const std::size_t origin = shared.builder.origin;
  for (const Node& node : body_.nodes) add_node(node);
  shared.builder.origin = origin;
}

void Scope::add_node(const Node& node) {
  Builder& builder = shared.builder;
  builder.origin = shared.hints.size();
  shared.hints.push_back(hint_for(node));
  shared.nodes.push_back(&node);
  builder.plan.places.push_back(kind_of(node) + ' ' + excerpt(label_of(node)));
  Call call{node, {}, node.opset != 0 ? node.opset : shared.opset, builder, shared.hints.back(),
            *this};
  bool ready = true;
  for (const std::string& name : node.inputs) {
    const bool present = !name.empty() && find(name);
    call.inputs.push_back(present ? &*find(name) : nullptr);
    ready = ready && (present || name.empty());
  }
  for (const std::string& objection : objections_to(node, call.opset)) {
    problems.add(kind_of(node), label_of(node), objection);
    ready = false;
  }
  Values outputs;
  if (ready) attempt(node, [&] { outputs = outputs_of(call); });
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    std::optional<Value>& value = define(node.outputs[i]);
    if (i < outputs.size()) value = outputs[i];
  }
}

Values Scope::run(const Body& subgraph, const Values& inputs) const {
  shared.builder.budget.spend(1 + inputs.size() + subgraph.outputs.size() + subgraph.nodes.size() +
                                  subgraph.initializers.size(),
                              bytes_for_a_node);
  if (inputs.size() != subgraph.inputs.size())
    throw Error("its subgraph must have ", inputs.size(), " inputs, got ", subgraph.inputs.size());
  Scope inner(shared, subgraph, this);
  for (std::size_t i = 0; i < inputs.size(); ++i) inner.define(subgraph.inputs[i].name) = inputs[i];
  for (const auto& [name, tensor] : subgraph.initializers)
    inner.define(name) = inner.initializer(name, tensor);
  inner.add_nodes();
  Values outputs;
  for (const Declaration& output : subgraph.outputs) {
    if (const std::optional<Value>& value = inner.find(output.name)) outputs.push_back(*value);
  }
  if (!inner.problems.empty() || outputs.size() < subgraph.outputs.size())
    throw Refused(inner.problems);
  return outputs;
}

}  // namespace tickgraph::formats::onnx
