// A Scan whose body is a chain of layers becomes the operators LSTM, GRU and RNN on whole
// sequences, which runtimes are fast at. Any other becomes the operator Scan.

#include <algorithm>

#include "onnx/export/writer.hpp"
#include "onnx/gates.hpp"

namespace tickgraph::formats::onnx {
namespace {

const std::map<std::string, std::string> rnn_activations{
    {"tanh", "Tanh"}, {"relu", "Relu"}, {"sigmoid", "Sigmoid"}};

class ScanWriter {
 public:
  ScanWriter(Writer& w, const Use& use)
      : w_(w), use_(use), net_(*use.step.body), names_(net_.steps.size()) {
    for (std::size_t i = 0; i < net_.steps.size(); ++i) {
      if (net_.steps[i].type == "delay") delays_.push_back(i);
      for (const Port port : net_.steps[i].inputs) ++readers_[port];
    }
    for (const Net::End& output : net_.outputs) ++readers_[output.port];
  }

  Names write() {
    const bool layered =
        !use_.flag("lengths") &&
        std::ranges::all_of(net_.steps, [&](const Step& step) { return suits_sequences(step); });
    Names outputs = layered ? as_layers() : as_loop();
    outputs.resize(use_.step.shapes.size());
    return outputs;
  }

 private:
  const Step& step_at(Port port) const { return net_.steps[port.step]; }

  /// Whether it reads a plain Linear, and has its delays to itself.
  bool is_layer(const Step& cell) {
    const auto index = static_cast<std::size_t>(&cell - net_.steps.data());
    const Use linear{step_at(cell.inputs[0])};
    bool plain = linear.step.type == "Linear" && readers_[cell.inputs[0]] == 1 &&
                 cell.shapes[0].rank() == 2 && linear.text("activation") == "identity" &&
                 !linear.flag("transposed") && readers_[{index, 1}] <= 1;
    for (std::size_t i = 1; i < cell.inputs.size(); ++i) {
      const Step& delay = step_at(cell.inputs[i]);
      plain = plain && delay.type == "delay" && delay.delay_steps == 1 &&
              readers_[cell.inputs[i]] == 1 && delay.inputs[0] == Port{index, i - 1};
    }
    return plain &&
           (cell.type != "RNNCell" || rnn_activations.contains(Use{cell}.text("activation")));
  }

  /// Whether it may run on all time steps at once.
  bool suits_sequences(const Step& step) {
    if (step.type.ends_with("Cell")) return is_layer(step);
    if (step.type == "delay") {
      const Step& source = step_at(step.inputs[0]);
      return source.type.ends_with("Cell") &&
             &step_at(source.inputs[step.inputs[0].output + 1]) == &step;
    }
    const bool on_features = step.type == "Linear" || step.type.ends_with("Softmax");
    return step.type == "input" || step.type == "Embedding" || !activation_of({step}).empty() ||
           (on_features && step.shapes[0].rank() > 1);
  }

  bool by_sequence(const Step& delay) const {
    const Shape& shape = delay.shapes[0];
    return shape.rank() > 0 &&
           (shape[0] == any || shape[0] == step_at(net_.inputs[0].port).shapes[0][0]);
  }

  /// With a row for each sequence.
  std::string initial_state(std::size_t index) {
    const Step& delay = net_.steps[index];
    std::string state;
    if (use_.flag("initial_state")) {
      state = *(use_.inputs.end() - (delays_.end() - std::ranges::find(delays_, index)));
    } else {
      Dims dims = dims_of(delay.values->shape);
      if (delay.delay_steps > 1)
        dims.insert(dims.begin(), static_cast<std::int64_t>(delay.delay_steps));
      state = w_.constant(expanded(*delay.values, shape_of(dims), w_.budget));
    }
    if (!by_sequence(delay)) return state;
    const std::string ones = w_.list(Integers(delay.shapes[0].rank() - 1, 1));
    return w_.node("Expand", {state, w_.concatenated({w_.size_of(use_.inputs[0], 0), ones}, 0)});
  }

