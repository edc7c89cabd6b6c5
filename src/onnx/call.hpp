#pragma once

// What the lowering of one node sees, and the table of operators.

#include <span>
#include <string_view>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {

class Scope;

/// The domain of the nodes that replace formulas.
inline constexpr std::string_view own_domain = "tickgraph";

/// Each accessor throws if the node lacks what is asked for, or has it in another form.
struct Call {
  bool has(std::size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }
  const Value& input(std::size_t index) const;
  /// An input of a floating-point type.
  const Value& real(std::size_t index) const;
  /// One that is a layer's weight, even if it is a lone number.
  Value weight(std::size_t index) const { return builder.learned(real(index)); }
  Values all_inputs() const;

  // Inputs that must be known at import.
  const Tensor& known(std::size_t index) const;
  Integers integers(std::size_t index) const;
  double number(std::size_t index) const;
  bool is_number(std::size_t index) const;

  // Attributes.
  const Attribute* find(std::string_view name, Attribute::Kind kind) const;
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> otherwise = {}) const;
  bool flag(std::string_view name, bool otherwise = false) const;
  double number(std::string_view name, double otherwise) const;
  std::string text(std::string_view name, const char* otherwise) const;
  Integers integers(std::string_view name, const Integers& otherwise) const;

  /// A list that is an attribute in early opsets, and an input in later ones.
  std::optional<Integers> list(std::string_view name, std::size_t index) const;

  const Node& node;
  std::vector<const Value*> inputs;
  std::int64_t opset;
  Builder& builder;
  std::string hint;  ///< A name for its module.
  Scope& scope;
  Values more = {};  ///< The outputs after the first.
};

/// Positions among `rank` axes, where -1 is the last. Throws if one does not exist or comes twice.
Order positions_of(const Integers& axes, std::size_t rank);

struct Operator {
  std::string_view type;  ///< After its domain and a dot, if it has one.
  Value (*lower)(Call&);
  std::size_t most_inputs;

  /// The attributes that `lower` honours, with spaces between. "mode=a|b" also lists the values.
  std::string_view attributes = {};
};

std::span<const Operator> shape_operators();
std::span<const Operator> indexing_operators();
std::span<const Operator> arithmetic_operators();
std::span<const Operator> layer_operators();
std::span<const Operator> image_operators();
std::span<const Operator> recurrent_operators();
std::span<const Operator> resize_operators();
std::span<const Operator> control_operators();
std::span<const Operator> learning_operators();

/// Null if the node's is not supported.
const Operator* operator_of(const Node& node);

/// What is wrong with a node whatever its inputs are.
Names objections_to(const Node& node, std::int64_t opset);
/// Empty if it is supported.
std::string objection_to_opset(std::int64_t opset);

/// Replaces the nodes that spell out an activation or a normalization by one.
void fuse_formulas(File& file);

/// The node's output, with what is known of it from free sizes. It may become a constant.
Value follow_sizes(const Call& c, Value output);
/// A free size that the value's numbers follow from, with constants. It is 1 for any other value.
Dim free_size_in(const Value& value);
/// As `FromSizes` has them, for a constant too.
std::optional<Dims> conditions_of(const Value& value);

/// A product whose right factor may be a layer's weights.
Value layer_product(Builder& builder, const Value& a, const Value& b);
Value einsum(Call& c);

/// Runs the module `family` + "1d" or "2d", which gives these sizes after the batch.
Value image_module(Builder& builder, Value x, const char* family, const Settings& settings,
                   const Dims& sizes, const WeightIds& weights = {});

/// ArgMax or ArgMin, without the axis.
Value position_of_extreme(Builder& builder, const Value& value, std::size_t axis, const char* type);

/// Sum, Mean, Max or Min over some axes.
Value reduced(Builder& builder, Value value, const char* type, const Order& axes, bool keep);

/// Adds positions before and after one axis. `mode` is that of the Pad modules.
Value padded(Builder& builder, const Value& value, std::size_t axis, const Integers& sides,
             const std::string& mode, double fill);

}  // namespace tickgraph::formats::onnx
