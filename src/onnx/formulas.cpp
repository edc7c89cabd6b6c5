// Finds the activations and normalizations that exporters spell out, and makes one node of each.
// The nodes of the formula stay, for whatever else reads them.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// A number times some values.
struct Product {
  double coefficient = 1;
  Names factors = {};
};

/// Whether they agree as well as a few `float`s can.
bool is_near(double a, double b) { return std::abs(a - b) <= 2e-7 * std::abs(b); }

class Matcher {
 public:
  Matcher(const Body& body, std::int64_t opset, bool has_defaults, const Matcher* outer = nullptr)
      : opset_(opset), outer_(outer) {
    for (const auto& [name, tensor] : body.initializers) tensors_[name] = tensor.get();
    for (const Declaration& input : body.inputs) {
      // The user may set such an input, and in a subgraph it hides an outer value.
      const Tensor*& tensor = tensors_[input.name];
      if (has_defaults && tensor != nullptr && tensor->size() == 1) tensor = nullptr;
    }
  }

  void visit(Body& body) {
    for (Node& node : body.nodes) {
      for (Attribute& attribute : node.attributes) {
        if (!attribute.graph) continue;
        const auto subgraph = std::make_shared<Body>(*attribute.graph);
        Matcher(*subgraph, opset_, true, this).visit(*subgraph);
        attribute.graph = subgraph;
      }
      for (const std::string& output : node.outputs) tensors_.try_emplace(output);
      if (node.outputs.size() != 1 || !node.domain.empty()) continue;
      if (node.type == "Constant" && node.attributes.size() == 1)
        tensors_[node.outputs[0]] = node.attributes[0].tensor.get();
      if (node.attributes.empty() && node.inputs.size() == 2) fuse(node);
      producers_.try_emplace(node.outputs[0], &node);
    }
  }

 private:
  void fuse(Node& node) {
    if (node.type == "Sub") fuse_log_softmax(node);
    if (node.type == "Mul" || node.type == "Div") fuse_activation(node);
    if (node.type == "Mul" || node.type == "Div") fuse_standardization(node);
    if (node.type == "Mul" || node.type == "Add") fuse_scale_or_offset(node);
    if (node.type == "MatMul") fuse_lookup(node);
  }

  const Node* producer(const std::string& name, std::string_view type) const {
    const auto found = producers_.find(name);
    return found != producers_.end() && found->second->type == type ? found->second : nullptr;
  }

  /// The inputs of the node that gives `name`, if it is of this type. Otherwise none.
  Names inputs_of(const std::string& name, std::string_view type, std::size_t count) const {
    const Node* node = producer(name, type);
    const bool fits = node != nullptr && node->inputs.size() == count && node->attributes.empty();
    return fits ? node->inputs : Names();
  }

  std::string argument_of(const std::string& name, std::string_view type) const {
    const Names inputs = inputs_of(name, type, 1);
    return inputs.empty() ? "" : inputs[0];
  }

  const Tensor* tensor_named(const std::string& name) const {
    const auto found = tensors_.find(name);
    if (found != tensors_.end()) return found->second;
    return outer_ != nullptr ? outer_->tensor_named(name) : nullptr;
  }

  /// NaN unless it is one real number. Its axes count towards those of the formula.
  double number(const std::string& name) {
    const Tensor* tensor = tensor_named(name);
    if (tensor == nullptr || !is_real(tensor->type) || tensor->size() != 1) return std::nan("");
    rank_ = std::max(rank_, tensor->shape.rank());
    return tensor->real(0);
  }

  /// The x of "x + number", in either order. Empty if it is something else.
  std::string beside(const std::string& name, double addend) {
    const Names inputs = inputs_of(name, "Add", 2);
    if (inputs.empty()) return {};
    if (number(inputs[1]) == addend) return inputs[0];
    return number(inputs[0]) == addend ? inputs[1] : "";
  }

  /// Takes the node apart, a few levels deep, unless it is no product.
  bool expand(const Node& node, const std::string& x, Product& product, int depth) {
    if (!node.attributes.empty() || node.inputs.size() != (node.type == "Neg" ? 1 : 2))
      return false;
    if (node.type != "Neg" && node.type != "Mul" && node.type != "Div" && node.type != "Pow")
      return false;
    const double last = node.type == "Neg" ? -1 : number(node.inputs[1]);
    if (node.type == "Div" ? std::isnan(last) : node.type == "Pow" && last != 2 && last != 3)
      return false;
    for (int i = 0; i < (node.type == "Pow" ? last : 1); ++i)
      multiply(product, node.inputs[0], x, depth);
    if (node.type == "Mul") multiply(product, node.inputs[1], x, depth);
    if (node.type == "Div" || node.type == "Neg") product.coefficient /= last;
    return true;
  }

