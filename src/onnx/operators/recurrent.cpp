// LSTM, GRU and RNN. Each direction is a Linear, a cell and its delays, in a Scan.

#include <algorithm>
#include <array>

#include "onnx/gates.hpp"
#include "onnx/scope.hpp"

namespace tickgraph::formats::onnx {
namespace {

class Layer {
 public:
  explicit Layer(Call& c)
      : c_(c),
        builder_(c.builder),
        gates_(gate_order(c.node.type)),
        direction_(c.text("direction", "forward")),
        directions_(direction_ == "bidirectional" ? 2 : 1),
        states_(c.node.type == "LSTM" ? 2 : 1),
        batch_first_(c.flag("layout")),
        x_(c.real(0)) {
    if (x_.rank() != 3) throw Error("the input must have three axes, got shape ", x_.dims());
    if (!batch_first_) x_ = builder_.transposed(x_, {1, 0, 2});
    units_ = c.real(2).dim(c.real(2).axis(2)).value();
    const Dim rows = Dim(units_) * std::ssize(gates_);
    require_shape(1, {directions_, rows, x_.dim(2).value()});
    require_shape(2, {directions_, rows, c.integer("hidden_size", units_)});
    if (c.has(3)) require_shape(3, {directions_, rows * 2});
    if (units_ == 0) throw Error("hidden_size must be at least 1");
    if (c.scope.shared.streaming && direction_ != "forward")
      throw Error("it cannot stream, since it runs backwards in time");
    name_ = builder_.unique_name(c.hint);
    c.scope.shared.recurrent_times.push_back(x_.dim(1));
  }

  Value lower() {
    std::array<Values, 3> results;  // The sequence and the last states, each by direction.
    for (std::int64_t direction = 0; direction < directions_; ++direction) {
      const Values own = scan(direction);
      for (std::size_t i = 0; i < own.size(); ++i) results[i].push_back(own[i]);
    }
    for (std::size_t i = 1; i <= states_; ++i) {
      c_.more.push_back(builder_.transposed(side_by_side(results[i]),
                                            batch_first_ ? Order{0, 1, 2} : Order{1, 0, 2}));
    }
    const Value y = side_by_side(results[0]);
    return batch_first_ ? y : builder_.transposed(y, {1, 2, 0, 3});
  }

 private:
  void require_shape(std::size_t index, const Dims& dims) const {
    if (dims_of(c_.known(index).shape) == dims) return;
    throw Error("input ", index, " must have shape ", dims, ", got ", c_.input(index).dims());
  }

  /// From [..., units] for each direction to [..., directions, units].
  Value side_by_side(const Values& parts) {
    const std::size_t last = parts[0].rank() - 1;
    if (parts.size() == 1) return builder_.unsqueezed(parts[0], {last});
    Dims dims = parts[0].dims();
    dims.insert(dims.end() - 1, directions_);
    return builder_.reshaped(builder_.joined(parts, last), dims);
  }

  /// The rows of a weight of one direction, with the gates in our order.
  Tensor rows_of(std::size_t index, std::int64_t direction, std::int64_t first = 0) const {
    Integers rows;
    for (const std::size_t gate : gates_) {
      for (std::int64_t i = 0; i < units_; ++i) {
        rows.push_back(first + static_cast<std::int64_t>(gate) * units_ + i);
      }
    }
    Tensor own = selected(c_.known(index), 0, {direction}, builder_.budget);
    own.shape = own.shape.axes(1, own.shape.rank());
    return selected(own, 0, rows, builder_.budget);
  }

  bool reset_after() const { return c_.flag("linear_before_reset"); }

  /// The file's two biases are summed, but for the part that a GRU's reset gate multiplies.
  Tensor bias_of(std::int64_t direction, bool recurrent) const {
    const Tensor first = rows_of(3, direction);
    const Tensor second = rows_of(3, direction, static_cast<std::int64_t>(first.size()));
    const std::size_t summed =
        first.size() - (reset_after() ? static_cast<std::size_t>(units_) : 0);
    std::vector<double> values;
    for (std::size_t i = recurrent ? summed : 0; i < first.size(); ++i) {
      values.push_back(recurrent ? second.real(i)
                                 : first.real(i) + (i < summed ? second.real(i) : 0));
    }
    return Tensor::of(Type::float64, {values.size()}, values);
  }

  std::size_t weight(std::size_t index, std::int64_t direction, bool recurrent = false) {
    const Value source = c_.weight(index);
    const std::string key = join(c_.node.type, ' ', key_of(source), ' ', index, direction,
                                 reset_after() ? "after" : "", recurrent ? "recurrent" : "");
    return builder_.derived_weight(key, !source.learned, [&] {
      return index == 3 ? bias_of(direction, recurrent)
                        : transposed(rows_of(index, direction), {1, 0});
    });
  }

  std::string activation_of(std::int64_t direction) const {
    const Attribute* given = c_.find("activations", Attribute::Kind::texts);
    if (given == nullptr) return "tanh";
    const Names& names = given->texts;
    const std::size_t each = gates_.size() == 1 ? 1 : gates_.size() - 1;
    const std::size_t first = each * static_cast<std::size_t>(direction);
    if (names.size() < each * static_cast<std::size_t>(directions_))
      throw Error("activations are missing");
    if (each == 1)
      return names[first] == "Relu" ? "relu" : names[first] == "Tanh" ? "tanh" : "sigmoid";
    for (std::size_t i = 0; i < each; ++i) {
      if (names[first + i] == (i == 0 ? "Sigmoid" : "Tanh")) continue;
      throw Error("only the default activations are supported");
    }
    return {};
  }

