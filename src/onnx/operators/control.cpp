// If, Loop and Scan. A loop becomes a Scan if its rounds are alike, and is unrolled if they are
// not.

#include <algorithm>
#include <array>
#include <exception>

#include "onnx/scan_maker.hpp"
#include "onnx/scope.hpp"

namespace tickgraph::formats::onnx {
namespace {

constexpr std::int64_t most_unrolled_rounds = 4096;

/// TensorFlow gives a loop that only its condition ends the largest count that there is.
constexpr std::int64_t unlimited_rounds = std::numeric_limits<std::int32_t>::max();

const Body& subgraph_of(const Call& c, const char* name) {
  const Attribute* attribute = c.find(name, Attribute::Kind::graph);
  if (attribute == nullptr || !attribute->graph) throw Error("the attribute ", name, " is missing");
  return *attribute->graph;
}

Value first_of(Call& c, const Values& outputs) {
  if (outputs.size() < c.node.outputs.size())
    throw Error("its subgraph must give ", c.node.outputs.size(), " outputs, got ", outputs.size());
  c.more.assign(outputs.begin() + 1, outputs.end());
  return outputs[0];
}

bool is_wanted(const Call& c, std::size_t output) {
  return output < c.node.outputs.size() && !c.node.outputs[output].empty();
}

/// PyTorch's squeeze of a free axis is an If that leaves the axis unless its size is 1. That size
/// is taken for granted, and any other is an error when the graph runs.
std::optional<Value> squeezed_anyway(Call& c, const Value& squeezed, const Value& kept) {
  Builder& b = c.builder;
  const std::optional<Dims> conditions = conditions_of(c.input(0));
  if (c.node.outputs.size() != 1 || squeezed.rank() + 1 != kept.rank()) return {};
  for (const Dim size : kept.dims()) {
    if (size.fixed() ||
        conditions != Dims{b.sizes.difference(1, size), b.sizes.difference(size, 1)})
      continue;
    const Port zero = b.add({.type = "Reshape",
                             .settings = {{"shape", Integers()}},
                             .inputs = {b.positions(size).port},
                             .name = b.unique_name(c.hint + ".squeeze")});
    c.scope.shared.assumptions.push_back({&c.node, size, zero});
    return b.combine("Add", squeezed, Value::plain(squeezed.type, zero, {}));
  }
  return {};
}

Value branch(Call& c) {
  const auto run = [&](bool holds) {
    return c.scope.run(subgraph_of(c, holds ? "then_branch" : "else_branch"), {});
  };
  if (c.input(0).known) return first_of(c, run(c.number(0) != 0));
  const Value condition = c.builder.reshaped(c.input(0), {});
  Values chosen = run(true);
  const Values other = run(false);
  chosen.resize(std::min(chosen.size(), other.size()));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (!is_wanted(c, i)) continue;
    if (chosen[i].dims() != other[i].dims()) {
      if (const auto y = squeezed_anyway(c, chosen[i], other[i])) return *y;
      if (const Dim cause = free_size_in(c.input(0)); cause != 1) throw NeedsSize(cause);
      throw Error("its branches must give one shape, got ", chosen[i].dims(), " and ",
                  other[i].dims(), "; the option `fixed` can pin the input that chooses");
    }
    chosen[i] = c.builder.where(condition, chosen[i], other[i]);
  }
  return first_of(c, chosen);
}

/// What Loop and Scan have in common.
class Repetition {
 public:
  explicit Repetition(Call& c) : c_(c), builder_(c.builder), body_(subgraph_of(c, "body")) {
    c.node.type == "Loop" ? read_loop() : read_scan();
    if (body_.inputs.size() != (is_loop() ? 2 : sequences_.size()) + starts_.size() ||
        body_.outputs.size() < flags() + starts_.size())
      throw Error("its body must have an input and an output for each state");
    stack_count_ = body_.outputs.size() - flags() - starts_.size();
    stack_axes_ = list("scan_output_axes", stack_count_);
    stack_directions_ = list("scan_output_directions", stack_count_);
  }

