#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

class Matcher {
 public:
  explicit Matcher(const File& file) : opset_(file.opset) {
    for (const auto& [name, tensor] : file.body.initializers) tensors_[name] = tensor.get();
  }

  /// Nodes come in their order.
  void visit(Node& node) {
    if (!node.domain.empty() || node.outputs.size() != 1) return;
    if (node.type == "Constant" && node.attributes.size() == 1) {
      tensors_[node.outputs[0]] = node.attributes[0].tensor.get();
    }
    const bool binary = node.attributes.empty() && node.inputs.size() == 2;
    if (binary && node.type == "Sub") fuse_log_softmax(node);
    if (binary && node.type == "Mul") {
      for (const std::size_t side : {0, 1}) {
        if (fuse(node, node.inputs[side], node.inputs[1 - side])) break;
      }
    }
    producers_[node.outputs[0]] = &node;
  }

 private:
  /// The inputs of the node that gives `name`, if it is of this type. Otherwise none.
  Names inputs_of(const std::string& name, std::string_view type, std::size_t count) const {
    const auto found = producers_.find(name);
    if (found == producers_.end()) return {};
    const Node& node = *found->second;
    const bool fits = node.type == type && node.inputs.size() == count && node.attributes.empty();
    return fits ? node.inputs : Names();
  }

  const Tensor* tensor_named(const std::string& name) const {
    const auto found = tensors_.find(name);
    return found == tensors_.end() ? nullptr : found->second;
  }

  /// Whether it is this number, as well as a `float` can be.
  bool is(const std::string& name, double number) const {
    const Tensor* tensor = tensor_named(name);
    return tensor != nullptr && is_real(tensor->type) && tensor->shape.rank() == 0 &&
           std::abs(tensor->real(0) - number) <= 6e-8 * number;
  }

  /// The x of "x + number" or "x number", in either order. Empty if it is something else.
  std::string beside(const std::string& name, std::string_view type, double number) const {
    const Names inputs = inputs_of(name, type, 2);
    if (inputs.empty()) return {};
    if (is(inputs[1], number)) return inputs[0];
    return is(inputs[0], number) ? inputs[1] : "";
  }

  /// Whether `name` is 1 + erf(x / sqrt(2)).
  bool is_gate(const std::string& name, const std::string& x) const {
    const Names erf = inputs_of(beside(name, "Add", 1), "Erf", 1);
    if (erf.empty() || x.empty()) return false;
    const Names division = inputs_of(erf[0], "Div", 2);
    if (division.empty()) return beside(erf[0], "Mul", 1 / std::numbers::sqrt2) == x;
    return division[0] == x && is(division[1], std::numbers::sqrt2);
  }

  /// The x if a b is GELU(x), however its three factors are grouped.
  std::string gelu_input(const std::string& a, const std::string& b) const {
    if (is_gate(beside(b, "Mul", 0.5), a)) return a;
    if (std::string x = beside(a, "Mul", 0.5); is_gate(b, x)) return x;
    const Names inner = inputs_of(a, "Mul", 2);
    if (inner.empty() || !is(b, 0.5)) return {};
    if (is_gate(inner[0], inner[1])) return inner[1];
    return is_gate(inner[1], inner[0]) ? inner[0] : "";
  }

  bool fuse(Node& node, const std::string& a, const std::string& b) const {
    const bool silu = inputs_of(b, "Sigmoid", 1) == Names{a};
    const std::string x = silu ? a : gelu_input(a, b);
    if (x.empty()) return false;
    node.type = silu ? "Swish" : "Gelu";
    node.inputs = {x};
    return true;
  }

  /// The axis, if `name` reduces `x` along just one, and keeps it.
  std::optional<std::int64_t> reduced_axis(const std::string& name, std::string_view type,
                                           std::string& x) const {
    const auto found = producers_.find(name);
    if (found == producers_.end()) return {};
    const Node& node = *found->second;
    if (node.type != type || node.inputs.empty() || node.inputs.size() > 2) return {};
    Integers axes;
    for (const Attribute& attribute : node.attributes) {
      if (attribute.name == "axes") {
        axes.insert(axes.end(), attribute.integers.begin(), attribute.integers.end());
      } else if (attribute.name != "keepdims" || attribute.integers != Integers{1}) {
        return {};
      }
    }
    if (node.inputs.size() == 2) {
      const Tensor* list = tensor_named(node.inputs[1]);
      if (list == nullptr || list->type != Type::int64 || list->size() != 1) return {};
      axes.push_back(list->whole(0).factor);
    }
    x = node.inputs[0];
    return axes.size() == 1 ? std::optional(axes[0]) : std::nullopt;
  }

  /// s - log(sum(exp(s))), where s = x - max(x). Spelled out, it loses the smallest terms.
  void fuse_log_softmax(Node& node) const {
    const Names shift = inputs_of(node.inputs[0], "Sub", 2);
    const Names log = inputs_of(node.inputs[1], "Log", 1);
    if (shift.empty() || log.empty() || opset_ < 13) return;
    std::string x;
    std::string terms;
    const auto axis = reduced_axis(shift[1], "ReduceMax", x);
    if (!axis || x != shift[0] || reduced_axis(log[0], "ReduceSum", terms) != axis) return;
    if (inputs_of(terms, "Exp", 1) != Names{node.inputs[0]}) return;
    node.type = "LogSoftmax";
    node.inputs = {x};
    node.attributes = {{.name = "axis", .kind = Attribute::Kind::integer, .integers = {*axis}}};
  }

  std::int64_t opset_;
  std::map<std::string, const Node*> producers_;
  std::map<std::string, const Tensor*> tensors_;
};

}  // namespace

void simplify(File& file) {
  Body& body = file.body;
  Matcher matcher(file);
  for (Node& node : body.nodes) matcher.visit(node);

  std::set<std::string> needed;
  for (const Declaration& output : body.outputs) needed.insert(output.name);
  // A subgraph may read any value, and is not parsed.
  bool keep_all = false;
  std::vector<Node> kept;
  for (std::size_t index = body.nodes.size(); index-- > 0;) {
    Node& node = body.nodes[index];
    for (std::string& output : node.outputs) {
      if (!keep_all && !needed.contains(output)) output.clear();
    }
    if (std::ranges::all_of(node.outputs, &std::string::empty)) continue;
    needed.insert(node.inputs.begin(), node.inputs.end());
    keep_all = keep_all ||
               std::ranges::count(node.attributes, Attribute::Kind::graph, &Attribute::kind) > 0;
    kept.push_back(std::move(node));
  }
  body.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

}  // namespace tickgraph::formats::onnx
