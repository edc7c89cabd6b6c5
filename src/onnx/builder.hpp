#pragma once

// Adds the steps of a plan for operations on ONNX's values.
//
// A value's axes need not lie in memory as the file has them. Transposing, reshaping and expanding
// change only the record of where they lie, and numbers move when a module needs another order.
// So the transposes around neighbouring convolutions cancel before they exist. What depends only on
// constants and sizes is computed at once. Steps that no output needs are dropped at the end.

#include <functional>

#include "onnx/plan.hpp"
#include "onnx/sizes.hpp"

namespace tickgraph::formats::onnx {

/// A factor of one of a value's axes.
struct Part {
  static constexpr std::size_t repeated = any;  ///< The numbers are the same all along it.

  std::size_t position;  ///< An axis of the stored array, or `repeated`.
  Dim size;

  bool stored() const { return position != repeated; }
};

/// Its parts, the slowest first. None means a size of 1.
using Axis = std::vector<Part>;

/// What is known at import of a value that follows from free sizes, though steps compute it.
struct FromSizes {
  struct Fraction {
    Dim numerator;
    std::int64_t denominator = 1;
  };

  Dim cause = 1;                        ///< One of those sizes, or 1 for any other value.
  std::vector<Fraction> numbers = {};   ///< Of a real number or a list, if they are known.
  std::optional<Dims> conditions = {};  ///< Of a boolean: it holds if none of these is negative.
};

struct Value {
  /// One that is stored as the file has it.
  static Value plain(Type type, Port port, const Dims& dims);

  std::size_t rank() const { return axes.size(); }
  Dim dim(std::size_t axis) const;
  Dims dims() const;
  Dims stored_dims() const;
  bool has(std::size_t axis, std::size_t position) const;

  /// The position of `axis`, where -1 is the last. Throws if there is none such.
  std::size_t axis(std::int64_t axis) const;

  /// The same layout for other numbers.
  Value at(Port other) const;
  /// The same numbers, taken for another type. It forgets what is known of them.
  Value as(Type other) const;
  /// Where an axis of one part is stored, for the setting of a module.
  std::int64_t stored_axis(std::size_t axis) const {
    return static_cast<std::int64_t>(axes[axis][0].position);
  }

  Type type = Type::float32;
  Port port = {};
  std::vector<Axis> axes = {};
  std::size_t stored_rank = 0;  ///< A stored axis that is no part has size 1.

  SharedTensor known = {};   ///< Its numbers in the file's layout, if they depend on no input.
  bool learned = false;      ///< Whether those depend on a parameter that is not frozen.
  bool lacks_bias = false;   ///< It is a product with one column of weights, and nothing added.
  bool in_formulas = false;  ///< It is an initializer without axes that several nodes read.
  FromSizes from_sizes = {};
};
using Values = std::vector<Value>;

enum class Operation : std::uint8_t {
  add,
  sub,
  mul,
  div,
  max,
  min,
  equal,
  not_equal,
  less,
  less_equal
};

/// A loop whose body is being lowered. Its counter is a free size meanwhile.
struct Rounds {
  std::size_t first_step;  ///< Of the body. Earlier steps are the same in every round.
  Dim counter;
  Value count_so_far;                                               ///< The counter as a number.
  std::function<Value(const Value&, std::size_t axis)> element_of;  ///< At the counter.
};

class Builder {
 public:
  Builder(Plan& plan, Budget& budget) : plan(plan), budget(budget) {}

  // Sources, in builder.cpp.

  Value input(const std::string& name, Type type, const Dims& dims);
  /// Stands for what a loop gives its body, and must be gone in the end.
  Value placeholder(Type type, const Dims& dims);
  Value initializer(const std::string& name, const SharedTensor& tensor);
  /// An input with a default: a parameter of any type, whose numbers the import does not know.
  Value settable(const std::string& name, const SharedTensor& tensor);
  Value constant(Tensor tensor);
  Value constant(const SharedTensor& tensor);
  Value number(double value, Type type);