  /// From [..., gates units] to [1, gates units, ...], with the gates in the file's order.
  Tensor by_gates(const Tensor& weight, const Order& gates) {
    const std::size_t units = weight.shape.back() / gates.size();
    Integers rows;
    for (const std::size_t gate : inverse(gates)) {
      for (std::size_t i = 0; i < units; ++i)
        rows.push_back(static_cast<std::int64_t>(gate * units + i));
    }
    const bool matrix = weight.shape.rank() == 2;
    Tensor result = selected(matrix ? transposed(weight, {1, 0}) : weight, 0, rows, w_.budget);
    result.shape = matrix ? Shape{1, rows.size(), weight.shape[0]} : Shape{1, rows.size()};
    return result;
  }

  Tensor biases_of(const Use& linear, const Use& cell, const Order& gates) {
    const std::size_t width = linear.step.shapes[0].back();
    Tensor biases{w_.real, {1, 2 * width}};
    if (linear.has_weight("bias")) biases.bytes = by_gates(w_.tensor(linear, "bias"), gates).bytes;
    const std::string last =
        cell.has_weight("recurrent_bias") ? w_.tensor(cell, "recurrent_bias").bytes : "";
    biases.bytes.resize(2 * width * biases.width() - last.size());
    biases.bytes += last;
    return biases;
  }

  /// Gives the sequence [batch, time, units], and notes the last states.
  std::string add_layer(const Step& step) {
    const Use cell{step};
    const Use linear{step_at(step.inputs[0])};
    const std::string type = step.type.substr(0, step.type.rfind("Cell"));
    const Order gates = gate_order(type);
    const auto stored = [&](const char* key, Tensor tensor) {
      return w_.initializer(join(step.name, '.', key), std::make_shared<Tensor>(std::move(tensor)));
    };
    const Port x = linear.step.inputs[0];
    Names inputs{w_.transposed(names_[x.step][x.output], {1, 0, 2}),
                 stored("weight", by_gates(w_.tensor(linear, "weight"), gates)),
                 stored("recurrent_weight", by_gates(w_.tensor(cell, "recurrent_weight"), gates)),
                 stored("bias", biases_of(linear, cell, gates)), ""};
    for (std::size_t i = 1; i < step.inputs.size(); ++i) {
      const bool zeros = !use_.flag("initial_state") && step_at(step.inputs[i]).values->is_zero();
      inputs.push_back(
          zeros ? "" : w_.node("Unsqueeze", {initial_state(step.inputs[i].step), w_.list({0})}));
    }
    Attributes attributes{
        integer_attribute("hidden_size", cell.integer("units")),
        text_attribute("direction", use_.flag("reverse") ? "reverse" : "forward")};
    if (type == "GRU")
      attributes.push_back(
          integer_attribute("linear_before_reset", cell.flag("reset_after") ? 1 : 0));
    if (type == "RNN") {
      attributes.push_back(
          text_attribute("activations", rnn_activations.at(cell.text("activation"))));
      attributes.back().kind = Attribute::Kind::texts;
    }
    const Names results =
        w_.nodes(type, inputs, attributes, use_.flag("final_state") ? step.inputs.size() : 1);
    for (std::size_t i = 1; i < results.size(); ++i) {
      names_[step.inputs[i].step] = {w_.node("Squeeze", {results[i], w_.list({0})})};
    }
    return w_.transposed(w_.node("Squeeze", {results[0], w_.list({1})}), {1, 0, 2});
  }

  Names as_layers() {
    for (std::size_t i = 0; i < net_.inputs.size(); ++i)
      names_[net_.inputs[i].port.step] = {use_.inputs[i]};
    std::set<std::size_t> inside_layers(delays_.begin(), delays_.end());
    for (const Step& step : net_.steps) {
      if (step.type.ends_with("Cell")) inside_layers.insert(step.inputs[0].step);
    }
    for (std::size_t i = 0; i < net_.steps.size(); ++i) {
      const Step& step = net_.steps[i];
      if (step.type == "input" || inside_layers.contains(i)) continue;
      names_[i] = step.type.ends_with("Cell") ? Names{add_layer(step)}
                                              : w_.add_step({step, {name_at(step.inputs[0])}});
    }
    Names outputs;
    for (const Net::End& output : net_.outputs) outputs.push_back(name_at(output.port));
    for (std::size_t i = 0; i < delays_.size() && use_.flag("final_state"); ++i)
      outputs.push_back(name_at({delays_[i]}));
    return outputs;
  }

