// From a file to a plan: its inputs and outputs, and what the options say of them.

#include <algorithm>
#include <set>

#include "formats/source.hpp"
#include "onnx/scope.hpp"
#include "tickgraph/formats/onnx.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// The inputs that have an initializer. Until version 4, every initializer had to be listed so.
std::set<std::string> inputs_with_defaults(const File& file) {
  std::set<std::string> inputs;
  std::set<std::string> names;
  for (const Declaration& input : file.body.inputs) inputs.insert(input.name);
  for (const Declaration& output : file.body.outputs) inputs.erase(output.name);
  for (const auto& [name, tensor] : file.body.initializers) {
    if (file.ir_version >= 4 && inputs.contains(name) && tensor->size() > 0) names.insert(name);
  }
  return names;
}

class Lowering {
 public:
  /// It does not look at the numbers of the initializers that are `open`.
  Lowering(const File& file, const OnnxOptions& options, const TimeAxis& time, Budget budget,
           std::set<std::string> open = {})
      : file_(file), options_(options), time_(time), budget_(budget), open_(std::move(open)) {
    for (const auto& [name, tensor] : file.body.initializers) add_initializer(name, tensor);
    for (const Declaration& input : file.body.inputs) add_input(input);
    check_sizes();
    scope_.add_nodes();
    for (const Declaration& output : file.body.outputs) add_output(output);
    for (const auto& [input, output] : options.state) feed_state(input, output);
    if (scope_.problems.empty()) check_assumptions();
    if (!scope_.problems.empty()) return;
    std::erase_if(plan_.net.inputs, [&](const Net::End& input) {
      return !options.outputs.empty() || shared_.optional_inputs.contains(input.port.step);
    });
    sort_defaults();
    builder_.finish(shared_.hints);
    list_inputs();
    check_constants();
  }

  /// Throws if there are problems. Numbers that were folded into the plan cannot be set later. So
  /// it is made again without those defaults that no node needs at import, if it can be.
  Plan finished() && {
    scope_.problems.raise();
    if (open_.empty()) return std::move(plan_);
    Lowering again(file_, options_, time_, first_budget_, open_);
    return std::move(again.scope_.problems.empty() ? again.plan_ : plan_);
  }

 private:
  bool is_state(const std::string& name) const {
    return std::ranges::count(options_.state, name, &OnnxOptions::State::input) > 0;
  }

  void add_initializer(const std::string& name, const SharedTensor& tensor) {
    if (is_state(name) || options_.fixed.contains(name)) {
      replaced_[name] = tensor;
      defaults_.erase(name);
      return;
    }
    stored_.insert(name);
    std::optional<Value>& value = scope_.define(name);
    scope_.attempt("initializer", name, [&] {
      value = scope_.initializer(name, tensor);
      if (open_.contains(name)) {
        const bool in_formulas = value->in_formulas;
        value = builder_.settable(name, tensor);
        value->in_formulas = in_formulas;
      }
      value->learned =
          value->learned || (defaults_.contains(name) && builder_.is_parameter(*value));
    });
  }

  Dim dim_of(const Declaration& input, std::size_t index) {
    const Declaration::Axis& axis = (*input.axes)[index];
    const bool unnamed = axis.symbol.empty() || axis.symbol == "?";
    const std::string symbol = unnamed ? join(input.name, '[', index, ']') : axis.symbol;
    if (axis.size < 0 && !shared_.symbols.contains(symbol)) {
      const auto given = options_.sizes.find(symbol);
      const bool fixed = given != options_.sizes.end() && given->second != any;
      shared_.symbols[symbol] =
          fixed ? Dim(static_cast<std::int64_t>(given->second)) : builder_.sizes.fresh();
    }
    if (index != time_.axis || !time_.inputs.contains(input.name))
      return axis.size >= 0 ? Dim(axis.size) : shared_.symbols[symbol];
    if (time_.length != any) return static_cast<std::int64_t>(time_.length);
    if (!builder_.single_step) builder_.single_step = builder_.sizes.fresh();
    return *builder_.single_step;
  }

  void add_input(const Declaration& input) {
    if (stored_.contains(input.name)) return;
    std::optional<Value>& value = scope_.define(input.name);
    scope_.attempt("input", input.name, [&] {
      Dims dims;
      for (std::size_t i = 0; input.axes && i < input.axes->size(); ++i) {
        dims.push_back(dim_of(input, i));
      }
      check_type(input.type);
      const auto fixed = options_.fixed.find(input.name);
      if (fixed != options_.fixed.end()) {
        value = pinned(input.type, dims, fixed->second.values);
        return;
      }
      if (!input.axes) throw Error("the file must give its number of axes");
      value = is_state(input.name) ? add_state(input, dims)
                                   : builder_.input(input.name, input.type, dims);
      input_dims_[input.name] = dims;
    });
  }

  Value pinned(Type type, const Dims& dims, const std::vector<double>& values) {
    Tensor tensor = Tensor::of(type, {}, values);
    for (std::size_t i = 0; i < values.size() && !is_real(type); ++i) {
      if (tensor.real(i) != values[i]) throw Error("the type ", type, " cannot hold ", values[i]);
    }
    if (values.size() == 1) return builder_.expanded(builder_.constant(std::move(tensor)), dims);
    if (product(dims).value() != std::ssize(values))
      throw Error("`fixed` must give one number, or all of shape ", dims, ", got ", values.size());
    tensor.shape = shape_of(dims);
    return builder_.constant(std::move(tensor));
  }