  /// The numbers of a value that depends on no input, as its steps compute them.
  Tensor evaluated(const Value& value);
  bool depends_on_inputs(const Value& value) const;
  bool depends_on(Port result, Port source) const;

  Port add(Step step);
  const Step& step_of(const Value& value) const { return plan.net.steps[value.port.step]; }

  /// The stored array, if it is a constant's or an initializer's as the file has it. Otherwise
  /// null.
  SharedTensor source_of(const Value& value) const;

  /// A module that keeps the stored shape.
  Value apply(const Value& x, const char* type, Settings settings = {}, WeightIds weights = {});

  /// Folds if all inputs are known, and lowers unless that leaves nothing to learn.
  Value either(const Values& inputs, const std::function<Tensor()>& fold,
               const std::function<Value()>& lower);

  /// `either` for a change of layout. A lone number stays a parameter, as a layer may yet learn it.
  Value moved(const Value& value, const std::function<Tensor()>& fold,
              const std::function<Value()>& lower);

  // Weights of modules.

  /// `value` with its axes in `order`, under `shape`. An initializer is stored as its first module
  /// wants it; one that wants it otherwise gets nothing. Throws unless the value is known.
  std::optional<std::size_t> try_weight(const Value& value, const Order& order, const Shape& shape);
  std::size_t weight(const Value& value, const Order& order, const Shape& shape);
  /// One that `make` computes. The same `key` gives the same weight.
  std::size_t derived_weight(const std::string& key, bool frozen,
                             const std::function<Tensor()>& make);
  bool is_parameter(const Value& value) const;
  /// The same value. If it is a lone number, it is a layer's weight, and so not frozen.
  Value learned(Value value);
  /// The same for a number that is added to `product`, if it is the bias that this lacks.
  Value as_bias(const Value& value, const Value& product);
  /// Whether a module holds this initializer, and whether in another layout than the file's.
  bool is_held(const Value& initializer) const;
  bool is_rearranged(const Value& initializer) const;
  std::string unique_name(const std::string& wanted);

  /// Drops the steps that the outputs do not need, and names the modules.
  void finish(const Names& hints);

  // Layouts, in layout.cpp.

  /// The same value, stored with one axis for each of `last`, in that order, after all others.
  Value arranged(Value value, const Order& last);
  Value dense(const Value& value) { return arranged(value, completed({}, value.rank())); }
  /// The same value, with one stored axis for `axis`.
  Value whole_axis(const Value& value, std::size_t axis);
  Port reshape_stored(Port port, Dims from, const Dims& to);

  Value transposed(const Value& value, const Order& order);
  Value reshaped(const Value& value, const Dims& dims);
  /// Leaves out axes of size 1, or puts in some at these positions of the result.
  Value squeezed(const Value& value, const Order& axes);
  Value unsqueezed(const Value& value, const Order& axes);
  Value expanded(const Value& value, const Dims& dims);

  // Parts of values, in parts.cpp.

  /// As NumPy's begin:end:step, where `step` is positive.
  Value sliced(const Value& value, std::size_t axis, std::int64_t begin, std::int64_t end,
               std::int64_t step = 1);
  /// The same where `begin` or `end` may be a free size.
  Value between(const Value& value, std::size_t axis, Dim begin, Dim end, std::int64_t step = 1);
  Value reversed(const Value& value, std::size_t axis);
  /// As NumPy's :end, where `end` is a free size.
  Value beginning(const Value& value, std::size_t axis, Dim end);
  /// If a slice may have left some of its axes short: the value with their full lengths, which are
  /// checked when it runs.
  std::optional<Value> at_full_length(const Value& value);
  /// As NumPy's `take`, with one index or an array of them. Negative ones count from the end.
  Value element(const Value& value, std::size_t axis, std::int64_t index);
  Value taken(const Value& value, std::size_t axis, const Value& indices);
  /// value[i, j, ...] for each list along the last axis of `coordinates`.
  Value taken_at(const Value& value, const Value& coordinates);
  Value joined(const Values& values, std::size_t axis);

