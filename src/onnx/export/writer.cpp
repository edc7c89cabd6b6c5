#include "onnx/export/writer.hpp"

#include <algorithm>

#include "core/axes.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// The first with dilated averages and circular padding.
constexpr std::int64_t export_opset = 19;

Declaration declared(const std::string& name, Type type, const Shape& shape) {
  Declaration declaration{name, type, std::vector<Declaration::Axis>()};
  for (const std::size_t size : shape)
    declaration.axes->push_back({static_cast<std::int64_t>(size)});
  return declaration;
}

bool is_window(const Step& delay) { return !delay.settings.empty(); }

Shape state_shape(const Step& delay) {
  if (delay.delay_steps == 1 || is_window(delay)) return delay.shapes[0];
  return detail::with_axis(delay.shapes[0], 0, delay.delay_steps);
}

}  // namespace

Attribute integer_attribute(const char* name, std::int64_t value) {
  return {.name = name, .kind = Attribute::Kind::integer, .integers = {value}};
}

Attribute real_attribute(const char* name, double value) {
  return {.name = name, .kind = Attribute::Kind::real, .reals = {value}};
}

Attribute text_attribute(const char* name, const std::string& value) {
  return {.name = name, .kind = Attribute::Kind::text, .texts = {value}};
}

Attribute list_attribute(const char* name, const Integers& values) {
  return {.name = name, .kind = Attribute::Kind::integers, .integers = values};
}

const Setting& Use::setting(std::string_view key) const {
  for (const auto& [name, value] : step.settings) {
    if (name == key) return value;
  }
  throw Error("it has no setting '", key, "'");
}

Writer::Writer(const Plan& plan, Type real, Problems problems)
    : real(real), plan_(plan), problems_(std::move(problems)) {}

File Writer::finish() && {
  const Net& net = plan_.net;
  for (const auto* ends : {&net.inputs, &net.outputs}) {
    for (const Net::End& end : *ends) taken_.insert(end.name);
  }
  for (const Step& step : net.steps) {
    if (step.type == "delay") taken_.insert(step.name);
  }
  StepNames names(net.steps.size());
  for (const auto& [name, port] : net.inputs) {
    names[port.step] = {name.empty() ? fresh_name(join("input", body_.inputs.size())) : name};
    body_.inputs.push_back(declared(names[port.step][0], real, net.steps[port.step].shapes[0]));
  }
  struct Delay {
    const Step& step;
    std::string state, next;
  };
  std::vector<Delay> delays;
  for (std::size_t i = 0; i < net.steps.size(); ++i) {
    const Step& step = net.steps[i];
    if (step.type != "delay") continue;
    const std::string state =
        step.name.empty() ? fresh_name(join("state", delays.size())) : step.name;
    delays.push_back({step, state, fresh_name(state + ".next")});
    body_.inputs.push_back(declared(state, real, state_shape(step)));
    names[i] = {present_value(step, state)};
    if (step.inputs.empty()) problems_.add("delay", state, "nothing feeds it");
  }
  name_free_axes();
  add_steps(net, names);
  problems_.raise();

  const auto value_at = [&](Port port) { return names[port.step][port.output]; };
  for (const auto& [name, port] : net.outputs) {
    // The name of a delay of several steps stands for all that it holds.
    const Step& step = net.steps[port.step];
    const bool unnamed = name.empty() || step.delay_steps > 1;
    add_output(unnamed ? fresh_name(join("output", body_.outputs.size())) : name, value_at(port),
               step.shapes[port.output]);
  }
  for (const auto& [step, state, next] : delays) {
    add_output(next, next_state(step, state, value_at(step.inputs[0])), state_shape(step));
  }
  return {export_opset, std::move(body_)};
}

/// Axes of one name must have one size, which nothing promises for two inputs.
void Writer::name_free_axes() {
  for (Declaration& input : body_.inputs) {
    for (std::size_t i = 0; i < input.axes->size(); ++i) {
      Declaration::Axis& axis = (*input.axes)[i];
      if (axis.size >= 0) continue;
      axis.symbol = i == 0 && &input == body_.inputs.data() ? "batch" : join(input.name, '_', i);
    }
  }
}

void Writer::add_output(const std::string& name, const std::string& value, const Shape& shape) {
  if (std::ranges::count(body_.outputs, name, &Declaration::name) > 0) {
    throw Error("the output '", name, "' is listed twice");
  }
  if (name != value) body_.nodes.push_back({"Identity", {value}, {name}});
  body_.outputs.push_back(declared(name, real, shape));
}

std::string Writer::fresh_name(const std::string& wanted) {
  std::string name = wanted;
  while (!taken_.insert(name).second) name = join(wanted, '_', ++count_);
  return name;
}

Names Writer::nodes(const std::string& type, Names inputs, Attributes attributes,
                    std::size_t count) {
  const std::string name =
      fresh_name(scope_.empty() ? join('/', type) : join('/', scope_, '/', type));
  Names outputs;
  for (std::size_t i = 0; i < count; ++i) outputs.push_back(fresh_name(join(name, ':', i)));
  body_.nodes.push_back({type, std::move(inputs), outputs, std::move(attributes), name});
  return outputs;
}