  /// `x` stays whole.
  void multiply(Product& product, const std::string& name, const std::string& x, int depth) {
    if (name != x && !std::isnan(number(name))) {
      product.coefficient *= number(name);
      return;
    }
    const auto found = producers_.find(name);
    if (name == x || depth == 0 || found == producers_.end() ||
        !expand(*found->second, x, product, depth - 1))
      product.factors.push_back(name);
  }

  /// The c of "c x^power", or NaN.
  double coefficient(const std::string& name, const std::string& x, std::size_t power = 1) {
    Product product;
    multiply(product, name, x, 3);
    return product.factors == Names(power, x) ? product.coefficient : std::nan("");
  }

  /// Whether it is sqrt(2 / pi) (x + 0.044715 x^3).
  bool is_cubic(const std::string& name, const std::string& x) {
    Product outer;
    multiply(outer, name, x, 2);
    const Names terms = outer.factors.size() == 1 ? inputs_of(outer.factors[0], "Add", 2) : Names();
    return !terms.empty() && std::ranges::count(terms, x) == 1 &&
           is_near(outer.coefficient, std::numbers::sqrt2 * std::numbers::inv_sqrtpi) &&
           is_near(coefficient(terms[terms[0] == x ? 1 : 0], x, 3), 0.044715);
  }

  /// The activation that is `scale` x `gate`. Empty if there is none.
  std::string activation_of(const std::string& x, const std::string& gate, double scale) {
    constexpr double root = 1 / std::numbers::sqrt2;
    if (is_near(scale, 0.5)) {
      if (is_near(coefficient(argument_of(gate, "Erfc"), x), -root)) return "gelu";
      const std::string odd = beside(gate, 1);
      if (is_near(coefficient(argument_of(odd, "Erf"), x), root)) return "gelu";
      if (is_cubic(argument_of(odd, "Tanh"), x)) return "gelu_tanh";
    }
    if (const Names clip = inputs_of(gate, "Clip", 3); !clip.empty() && is_near(scale, 1.0 / 6)) {
      if (beside(clip[0], 3) == x && number(clip[1]) == 0 && number(clip[2]) == 6)
        return "hard_swish";
    }
    if (scale != 1) return {};
    if (const Node* hard = producer(gate, "HardSigmoid");
        hard != nullptr && hard->inputs == Names{x}) {
      const auto is_standard = [](const Attribute& a) {
        return a.reals.size() == 1 && (a.name == "alpha" || a.name == "beta") &&
               is_near(a.reals[0], a.name == "alpha" ? 1.0 / 6 : 0.5);
      };
      if (std::ranges::all_of(hard->attributes, is_standard) &&
          std::ranges::count(hard->attributes, "alpha", &Attribute::name) == 1)
        return "hard_swish";
    }
    return coefficient(argument_of(gate, "Sigmoid"), x) == 1 ? "silu" : "";
  }

  void replace(Node& node, const char* type, Names inputs,
               std::vector<Attribute> attributes) const {
    node = {type,      std::move(inputs),      node.outputs, std::move(attributes),
            node.name, std::string(own_domain)};
    node.least_rank = rank_;
  }

  void fuse_activation(Node& node) {
    Names candidates = node.inputs;
    for (const std::string& name : node.inputs) {
      for (const char* type : {"Mul", "Div"})
        std::ranges::copy(inputs_of(name, type, 2), std::back_inserter(candidates));
    }
    for (const std::string& x : candidates) {
      rank_ = 0;
      Product product;
      if (x.empty() || !expand(node, x, product, 1) || product.factors.size() != 2 ||
          std::erase(product.factors, x) != 1)
        continue;
      const std::string name = activation_of(x, product.factors[0], product.coefficient);
      if (name.empty()) continue;
      return replace(node, "Activate", {x},
                     {{.name = "name", .kind = Attribute::Kind::text, .texts = {name}}});
    }
  }

  /// The axes, if `name` reduces `x` along some, and keeps them. Otherwise none.
  Integers reduced_axes(const std::string& name, std::string_view type, std::string& x) const {
    const Node* node = producer(name, type);
    if (node == nullptr || node->inputs.empty() || node->inputs.size() > 2) return {};
    Integers axes;
    for (const Attribute& attribute : node->attributes) {
      if (attribute.name == "axes") {
        axes.insert(axes.end(), attribute.integers.begin(), attribute.integers.end());
      } else if (attribute.name != "noop_with_empty_axes" &&
                 (attribute.name != "keepdims" || attribute.integers != Integers{1})) {
        return {};
      }
    }
    if (node->inputs.size() == 2) {
      const Tensor* list = tensor_named(node->inputs[1]);
      if (list == nullptr || list->type != Type::int64 || list->size() > Shape::max_rank) return {};
      for (const Dim axis : list->wholes()) axes.push_back(axis.factor);
    }
    x = node->inputs[0];
    return axes;
  }

