#pragma once

// Adds ONNX nodes for the steps of a plan. Values are known by their names.

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "onnx/plan.hpp"

namespace tickgraph::formats::onnx {

using Attributes = std::vector<Attribute>;

Attribute integer_attribute(const char* name, std::int64_t value);
Attribute real_attribute(const char* name, double value);
Attribute text_attribute(const char* name, const std::string& value);
Attribute list_attribute(const char* name, const Integers& values);

/// A step, with what it reads.
struct Use {
  const Setting& setting(std::string_view key) const;
  std::int64_t integer(std::string_view key) const { return detail::read_integer(setting(key)); }
  double real(std::string_view key) const { return detail::read_real(setting(key)); }
  bool flag(std::string_view key) const { return detail::read_bool(setting(key)); }
  const std::string& text(std::string_view key) const { return detail::read_text(setting(key)); }
  Integers integers(std::string_view key) const { return detail::read_integers(setting(key)); }
  bool has_weight(const std::string& key) const { return step.weights.contains(key); }

  const Step& step;
  Names inputs = {};
  std::vector<Shape> shapes = {};  ///< Of the inputs.
};

/// The names of each step's outputs.
using StepNames = std::vector<Names>;

class Writer {
 public:
  Writer(const Plan& plan, Type real, Problems problems);
  File finish() &&;

  Names nodes(const std::string& type, Names inputs, Attributes attributes, std::size_t count);
  std::string node(const std::string& type, Names inputs, Attributes attributes = {});

  std::string constant(Tensor tensor);
  std::string number(double value) { return constant(Tensor::of(real, {}, {value})); }
  std::string whole(double value) { return constant(Tensor::of(Type::int64, {}, {value})); }
  std::string list(const Integers& values);

  const Tensor& tensor(const Use& use, const std::string& key) const;
  /// The initializer for one of a module's weights, with its axes in `order` if that is given.
  std::string weight(const Use& use, const std::string& key, const Order& order = {});
  std::string initializer(const std::string& name, SharedTensor tensor);

  std::string transposed(const std::string& x, const Order& order);
  std::string swap_first_axes(const std::string& x, std::size_t rank);
  std::string reshaped(const std::string& x, const Integers& shape);
  std::string concatenated(Names parts, std::int64_t axis);
  std::string cast(const std::string& x, Type type);
  /// The size of one axis, as a list of one.
  std::string size_of(const std::string& x, std::int64_t axis);
  /// 0, 1, 2... along one axis.
  std::string positions(const std::string& x, std::int64_t axis);

  /// Adds the nodes of the steps that have no names yet.
  void add_steps(const Net& net, StepNames& names);
  /// Adds those of one module, constant or parameter. Throws if ONNX cannot express it.
  Names add_step(const Use& use);

  /// A delay of several steps holds them along a first axis, the next value out first. A window is
  /// its state as it is.
  std::string present_value(const Step& delay, const std::string& state);
  std::string next_state(const Step& delay, const std::string& state, const std::string& fed);

  /// The nodes that `fill` adds go into a graph of their own.
  std::shared_ptr<Body> subgraph(const std::function<void(Body&)>& fill);

  std::string fresh_name(const std::string& wanted);

  const Type real;
  Budget budget{ReadLimits{.decompressed_bytes = any}};

 private:
  void add_output(const std::string& name, const std::string& value, const Shape& shape);
  void name_free_axes();

  const Plan& plan_;
  Problems problems_;
  Body body_;
  std::string scope_;  ///< The module whose nodes are being added.
  std::set<std::string> taken_;
  std::size_t count_ = 0;
  std::map<std::pair<std::size_t, Order>, std::string> weights_;
};

/// An `Activation` as its setting has it, such as "clamp(0, 6)".
std::string activated(Writer& w, const std::string& x, const std::string& activation);

/// The activation of a module that is nothing else. Empty for the others.
std::string activation_of(const Use& use);

/// How one type of module is written. The elementwise ones follow from their own table.
struct Rule {
  std::string_view type;
  Names (*write)(Writer& w, const Use& use);
};

/// For a rule with one output.
template <std::string (*Write)(Writer&, const Use&)>
Names one(Writer& w, const Use& use) {
  return {Write(w, use)};
}

std::span<const Rule> array_rules();
std::span<const Rule> layer_rules();
std::span<const Rule> image_rules();
Names write_scan(Writer& w, const Use& use);

/// Of a module that is an elementwise function or operator. Nothing for any other.
std::optional<std::string> write_elementwise(Writer& w, const Use& use);

}  // namespace tickgraph::formats::onnx