  Values lower() {
    std::exception_ptr failure;
    for (const bool counts : {true, false}) {
      try {
        if (!counts || is_loop()) return as_scan(counts);
      } catch (const Error&) {
        failure = std::current_exception();
      }
    }
    try {
      return unrolled();
    } catch (const Error&) {
      std::rethrow_exception(failure);
    }
  }

 private:
  struct Sequence {
    Value value;
    std::size_t axis;
  };

  bool is_loop() const { return c_.node.type == "Loop"; }
  /// The body's outputs before the states.
  std::size_t flags() const { return is_loop() ? 1 : 0; }

  Integers list(const char* name, std::size_t count) const {
    Integers values = c_.integers(name, Integers(count));
    if (values.size() != count) throw Error(name, " must be ", count, " numbers");
    return values;
  }

  void read_loop() {
    if (c_.has(0)) {
      if (c_.known(0).size() != 1) throw Error("its count must be one number");
      const Dim count = c_.known(0).whole(0);
      if (!count.fixed() || count.factor < unlimited_rounds)
        most_ = builder_.sizes.larger(count, 0);
    }
    for (std::size_t i = 2; i < c_.inputs.size(); ++i) starts_.push_back(c_.input(i));
  }

  void read_scan() {
    const std::int64_t count = c_.integer("num_scan_inputs");
    if (c_.opset < 9) throw Error("it is supported from opset 9 on");
    if (count < 1 || count > std::ssize(c_.inputs))
      throw Error("it cannot scan ", count, " inputs");
    const Values inputs = c_.all_inputs();
    starts_.assign(inputs.begin(), inputs.end() - count);
    const Integers axes = list("scan_input_axes", inputs.size() - starts_.size());
    const Integers directions = list("scan_input_directions", axes.size());
    reverse_ = std::ranges::count(directions, 0) == 0;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Value& x = inputs[starts_.size() + i];
      const std::size_t axis = x.axis(axes[i]);
      sequences_.push_back(
          {(directions[i] != 0) == reverse_ ? x : builder_.reversed(x, axis), axis});
      if (most_ && most_->fixed() && x.dim(axis).fixed() && *most_ != x.dim(axis))
        throw Error("its sequences must have one length");
      if (!most_ || x.dim(axis).fixed()) most_ = x.dim(axis);
    }
  }

  /// The body's outputs. `round` is the counter.
  Values run_body(Dim round, const Values& states, const Values& elements) const {
    Values inputs;
    for (std::size_t i = 0; i < 2 * flags(); ++i) {
      const auto& axes = body_.inputs[i].axes;
      Tensor one{i == 0 ? Type::int64 : Type::boolean,
                 axes && axes->size() == 1 ? Shape{1} : Shape()};
      one.append(i == 0 ? round : Dim(1));
      inputs.push_back(builder_.constant(one));
    }
    inputs.insert(inputs.end(), states.begin(), states.end());
    inputs.insert(inputs.end(), elements.begin(), elements.end());
    Values outputs = c_.scope.run(body_, inputs);
    if (is_loop() && !c_.has(1) && conditions_of(outputs[0]) != Dims())
      throw Error("runtimes disagree on a condition that only the body gives");
    return outputs;
  }

  /// The node that gives a state its next value, behind any Identity. `name` becomes its output.
  const Node* source_of_state(std::size_t state, std::string& name) const {
    name = body_.outputs[flags() + state].name;
    for (std::size_t index = body_.nodes.size(); index-- > 0;) {
      const Node& node = body_.nodes[index];
      if (std::ranges::count(node.outputs, name) == 0) continue;
      if (node.type != "Identity" || node.inputs.size() != 1 || !node.domain.empty()) return &node;
      name = node.inputs[0];
    }
    return nullptr;
  }

