// From a file to a plan, node by node. A node that is refused leaves its outputs without a value,
// and the nodes that read those get only the checks that need none.

#include <algorithm>
#include <set>

#include "formats/source.hpp"
#include "onnx/call.hpp"
#include "tickgraph/formats/onnx.hpp"

namespace tickgraph::formats::onnx {
namespace {

constexpr std::int64_t first_opset = 11;
constexpr std::int64_t last_opset = 29;

bool is_recurrent(const Node& node) {
  return node.type == "LSTM" || node.type == "GRU" || node.type == "RNN";
}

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

/// The values from which the recurrent nodes' inputs at some positions are computed.
std::set<std::string> sources_of(const Body& body, std::size_t first, std::size_t last) {
  std::set<std::string> sources;
  for (std::size_t index = body.nodes.size(); index-- > 0;) {
    const Node& node = body.nodes[index];
    const bool reached = std::ranges::any_of(
        node.outputs, [&](const std::string& output) { return sources.contains(output); });
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (is_recurrent(node) ? i >= first && i <= last : reached && node.type != "Shape") {
        sources.insert(node.inputs[i]);
      }
    }
  }
  return sources;
}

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
  /// With a `time_axis`, it streams along that axis of the inputs that lead to recurrent nodes.
  /// It does not look at the numbers of the initializers that are `open`.
  Lowering(const File& file, const OnnxOptions& options, std::size_t time_axis, Budget budget,
           std::set<std::string> open = {})
      : file_(file),
        options_(options),
        time_axis_(time_axis),
        budget_(budget),
        open_(std::move(open)) {
    for (const Node& node : file.body.nodes) {
      for (const std::string& name : node.inputs) ++readers_[name];
    }
    for (const auto& [name, tensor] : file.body.initializers) add_initializer(name, tensor);
    add_inputs();
    for (const Node& node : file.body.nodes) add_node(node);
    builder_.origin = any;
    for (const Declaration& output : file.body.outputs) add_output(output);
    if (!problems.empty()) return;
    if (time_axis != any) drop_state_inputs();
    sort_defaults();
    builder_.finish(hints_);
    list_inputs();
    check_constants();
  }

  /// The plan, once there are no problems. Numbers that were folded into it cannot be set later. So
  /// it is made again without those defaults that no node needs at import, if it can be.
  Plan finished() && {
    if (open_.empty()) return std::move(plan_);
    Lowering again(file_, options_, time_axis_, first_budget_, open_);
    return std::move(again.problems.empty() ? again.plan_ : plan_);
  }

  Problems problems;
  std::size_t progress = 0;  ///< How many nodes have been lowered.

 private:
  /// Runs `action`, and notes its error as a problem.
  void attempt(const std::string& kind, const std::string& name,
               const std::function<void()>& action) {
    try {
      action();
    } catch (const NeedsSize& error) {
      Names names;
      for (const auto& [symbol, dim] : symbols_) {
        if (!dim.fixed() && error.size.symbols % dim.symbols == 0) names.push_back(symbol);
      }
      for (const auto& [symbol, dim] : names.empty() ? symbols_ : decltype(symbols_)()) {
        if (!dim.fixed()) names.push_back(symbol);
      }
      problems.add(kind, name, "it needs a fixed size; give `sizes` for " + excerpts(names));
    } catch (const Error& error) {
      problems.add(kind, name, error.what());
    }
  }

  std::optional<Value>& define(const std::string& name) {
    const auto [entry, is_new] = values_.try_emplace(name);
    if (!is_new) throw Error("it is damaged: two values are named ", excerpt(name));
    return entry->second;
  }

  const std::optional<Value>& find(const std::string& name) const {
    const auto found = values_.find(name);
    if (found != values_.end()) return found->second;
    throw Error("it is damaged: ", excerpt(name), " is read before anything gives it");
  }

  static void check_type(Type type) {
    if (type == Type{}) throw Error("only tensors are supported");
    if (!is_real(type) && !is_whole(type)) throw Error("the type ", type, " is not supported");
  }

