#include "onnx/call.hpp"

#include <algorithm>

#include "formats/source.hpp"
#include "onnx/scope.hpp"

namespace tickgraph::formats::onnx {
namespace {

using Kind = Attribute::Kind;

constexpr std::int64_t first_opset = 7;
constexpr std::int64_t last_opset = 29;

std::vector<std::string_view> words_of(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

/// Empty if the operator honours the attribute.
std::string objection_to(const Attribute& attribute, const Operator& op) {
  for (const std::string_view entry : words_of(op.attributes, ' ')) {
    const std::size_t sign = entry.find('=');
    if (entry.substr(0, sign) != attribute.name) continue;
    if (sign == std::string_view::npos) return {};
    Names values = attribute.texts;
    for (const std::int64_t number : attribute.integers) values.push_back(join(number));
    for (const double number : attribute.reals) values.push_back(join(number));
    const std::string_view allowed = entry.substr(sign + 1);
    for (const std::string& value : values) {
      if (std::ranges::count(words_of(allowed, '|'), value) > 0) continue;
      return join("the attribute ", attribute.name, " must be ", allowed, ", got ", excerpt(value));
    }
    return values.empty() ? join("the attribute ", attribute.name, " must be ", allowed) : "";
  }
  return join("the attribute ", excerpt(attribute.name), " is not supported");
}

}  // namespace

const Value& Call::input(std::size_t index) const {
  if (!has(index)) throw Error("input ", index, " is missing");
  return *inputs[index];
}

const Value& Call::real(std::size_t index) const {
  const Value& value = input(index);
  if (is_real(value.type)) return value;
  throw Error("input ", index, " must be float or double, got ", value.type);
}

Values Call::all_inputs() const {
  Values values{input(0)};
  for (std::size_t i = 1; i < inputs.size(); ++i) values.push_back(input(i));
  return values;
}

const Tensor& Call::known(std::size_t index) const {
  const SharedTensor& tensor = input(index).known;
  if (!tensor && free_size_in(input(index)) != 1) throw NeedsSize(free_size_in(input(index)));
  if (!tensor)
    throw Error("input ", index, " must follow from initializers, constants and fixed sizes");
  scope.shared.read_at_import.insert(node.inputs[index]);
  return *tensor;
}

Integers Call::integers(std::size_t index) const {
  Integers list;
  for (const Dim dim : known(index).wholes()) list.push_back(dim.value());
  return list;
}

double Call::number(std::size_t index) const {
  const Tensor& tensor = known(index);
  if (tensor.size() == 1) return tensor.real(0);
  throw Error("input ", index, " must be one number, got shape ", tensor.shape);
}

bool Call::is_number(std::size_t index) const {
  return input(index).known && input(index).known->size() == 1;
}

const Attribute* Call::find(std::string_view name, Kind kind) const {
  for (const Attribute& attribute : node.attributes) {
    if (attribute.name != name) continue;
    if (attribute.kind == kind && (kind != Kind::tensor || attribute.tensor)) return &attribute;
    throw Error("the attribute ", name, " has the wrong type");
  }
  return nullptr;
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> otherwise) const {
  if (const Attribute* attribute = find(name, Kind::integer)) return attribute->integers[0];
  if (!otherwise) throw Error("the attribute ", name, " is missing");
  return *otherwise;
}

bool Call::flag(std::string_view name, bool otherwise) const {
  return integer(name, otherwise ? 1 : 0) != 0;
}

double Call::number(std::string_view name, double otherwise) const {
  const Attribute* attribute = find(name, Kind::real);
  return attribute != nullptr ? attribute->reals[0] : static_cast<float>(otherwise);
}

std::string Call::text(std::string_view name, const char* otherwise) const {
  const Attribute* attribute = find(name, Kind::text);
  return attribute != nullptr ? attribute->texts[0] : otherwise;
}

Integers Call::integers(std::string_view name, const Integers& otherwise) const {
  const Attribute* attribute = find(name, Kind::integers);
  return attribute != nullptr ? attribute->integers : otherwise;
}

std::optional<Integers> Call::list(std::string_view name, std::size_t index) const {
  const Attribute* attribute = find(name, Kind::integers);
  if (attribute != nullptr && has(index)) throw Error("it has ", name, " twice");
  if (attribute != nullptr) return attribute->integers;
  return has(index) ? std::optional(integers(index)) : std::nullopt;
}

Order positions_of(const Integers& axes, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (rank > Shape::max_rank) throw Error("at most ", Shape::max_rank, " axes are supported");
  Order order;
  for (const std::int64_t axis : axes) {
    if (axis < -count || axis >= count) throw Error("there is no axis ", axis, " among ", rank);
    order.push_back(static_cast<std::size_t>(axis < 0 ? axis + count : axis));
    if (std::ranges::count(order, order.back()) > 1) throw Error("axis ", axis, " comes twice");
  }
  return order;
}

const Operator* operator_of(const Node& node) {
  static const auto operators = [] {
    std::map<std::string_view, const Operator*> all;
    for (const auto& family : {shape_operators(), indexing_operators(), arithmetic_operators(),
                               layer_operators(), image_operators(), resize_operators(),
                               recurrent_operators(), control_operators(), learning_operators()}) {
      for (const Operator& op : family) all[op.type] = &op;
    }
    return all;
  }();
  const auto found =
      operators.find(node.domain.empty() ? node.type : node.domain + '.' + node.type);
  return found == operators.end() ? nullptr : found->second;
}

std::string objection_to_opset(std::int64_t opset) {
  if (opset >= first_opset && opset <= last_opset) return {};
  return join("the opset must be from ", first_opset, " to ", last_opset, ", got ", opset,
              "; onnx.version_converter changes it");
}

Names objections_to(const Node& node, std::int64_t opset) {
  const Operator* op = operator_of(node);
  if (op == nullptr) {
    if (node.domain.empty() || node.domain == "ai.onnx.ml")
      return {"the operator is not supported"};
    return {join("the operators of ", excerpt(node.domain), " are not supported")};
  }
  Names objections{node.domain.empty() ? objection_to_opset(opset) : ""};
  std::map<std::string_view, int> counts;
  for (const Attribute& attribute : node.attributes) {
    objections.push_back(++counts[attribute.name] == 1
                             ? objection_to(attribute, *op)
                             : join("it has the attribute ", excerpt(attribute.name), " twice"));
  }
  for (std::size_t i = op->most_inputs; i < node.inputs.size(); ++i) {
    if (!node.inputs[i].empty()) objections.push_back(join("input ", i, " is not supported"));
  }
  std::erase(objections, "");
  return objections;
}

}  // namespace tickgraph::formats::onnx