std::string Writer::node(const std::string& type, Names inputs, Attributes attributes) {
  return nodes(type, std::move(inputs), std::move(attributes), 1)[0];
}

std::string Writer::constant(Tensor tensor) {
  return node("Constant", {},
              {{.name = "value",
                .kind = Attribute::Kind::tensor,
                .tensor = std::make_shared<Tensor>(std::move(tensor))}});
}

std::string Writer::list(const Integers& values) {
  return constant(Tensor::of(Dims(values.begin(), values.end())));
}

const Tensor& Writer::tensor(const Use& use, const std::string& key) const {
  return *plan_.weights[use.step.weights.at(key)].tensor;
}

std::string Writer::weight(const Use& use, const std::string& key, const Order& order) {
  const std::size_t id = use.step.weights.at(key);
  std::string& name = weights_[{id, order}];
  if (!name.empty()) return name;
  const StoredWeight& stored = plan_.weights[id];
  name = initializer(stored.name, order.empty() ? stored.tensor
                                                : std::make_shared<Tensor>(
                                                      onnx::transposed(*stored.tensor, order)));
  return name;
}

std::string Writer::initializer(const std::string& name, SharedTensor tensor) {
  return body_.initializers.emplace_back(fresh_name(name), std::move(tensor)).first;
}

std::string Writer::transposed(const std::string& x, const Order& order) {
  if (std::ranges::is_sorted(order)) return x;
  return node("Transpose", {x}, {list_attribute("perm", integers_of(order))});
}

std::string Writer::swap_first_axes(const std::string& x, std::size_t rank) {
  Order order = completed({}, rank);
  std::swap(order[0], order[1]);
  return transposed(x, order);
}

std::string Writer::reshaped(const std::string& x, const Integers& shape) {
  return node("Reshape", {x, list(shape)});
}

std::string Writer::concatenated(Names parts, std::int64_t axis) {
  return node("Concat", std::move(parts), {integer_attribute("axis", axis)});
}

std::string Writer::cast(const std::string& x, Type type) {
  return node("Cast", {x}, {integer_attribute("to", static_cast<std::int64_t>(type))});
}

std::string Writer::size_of(const std::string& x, std::int64_t axis) {
  return node("Gather", {node("Shape", {x}), list({axis})});
}

std::string Writer::positions(const std::string& x, std::int64_t axis) {
  return node("Range", {whole(0), node("Squeeze", {size_of(x, axis)}), whole(1)});
}

void Writer::add_steps(const Net& net, StepNames& names) {
  for (std::size_t i = 0; i < net.steps.size(); ++i) {
    if (!names[i].empty()) continue;
    Use use{net.steps[i]};
    for (const Port port : use.step.inputs) {
      use.inputs.push_back(names[port.step][port.output]);
      use.shapes.push_back(net.steps[port.step].shapes[port.output]);
    }
    try {
      if (use.step.type != "refused") names[i] = add_step(use);
    } catch (const Error& error) {
      problems_.add(use.step.type, use.step.name, error.what());
    }
    names[i].resize(use.step.shapes.size());
  }
}

Names Writer::add_step(const Use& use) {
  scope_ = use.step.name;
  if (use.step.type == "constant") return {constant(*use.step.values)};
  if (use.step.type == "parameter") return {weight(use, "")};
  if (use.step.body) return write_scan(*this, use);
  if (const auto result = write_elementwise(*this, use)) return {*result};
  for (const std::span<const Rule> rules : {array_rules(), layer_rules(), image_rules()}) {
    const auto rule = std::ranges::find(rules, use.step.type, &Rule::type);
    if (rule != rules.end()) return rule->write(*this, use);
  }
  throw Error("ONNX has no operator for it");
}

std::string Writer::present_value(const Step& delay, const std::string& state) {
  if (delay.delay_steps == 1 || is_window(delay)) return state;
  return node("Gather", {state, whole(0)});
}

std::string Writer::next_state(const Step& delay, const std::string& state,
                               const std::string& fed) {
  if (is_window(delay)) {
    const std::string steps = swap_first_axes(fed, delay.shapes[0].rank());
    const std::string all = concatenated({state, steps}, 0);
    return node("Slice",
                {all, list({-static_cast<std::int64_t>(delay.delay_steps)}), list({INT64_MAX})});
  }
  if (delay.delay_steps == 1) return fed;
  const std::string later = node("Slice", {state, list({1}), list({INT64_MAX})});
  return concatenated({later, node("Unsqueeze", {fed, list({0})})}, 0);
}

std::shared_ptr<Body> Writer::subgraph(const std::function<void(Body&)>& fill) {
  auto body = std::make_shared<Body>();
  std::swap(body->nodes, body_.nodes);
  fill(*body);
  std::swap(body->nodes, body_.nodes);
  return body;
}

File raise(const Plan& plan, Type real, Problems problems) {
  return Writer(plan, real, std::move(problems)).finish();
}

}  // namespace tickgraph::formats::onnx