  void add_initializer(const std::string& name, const SharedTensor& tensor) {
    std::optional<Value>& value = define(name);
    attempt("initializer", name, [&] {
      check_type(tensor->type);
      value = open_.contains(name) ? builder_.settable(name, tensor)
                                   : builder_.initializer(name, tensor);
      value->in_formulas = value->rank() == 0 && readers_[name] > 1;
      value->learned =
          value->learned || (defaults_.contains(name) && builder_.is_parameter(*value));
    });
  }

  Dim dim_of(const Declaration& input, std::size_t index) {
    const Declaration::Axis& axis = (*input.axes)[index];
    if (axis.size >= 0) return axis.size;
    const bool unnamed = axis.symbol.empty() || axis.symbol == "?";
    const std::string symbol = unnamed ? join(input.name, '[', index, ']') : axis.symbol;
    const auto [entry, is_new] = symbols_.try_emplace(symbol);
    if (is_new) {
      const auto given = options_.sizes.find(symbol);
      const bool fixed = given != options_.sizes.end() && given->second != any;
      entry->second = fixed ? Dim(static_cast<std::int64_t>(given->second)) : builder_.free_size();
    }
    return entry->second;
  }

  void add_inputs() {
    const std::set<std::string> sequences = sources_of(file_.body, 0, 0);
    for (const Declaration& input : file_.body.inputs) {
      if (values_.contains(input.name)) continue;  // It has an initializer.
      std::optional<Value>& value = define(input.name);
      attempt("input", input.name, [&] {
        Dims dims;
        for (std::size_t i = 0; input.axes && i < input.axes->size(); ++i) {
          dims.push_back(dim_of(input, i));
        }
        check_type(input.type);
        if (!input.axes) throw Error("the file must give its number of axes");
        const bool streams = time_axis_ < dims.size() && sequences.contains(input.name);
        value = builder_.input(input.name, input.type, dims, streams ? time_axis_ : any);
      });
    }
    for (const auto& [symbol, size] : options_.sizes) {
      if (symbols_.contains(symbol)) continue;
      Names names;
      for (const auto& entry : symbols_) names.push_back(entry.first);
      throw Error("`sizes` must name symbolic axes of the inputs, which have ", excerpts(names),
                  ", got ", excerpt(symbol));
    }
  }