  /// What a state is in the round `counter`, if it stays as it is or looks like a second counter.
  std::optional<Value> foreseen(std::size_t state, Dim counter, bool counts) const {
    const Value& start = starts_[state];
    const std::string& own = body_.inputs[2 * flags() + state].name;
    std::string name;
    builder_.budget.spend(body_.nodes.size(), 1);
    const Node* source = source_of_state(state, name);
    if (name == own) return start;
    if (!counts || source == nullptr || source->type != "Add" ||
        std::ranges::count(source->inputs, own) == 0 || !start.known || start.known->size() != 1 ||
        !is_wide(start.type))
      return {};
    Tensor count{start.type, start.known->shape};
    count.append(builder_.sizes.sum(start.known->whole(0), counter));
    return builder_.constant(count);
  }

  /// `again` is the body's condition. Throws unless the count follows from sizes.
  Dim count_rounds(const Value& again, Dim counter) const {
    if (!c_.has(1) || !is_loop()) {
      if (!most_) throw Error("it never ends");
      return *most_;
    }
    Sizes& sizes = builder_.sizes;
    const std::optional<Dims> first = conditions_of(c_.input(1));
    const std::optional<Dims> later = conditions_of(again);
    const auto refusal = [] {
      return Error("its number of rounds must follow from constants and sizes");
    };
    if (!first || !later) throw refusal();
    // Without the first condition it runs once, and then while the others hold.
    std::optional<Dim> count = most_;
    std::optional<Dim> unclamped = most_;
    for (const Dim condition : *later) {
      const Dim bound = sizes.sum(sizes.sum(condition, counter), 2);
      if (sizes.involves_since(bound, counter)) throw refusal();
      count = sizes.smaller(count.value_or(sizes.larger(bound, 1)), sizes.larger(bound, 1));
      unclamped = sizes.smaller(unclamped.value_or(bound), bound);
    }
    if (!count) throw Error("it never ends");
    const auto last_holds = [&](Dim rounds) {
      return std::ranges::all_of(*first,
                                 [&](Dim a) { return sizes.at_most(rounds, sizes.sum(a, 1)); });
    };
    // If the first condition only says that a round is left, it settles the case of none.
    const auto says_so = [&](Dim a) { return sizes.sum(a, 1) == *unclamped; };
    if (last_holds(*unclamped) && (unclamped == most_ || std::ranges::any_of(*first, says_so)))
      return sizes.larger(*unclamped, 0);
    for (const Dim a : *first) *count = *count * sizes.smaller(sizes.larger(sizes.sum(a, 1), 0), 1);
    return *count;
  }

  Values as_scan(bool counts) {
    const Dim counter = builder_.sizes.fresh();
    std::vector<std::optional<Value>> known;
    Values changing;
    for (std::size_t i = 0; i < starts_.size(); ++i) {
      known.push_back(foreseen(i, counter, counts));
      if (!known[i]) changing.push_back(starts_[i]);
    }
    ScanMaker maker(builder_, changing);
    Rounds rounds{maker.first_step(), counter, maker.add_state(builder_.number(0, Type::int64)),
                  [&](const Value& x, std::size_t axis) { return maker.add_sequence(x, axis); }};
    maker.feed(0, builder_.combine(Operation::add, rounds.count_so_far, 1));
    Values states;
    Values elements;
    for (std::size_t i = 0; i < starts_.size(); ++i)
      states.push_back(known[i] ? *known[i] : maker.add_state(starts_[i]));
    for (const Sequence& x : sequences_) elements.push_back(maker.add_sequence(x.value, x.axis));

    Values outputs;
    Values stacked;
    std::vector<bool> wanted{false};
    builder_.within(rounds, [&] {
      outputs = run_body(counter, states, elements);
      for (std::size_t i = 0; i < starts_.size(); ++i) {
        if (known[i]) continue;
        maker.feed(wanted.size(), outputs[flags() + i]);
        wanted.push_back(is_wanted(c_, i));
      }
      for (std::size_t i = starts_.size(); i + flags() < outputs.size(); ++i) {
        if (is_wanted(c_, i)) stacked.push_back(builder_.measured(outputs[flags() + i]));
      }
    });
    const Dim count = count_rounds(outputs.empty() ? Value() : outputs[0], counter);
    const ScanMaker::Results made = maker.finish(count, stacked, wanted, c_.hint, reverse_);
    c_.scope.shared.recurrent_times.push_back(count);

    Values results;
    auto last = made.finals.begin() + 1;
    for (std::size_t i = 0; i < starts_.size(); ++i)
      results.push_back(known[i] ? final_of(i, *known[i], outputs[flags() + i], count) : *last++);
    auto stack = made.stacks.begin();
    for (std::size_t i = 0; i < stack_count_; ++i)
      results.push_back(is_wanted(c_, results.size()) ? placed(*stack++, i) : Value());
    return results;
  }