  // Free sizes as arrays and numbers, in measure.cpp.

  /// 0, 1, ..., count - 1, and a size as one number. A free size must follow from noted axes.
  Value positions(Dim count);
  Value size_value(Dim size);
  /// The same value. If it is a list with free sizes, steps now measure those.
  Value measured(const Value& value);
  /// Notes the value's stored axes, from which steps can then read their free sizes.
  void note_sizes(const Value& value);
  /// Runs `action` on the body of a loop. What is noted there is forgotten afterwards.
  void within(Rounds& rounds, const std::function<void()>& action);
  /// The element at a loop's counter, if `index` is that and the value comes from outside the loop.
  std::optional<Value> element_of_round(const Value& value, std::size_t axis, Dim index);

  // Element by element, in broadcast.cpp.

  Dims broadcast_dims(const Dims& a, const Dims& b);
  Value combine(Operation operation, const Value& a, const Value& b);
  Value combine(Operation operation, const Value& a, double b);
  /// A module of two real inputs that broadcast.
  Value combine(const char* type, const Value& a, const Value& b);
  Value where(const Value& condition, const Value& a, const Value& b);

  Plan& plan;
  Budget& budget;
  Sizes sizes;
  /// In a model of one time step that is to stream: the free size that stands for that 1.
  std::optional<Dim> single_step;
  std::size_t origin = any;  ///< For the steps that are added now.

 private:
  /// How a module stores an initializer: its axes in `order`, which have these sizes.
  struct Claim {
    Order order;
    Dims dims;
  };

  /// What is known of the free size of a slice, which stops at the end of a short axis.
  struct Bound {
    Dim most;       ///< Its size where the axis is long enough.
    Dim yields_to;  ///< A size with which it always broadcasts to that size, or 1.
  };

  Dim bounded_size(Bound bound);
  Bound bound_of(Dim size) const;
  Dim broadcast_free(Dim a, Dim b);
  Value add_parameter(const std::string& name, const SharedTensor& tensor, bool frozen);
  Port add_once(const char* type, const char* key, const Integers& setting, Port input);
  Port transpose_stored(Port port, const Order& order);
  Port zeros(Dim size);
  Value broadcast(const char* type, Settings settings, Values operands, Type result);
  std::optional<Value> with_bias(const Value& product, const Value& bias);
  Value whole_quotient(const Value& a, const Value& b);
  Port apply_formula(Dim size, bool as_zeros);
  Port formula_step(Dim size, bool as_zeros);
  Port empty_array(const Dims& dims);
  Port regroup_rows(Port port, const Dims& from, const Dims& to);
  Net needed_steps(const Net& ends) const;
  void name_modules(const Names& hints);

  Rounds* rounds_ = nullptr;  ///< Of the innermost loop.
  std::map<std::pair<Dim, Dim>, Dim> broadcasts_;
  std::map<Dim, Value> with_size_;  ///< The first value that has an axis of each free size.
  std::map<Dim, Bound> bounds_;
  std::map<std::string, Port> moves_;
  std::map<Port, std::pair<Port, Dims>> reshaped_from_;
  std::map<std::size_t, Claim> claims_;  ///< By weight.
  std::map<std::string, std::size_t> derived_;
  std::map<std::string, std::size_t> name_counts_;
};

/// Whether it is real, not empty, and no mask.
bool holds_weights(const Tensor& tensor);

/// The axes of a state as a delay holds them. Throws `NeedsSize` if several are free.
Order free_axis_first(const Dims& dims);
/// Throws if `next` is sure to have another type or shape than `state`.
void check_state(const Sizes& sizes, const Value& state, const Value& next);

/// Tells apart all the arrays that layouts can make of what a port gives.
std::string key_of(const Value& value);

/// The axes that `include`, in the order in which the operand with the most of them is stored.
Order common_order(const Values& operands, const std::function<bool(std::size_t)>& include);

}  // namespace tickgraph::formats::onnx