  void add_node(const Node& node) {
    builder_.origin = hints_.size();
    hints_.push_back(hint_for(node));
    plan_.places.push_back(kind_of(node) + ' ' + excerpt(label_of(node)));
    Call call{node, {}, file_.opset, builder_, hints_.back(), time_axis_ != any, read_at_import_};
    bool ready = true;
    for (const std::string& name : node.inputs) {
      const bool present = !name.empty() && find(name);
      call.inputs.push_back(present ? &*find(name) : nullptr);
      ready = ready && (present || name.empty());
    }
    for (const std::string& objection : objections_to(node)) {
      problems.add(kind_of(node), label_of(node), objection);
      ready = false;
    }
    Values outputs;
    if (ready) attempt(kind_of(node), label_of(node), [&] { outputs = run(call); });
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      std::optional<Value>& value = define(node.outputs[i]);
      if (i < outputs.size()) value = outputs[i];
    }
  }

  /// A node that cannot take the free size of a slice is tried again with its full length.
  Value lower_node(Call& call) {
    const auto lower = operator_of(call.node)->lower;
    try {
      return lower(call);
    } catch (const Error&) {
      std::vector<std::optional<Value>> full(call.inputs.size());
      for (std::size_t i = 0; i < full.size(); ++i) {
        if (call.has(i)) full[i] = builder_.at_full_length(call.input(i));
        if (full[i]) call.inputs[i] = &*full[i];
      }
      if (std::ranges::none_of(full, &std::optional<Value>::has_value)) throw;
      call.more.clear();
      return lower(call);
    }
  }

  Values run(Call& call) {
    const bool last_step = std::ranges::any_of(
        call.inputs, [](const Value* input) { return input != nullptr && input->last_step; });
    Values outputs{lower_node(call)};
    outputs.insert(outputs.end(), call.more.begin(), call.more.end());
    for (std::size_t i = outputs.size(); i < call.node.outputs.size(); ++i) {
      if (!call.node.outputs[i].empty()) throw Error("output ", i, " is not supported");
    }
    for (Value& output : outputs) {
      static_cast<void>(shape_of(output.dims()));
      output.last_step = !output.known && (output.last_step || last_step);
      if (output.last_step && output.ticks()) refuse_across_time();
      builder_.note_sizes(output);
    }
    ++progress;
    return outputs;
  }

  void add_output(const Declaration& output) {
    const std::optional<Value>& value = find(output.name);
    if (!value) return;
    attempt("output", output.name, [&] {
      if (output.type != Type{}) check_type(output.type);
      plan_.net.outputs.push_back(
          {output.name, builder_.dense_step(builder_.measured(*value)).port});
    });
  }

  /// One that an output needs for something else keeps its step, and so is listed again.
  void drop_state_inputs() {
    const std::set<std::string> states = sources_of(file_.body, 5, 6);
    const std::set<std::string> sequences = sources_of(file_.body, 0, 0);
    std::erase_if(plan_.net.inputs, [&](const Net::End& input) {
      return states.contains(input.name) && !sequences.contains(input.name);
    });
  }

  void list_inputs() {
    plan_.net.inputs.clear();
    for (std::size_t index = 0; index < plan_.net.steps.size(); ++index) {
      const Step& step = plan_.net.steps[index];
      if (step.type == "input") plan_.net.inputs.push_back({step.name, {index}});
    }
  }

  /// A free size cannot be a number in the graph.
  void check_constants() {
    for (const Step& step : plan_.net.steps) {
      if (step.type != "constant" || is_real(step.values->type) || step.origin == any) continue;
      const Node& node = file_.body.nodes[step.origin];
      attempt(kind_of(node), label_of(node), [&] {
        for (const Dim dim : step.values->wholes()) static_cast<void>(dim.value());
      });
    }
  }

  /// Of the defaults that no node reads at import, one that a layer holds as the file has it can be
  /// set as it is, and one that no layer holds can be left open.
  void sort_defaults() {
    const auto is_read = [&](const std::string& name) { return read_at_import_.contains(name); };
    for (std::size_t index = file_.body.nodes.size(); index-- > 0;) {
      const Node& node = file_.body.nodes[index];
      if (node.type == "Shape" || std::ranges::none_of(node.outputs, is_read)) continue;
      read_at_import_.insert(node.inputs.begin(), node.inputs.end());
      read_at_import_.erase("");
    }
    for (const std::string& name : defaults_) {
      const Value& value = *find(name);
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
  std::size_t time_axis_;
  Budget budget_;
  const Budget first_budget_ = budget_;
  std::set<std::string> open_;
  const std::set<std::string> defaults_ = inputs_with_defaults(file_);
  std::set<std::string> read_at_import_;
  std::map<std::string, std::size_t> readers_;
  Plan plan_;
  Builder builder_{plan_, budget_};
  std::map<std::string, std::optional<Value>> values_;
  std::map<std::string, Dim> symbols_;
  Names hints_;
};

}  // namespace

void Problems::add(const std::string& kind, const std::string& name, const std::string& reason) {
  groups_[{kind, reason}].push_back(name);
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

Plan lower(File file, const OnnxOptions& options, Budget& budget) {
  if (file.opset < first_opset || file.opset > last_opset) {
    throw Error("the opset must be from ", first_opset, " to ", last_opset, ", got ", file.opset,
                "; onnx.version_converter changes it");
  }
  if (file.body.outputs.empty()) throw Error("it is damaged: its graph has no outputs");
  simplify(file);
  if (!options.streaming) {
    Lowering lowering(file, options, any, budget);
    lowering.problems.raise();
    return std::move(lowering).finished();
  }
  if (std::ranges::none_of(file.body.nodes, is_recurrent)) {
    throw Error("it cannot stream, since it has no LSTM, GRU or RNN node");
  }
  // A file does not say which axis is time. Only the right one arrives where recurrent nodes have
  // theirs; if none does, the attempt that got furthest has the telling error.
  Problems problems;
  std::size_t progress = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Lowering lowering(file, options, axis, budget);
    if (lowering.problems.empty()) return std::move(lowering).finished();
    if (axis == 0 || lowering.progress > progress) problems = lowering.problems;
    progress = std::max(progress, lowering.progress);
  }
  problems.raise();
  return {};
}

}  // namespace tickgraph::formats::onnx