  const std::string& name_at(Port port) const { return names_[port.step][port.output]; }

  /// [batch, time]: whether a step is within its sequence's length.
  std::string running_steps() {
    const std::string lengths = w_.cast(use_.inputs[net_.inputs.size()], Type::int64);
    return w_.node("Less", {w_.positions(use_.inputs[0], 1), w_.reshaped(lengths, {-1, 1})});
  }

  void fill_loop(Body& body) {
    const auto input = [&](Type type) {
      return body.inputs.emplace_back(Declaration{w_.fresh_name("step"), type}).name;
    };
    const auto output = [&](const std::string& x) {
      body.outputs.push_back({w_.node("Identity", {x}), w_.real});
    };
    for (const std::size_t index : delays_)
      names_[index] = {w_.present_value(net_.steps[index], input(w_.real))};
    for (const Net::End& end : net_.inputs) names_[end.port.step] = {input(w_.real)};
    const std::string running = use_.flag("lengths") ? input(Type::boolean) : "";
    const auto while_running = [&](const std::string& x, Port like, const std::string& otherwise) {
      if (running.empty()) return x;
      Integers column(step_at(like).shapes[like.output].rank(), 1);
      column[0] = -1;
      return w_.node(
          "Where", {w_.reshaped(running, column), x, otherwise.empty() ? w_.number(0) : otherwise});
    };
    for (const Net::End& end : net_.inputs)
      names_[end.port.step] = {while_running(name_at(end.port), end.port, {})};
    w_.add_steps(net_, names_);
    for (std::size_t i = 0; i < delays_.size(); ++i) {
      const Step& delay = net_.steps[delays_[i]];
      const std::string& state = body.inputs[i].name;
      output(while_running(w_.next_state(delay, state, name_at(delay.inputs[0])), {delays_[i]},
                           state));
    }
    for (const Net::End& end : net_.outputs) output(while_running(name_at(end.port), end.port, {}));
  }

  Names as_loop() {
    Names inputs;
    for (const std::size_t index : delays_) {
      if (use_.flag("lengths") && !by_sequence(net_.steps[index])) {
        throw Error("with lengths, each delay must have a row for each sequence");
      }
      inputs.push_back(initial_state(index));
    }
    inputs.insert(inputs.end(), use_.inputs.begin(), use_.inputs.begin() + std::ssize(net_.inputs));
    if (use_.flag("lengths")) inputs.push_back(running_steps());
    const std::size_t scanned = inputs.size() - delays_.size();
    const std::size_t results = net_.outputs.size();
    const std::int64_t direction = use_.flag("reverse") ? 1 : 0;
    const Attributes attributes{
        {.name = "body", .kind = Attribute::Kind::graph, .graph = w_.subgraph([&](Body& body) {
           fill_loop(body);
         })},
        integer_attribute("num_scan_inputs", static_cast<std::int64_t>(scanned)),
        list_attribute("scan_input_axes", Integers(scanned, 1)),
        list_attribute("scan_input_directions", Integers(scanned, direction)),
        list_attribute("scan_output_axes", Integers(results, 1)),
        list_attribute("scan_output_directions", Integers(results, direction))};
    Names outputs = w_.nodes("Scan", inputs, attributes, delays_.size() + results);
    std::rotate(outputs.begin(), outputs.begin() + std::ssize(delays_), outputs.end());
    return outputs;
  }

  Writer& w_;
  const Use& use_;
  const Net& net_;
  StepNames names_;
  Order delays_;
  std::map<Port, std::size_t> readers_;
};

}  // namespace

Names write_scan(Writer& w, const Use& use) { return ScanWriter(w, use).write(); }

}  // namespace tickgraph::formats::onnx