  /// s - log(sum(exp(s))), where s = x - max(x). Spelled out, it loses the smallest terms.
  void fuse_log_softmax(Node& node) const {
    const Names shift = inputs_of(node.inputs[0], "Sub", 2);
    const std::string sum = argument_of(node.inputs[1], "Log");
    if (shift.empty() || (node.opset != 0 ? node.opset : opset_) < 13) return;
    std::string x;
    std::string terms;
    const Integers axes = reduced_axes(shift[1], "ReduceMax", x);
    if (axes.size() != 1 || x != shift[0] || reduced_axes(sum, "ReduceSum", terms) != axes) return;
    if (inputs_of(terms, "Exp", 1) != Names{node.inputs[0]}) return;
    node.type = "LogSoftmax";
    node.inputs = {x};
    node.attributes = {{.name = "axis", .kind = Attribute::Kind::integer, .integers = axes}};
  }

  /// d / sqrt(mean(d d) + epsilon), where d = x - mean(x).
  void fuse_standardization(Node& node) {
    rank_ = 0;
    const Names centred = inputs_of(node.inputs[0], "Sub", 2);
    const std::string root =
        node.type == "Div" ? node.inputs[1] : argument_of(node.inputs[1], "Reciprocal");
    const Names sum = inputs_of(argument_of(root, "Sqrt"), "Add", 2);
    if (centred.empty() || sum.empty()) return;
    std::string x;
    std::string squares;
    const Integers axes = reduced_axes(centred[1], "ReduceMean", x);
    const double epsilon = number(sum[1]);
    if (axes.empty() || x != centred[0] || reduced_axes(sum[0], "ReduceMean", squares) != axes ||
        !(epsilon > 0 && epsilon < 1) || coefficient(squares, node.inputs[0], 2) != 1)
      return;
    replace(node, "Standardize", {x},
            {{.name = "axes", .kind = Attribute::Kind::integers, .integers = axes},
             {.name = "epsilon", .kind = Attribute::Kind::real, .reals = {epsilon}}});
  }

  void fuse_scale_or_offset(Node& node) {
    for (const std::size_t side : {0, 1}) {
      const Node* inner = producer(node.inputs[side], "Standardize");
      const Tensor* weight = tensor_named(node.inputs[1 - side]);
      if (inner == nullptr || inner->domain.empty() || weight == nullptr || weight->size() < 2 ||
          inner->inputs.size() != (node.type == "Mul" ? 1 : 2))
        continue;
      Names inputs = inner->inputs;
      inputs.push_back(node.inputs[1 - side]);
      rank_ = inner->least_rank;
      return replace(node, "Standardize", inputs, inner->attributes);
    }
  }

  /// (ids == [0, 1, 2...]) W, which is how TensorFlow embeds with one_hot.
  void fuse_lookup(Node& node) {
    const Node* cast = producer(node.inputs[0], "Cast");
    const Tensor* table = tensor_named(node.inputs[1]);
    if (cast == nullptr || cast->inputs.size() != 1 || table == nullptr) return;
    const Names sides = inputs_of(cast->inputs[0], "Equal", 2);
    const Tensor* tokens = sides.empty() ? nullptr : tensor_named(sides[1]);
    if (tokens == nullptr || !is_whole(tokens->type) || tokens->size() < 2 ||
        tokens->shape.back() != tokens->size() || table->shape.rank() != 2 ||
        table->shape[0] != tokens->size() || !holds_weights(*table))
      return;
    for (std::size_t i = 0; i < tokens->size(); ++i) {
      if (tokens->whole(i) != static_cast<std::int64_t>(i)) return;
    }
    rank_ = tokens->shape.rank();
    replace(node, "Lookup", {sides[0], node.inputs[1], sides[1]}, {});
  }

  std::int64_t opset_;
  const Matcher* outer_;
  std::size_t rank_ = 0;  ///< The most axes of a number in the present formula.
  std::map<std::string, const Node*> producers_;
  std::map<std::string, const Tensor*> tensors_;  ///< Null for any other value of this scope.
};

}  // namespace

void fuse_formulas(File& file) {
  Matcher(file.body, file.opset, file.ir_version >= 4).visit(file.body);
}

}  // namespace tickgraph::formats::onnx