  /// Of a state that was foreseen, which must have come true.
  Value final_of(std::size_t state, const Value& now, const Value& next, Dim count) const {
    if (now.port == starts_[state].port) return now;
    if (!next.known || next.known->shape != now.known->shape ||
        next.known->whole(0) != builder_.sizes.sum(now.known->whole(0), 1))
      throw Error("its state ", state, " is no counter");
    return *foreseen(state, count, true);
  }

  /// From the rounds first, in the order of the sequences, to what the attributes ask for.
  Value placed(Value stack, std::size_t index) const {
    if ((stack_directions_[index] != 0) != reverse_) stack = builder_.reversed(stack, 0);
    return builder_.transposed(stack,
                               inverse(completed({stack.axis(stack_axes_[index])}, stack.rank())));
  }

  Values unrolled() {
    Values states = starts_;
    std::vector<Values> stacks(stack_count_);
    std::optional<Value> goes_on =
        is_loop() && c_.has(1) ? std::optional(c_.input(1)) : std::nullopt;
    for (std::int64_t round = 0; !most_ || round < most_->value(); ++round) {
      if (goes_on && conditions_of(*goes_on) == Dims{-1}) break;
      if ((goes_on && conditions_of(*goes_on) != Dims()) || round == most_unrolled_rounds)
        throw Error("it cannot be unrolled");
      Values elements;
      for (const Sequence& x : sequences_)
        elements.push_back(builder_.element(x.value, x.axis, reverse_ ? -1 - round : round));
      const Values outputs = run_body(round, states, elements);
      auto next = outputs.begin();
      if (goes_on) goes_on = *next;
      next += static_cast<std::ptrdiff_t>(flags());
      for (Value& state : states) state = *next++;
      for (Values& stack : stacks) stack.push_back(builder_.unsqueezed(*next++, {0}));
    }
    for (std::size_t i = 0; i < stack_count_; ++i) {
      if (reverse_) std::ranges::reverse(stacks[i]);
      if (stacks[i].empty()) throw Error("it has no rounds");
      states.push_back(placed(builder_.joined(stacks[i], 0), i));
    }
    return states;
  }

  Call& c_;
  Builder& builder_;
  const Body& body_;
  std::optional<Dim> most_;  ///< Of rounds.
  Values starts_;
  std::vector<Sequence> sequences_;
  bool reverse_ = false;
  std::size_t stack_count_ = 0;
  Integers stack_axes_;
  Integers stack_directions_;
};

Value repeat(Call& c) { return first_of(c, Repetition(c).lower()); }

constexpr auto control = std::to_array<Operator>({
    {"If", branch, 1, "then_branch else_branch"},
    {"Loop", repeat, any, "body"},
    {"Scan", repeat, any,
     "body num_scan_inputs scan_input_axes scan_input_directions scan_output_axes "
     "scan_output_directions"},
});

}  // namespace

std::span<const Operator> control_operators() { return control; }

}  // namespace tickgraph::formats::onnx