  /// Only the first axis of a delay can be free, so the batch moves there.
  Value add_state(const Declaration& input, const Dims& dims) {
    const Order order = free_axis_first(dims);
    const Shape shape = shape_of(picked(dims, order));
    SharedTensor start = std::make_shared<Tensor>(Tensor::of(input.type, {}, {0}));
    if (const auto given = replaced_.find(input.name); given != replaced_.end()) {
      check_type(given->second->type);
      if (given->second->shape.rank() != dims.size())
        throw Error("its default must have shape ", dims);
      start = std::make_shared<Tensor>(transposed(*given->second, order));
    }
    const Port port =
        builder_.add({.type = "delay", .name = input.name, .shapes = {shape}, .values = start});
    const Value delay = Value::plain(input.type, port, picked(dims, order));
    builder_.note_sizes(delay);
    return builder_.transposed(delay, inverse(order));
  }

  void feed_state(const std::string& input, const std::string& output) {
    const std::optional<Value>& state = scope_.find(input);
    const std::optional<Value>& next = scope_.find(output);
    if (!state || !next) return;
    scope_.attempt("state", input, [&] {
      check_state(builder_.sizes, *state, *next);
      const Port fed =
          builder_.arranged(builder_.measured(*next), free_axis_first(state->dims())).port;
      plan_.net.steps[state->port.step].inputs = {fed};
    });
  }

  void check_sizes() const {
    for (const auto& [symbol, size] : options_.sizes) {
      if (shared_.symbols.contains(symbol) || file_.unread_symbols.contains(symbol)) continue;
      Names names;
      for (const auto& entry : shared_.symbols) names.push_back(entry.first);
      throw Error("`sizes` must name symbolic axes of the inputs, which have ", excerpts(names),
                  ", got ", excerpt(symbol));
    }
  }

  void add_output(const Declaration& output) {
    const std::optional<Value>& value = scope_.find(output.name);
    if (!value) return;
    scope_.attempt("output", output.name, [&] {
      if (output.type != Type{}) check_type(output.type);
      plan_.net.outputs.push_back({output.name, builder_.dense(builder_.measured(*value)).port});
    });
  }

  void check_assumptions() {
    for (const Shared::Assumption& assumption : shared_.assumptions) {
      scope_.attempt(*assumption.node, [&] {
        for (const Net::End& output : plan_.net.outputs) {
          budget_.spend(plan_.net.steps.size(), 1);
          if (!builder_.depends_on(output.port, assumption.check)) throw NeedsSize(assumption.size);
        }
      });
    }
  }

  /// An optional input that an output needs has kept its step, and so is listed again.
  void list_inputs() {
    plan_.net.inputs.clear();
    for (std::size_t index = 0; index < plan_.net.steps.size(); ++index) {
      const Step& step = plan_.net.steps[index];
      if (step.type != "input") continue;
      plan_.net.inputs.push_back({step.name, {index}});
      const Dims& dims = input_dims_.at(step.name);
      for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        if (std::ranges::count(shared_.recurrent_times, dims[axis]) > 0)
          plan_.likely_time_axes.insert(axis);
      }
    }
    plan_.recurrent = !shared_.recurrent_times.empty();
  }

  /// A free size cannot be a number in the graph.
  void check_constants() {
    for (const Step& step : plan_.net.steps) {
      if (step.type != "constant" || is_real(step.values->type) || step.origin == any) continue;
      scope_.attempt(*shared_.nodes[step.origin], [&] {
        for (const Dim dim : step.values->wholes()) static_cast<void>(dim.value());
      });
    }
  }

  /// Of the defaults that no node reads at import, one that a layer holds as the file has it can be
  /// set as it is, and one that no layer holds can be left open.
  void sort_defaults() {
    std::set<std::string>& read = shared_.read_at_import;
    const auto is_read = [&](const std::string& name) { return read.contains(name); };
    for (std::size_t index = file_.body.nodes.size(); index-- > 0;) {
      const Node& node = file_.body.nodes[index];
      if (node.type == "Shape" || std::ranges::none_of(node.outputs, is_read)) continue;
      read.insert(node.inputs.begin(), node.inputs.end());
      read.erase("");
    }
    for (const std::string& name : defaults_) {
      const Value& value = *scope_.find(name);
      if (is_read(name)) continue;
      if (!builder_.is_held(value)) {
        open_.insert(name);
      } else if (!builder_.is_rearranged(value)) {
        plan_.weights[builder_.step_of(value).weights.at("")].settable = true;
      }
    }
  }

  const File& file_;
  const OnnxOptions& options_;
  const TimeAxis& time_;
  Budget budget_;
  const Budget first_budget_ = budget_;
  std::set<std::string> open_;
  std::set<std::string> defaults_ = inputs_with_defaults(file_);
  std::set<std::string> stored_;
  std::map<std::string, SharedTensor> replaced_;  ///< Defaults of inputs that an option names.
  std::map<std::string, Dims> input_dims_;
  Plan plan_{.metadata = file_.metadata};
  Builder builder_{plan_, budget_};
  Shared shared_{builder_, file_.opset, options_.streaming};
  Scope scope_{shared_, file_.body};
};

}  // namespace

void Problems::add(const std::string& kind, const std::string& name, const std::string& reason) {
  groups_[{kind, reason}].push_back(name);
}

void Problems::add(const Problems& others) {
  for (const auto& [group, names] : others.groups_) {
    for (const std::string& name : names) add(group.first, name, group.second);
  }
}

void Problems::raise() const {
  if (empty()) return;
  std::string text = "it cannot be converted exactly:";
  for (const auto& [group, names] : groups_) {
    text += join("\n  ", group.first, names.size() > 1 ? "s " : " ", excerpts(names), ": ",
                 group.second);
  }
  throw Error(text);
}

Plan lower(const File& file, const OnnxOptions& options, const Budget& budget,
           const TimeAxis& time) {
  return Lowering(file, options, time, budget).finished();
}

}  // namespace tickgraph::formats::onnx