  bool is_reverse(std::int64_t direction) const {
    return direction == 1 || direction_ == "reverse";
  }

  /// The body of one direction. The input is its first step, and the cell its last.
  std::vector<Step> steps_of(std::int64_t direction) {
    const std::string name = is_reverse(direction) ? "reverse" : "forward";
    Step linear{"Linear",
                {{"units", units_ * std::ssize(gates_)}, {"bias", c_.has(3)}},
                {{0}},
                {{"weight", weight(1, direction)}},
                name};
    Step cell{c_.node.type + "Cell",
              {{"units", units_}},
              {{1}},
              {{"recurrent_weight", weight(2, direction)}},
              name};
    if (c_.has(3)) linear.weights["bias"] = weight(3, direction);
    const std::string activation = activation_of(direction);
    if (c_.node.type == "RNN") cell.settings.emplace_back("activation", activation);
    if (c_.node.type == "GRU") {
      cell.settings.insert(cell.settings.end(),
                           {{"reset_after", reset_after()}, {"bias", c_.has(3)}});
      if (reset_after() && c_.has(3)) cell.weights["recurrent_bias"] = weight(3, direction, true);
    }
    std::vector<Step> steps{{.type = "input", .shapes = {Shape{any, x_.dim(2).factor}}}, linear};
    const auto zeros = std::make_shared<Tensor>(
        expanded(Tensor::of(x_.type, {}, {0}), {1, units_}, builder_.budget));
    for (std::size_t i = 0; i < states_; ++i) {
      cell.inputs.push_back({steps.size()});
      steps.push_back({.type = "delay",
                       .inputs = {{2 + states_, i}},
                       .name = name + (i == 0 ? ".h" : ".c"),
                       .shapes = {Shape{any, units_}},
                       .values = zeros});
    }
    steps.push_back(cell);
    return steps;
  }

  /// [batch, units] or [1, units]. Nothing if it is absent or all zeros, or a stream leaves it out.
  std::optional<Value> initial_state(std::size_t which, std::int64_t direction) {
    if (!c_.has(5 + which)) return {};
    Value state = c_.real(5 + which);
    const Dims dims = state.dims();
    if (dims.size() != 3 || dims[batch_first_ ? 1 : 0] != directions_ || dims[2] != units_) {
      throw Error("input ", 5 + which, " must hold a state for each direction, got shape ", dims);
    }
    const SharedTensor source = state.known ? state.known : builder_.source_of(state);
    if (source && source->is_zero()) return {};
    state = builder_.element(state, batch_first_ ? 1 : 0, direction);
    // One row serves every sequence.
    if (std::ranges::none_of(state.axes[0], &Part::stored) && !state.known) state.axes[0].clear();
    if (!c_.scope.shared.streaming || !builder_.depends_on_inputs(state)) return state;
    c_.scope.shared.optional_inputs.insert(input_behind(state));
    return {};
  }

  /// The step of the graph's input that it is a part of, which the user can put in the delay.
  std::size_t input_behind(const Value& state) const {
    const std::vector<Step>& steps = builder_.plan.net.steps;
    std::size_t index = state.port.step;
    while (steps[index].type == "Slice" || steps[index].type == "Reshape")
      index = steps[index].inputs[0].step;
    if (steps[index].type == "input") return index;
    throw Error("it cannot stream, since its initial state is computed");
  }

  Values scan(std::int64_t direction) {
    const auto body = std::make_shared<Net>();
    body->steps = steps_of(direction);
    body->inputs = {{}};
    body->outputs = {{{}, {body->steps.size() - 1}}};

    Step step{.type = "Scan", .inputs = {builder_.dense(x_).port}, .name = name_, .body = body};
    if (c_.has(4)) step.inputs.push_back(builder_.dense(c_.input(4)).port);
    const std::array states{initial_state(0, direction), initial_state(1, direction)};
    const bool starts = states[0] || states[1];
    for (std::size_t i = 0; i < states_ && starts; ++i) {
      const Value zeros = builder_.expanded(builder_.number(0, x_.type), {1, units_});
      step.inputs.push_back(builder_.dense(states[i].value_or(zeros)).port);
    }
    step.settings = {{"reverse", is_reverse(direction)},
                     {"lengths", c_.has(4)},
                     {"initial_state", starts},
                     {"final_state", true}};
    const std::size_t index = builder_.add(std::move(step)).step;
    Values results{Value::plain(x_.type, {index}, {x_.dim(0), x_.dim(1), units_})};
    for (std::size_t i = 1; i <= states_; ++i) {
      results.push_back(Value::plain(x_.type, {index, i}, {x_.dim(0), units_}));
    }
    return results;
  }

  Call& c_;
  Builder& builder_;
  Order gates_;
  std::string direction_;
  std::int64_t directions_;
  std::size_t states_;
  bool batch_first_;
  Value x_;  ///< [batch, time, features]
  std::int64_t units_ = 0;
  std::string name_;
};

Value recurrent(Call& c) { return Layer(c).lower(); }

constexpr auto recurrent_layers = std::to_array<Operator>({
    {"GRU", recurrent, 6,
     "activations=Sigmoid|Tanh direction=forward|reverse|bidirectional hidden_size layout "
     "linear_before_reset"},
    {"LSTM", recurrent, 7,
     "activations=Sigmoid|Tanh direction=forward|reverse|bidirectional hidden_size layout "
     "input_forget=0"},
    {"RNN", recurrent, 6,
     "activations=Relu|Sigmoid|Tanh direction=forward|reverse|bidirectional hidden_size layout"},
});

}  // namespace

std::span<const Operator> recurrent_operators() { return recurrent_layers; }

}  // namespace tickgraph::formats::onnx
