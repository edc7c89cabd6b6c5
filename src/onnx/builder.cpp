#include "onnx/builder.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace tickgraph::formats::onnx {
namespace {

template <class Number>
bool is_moderate(const Tensor& tensor) {
  for (std::size_t at = 0; at < tensor.bytes.size(); at += sizeof(Number)) {
    Number number;
    std::memcpy(&number, tensor.bytes.data() + at, sizeof(Number));
    if (!(std::abs(number) < static_cast<Number>(1e30))) return false;
  }
  return true;
}

/// The steps that these ports need, in their order.
std::set<std::size_t> steps_behind(const Net& net, Ports pending) {
  std::set<std::size_t> needed;
  while (!pending.empty()) {
    const std::size_t index = pending.back().step;
    pending.pop_back();
    if (!needed.insert(index).second) continue;
    pending.insert(pending.end(), net.steps[index].inputs.begin(), net.steps[index].inputs.end());
  }
  return needed;
}

/// "fc" for a module whose "bias" was the initializer "fc.bias".
std::string name_from_weights(const Step& step, const std::vector<StoredWeight>& weights) {
  for (const auto& [key, id] : step.weights) {
    const std::string& name = weights[id].name;
    const std::size_t dot = name.rfind('.');
    if (dot == std::string::npos) continue;
    const std::string last = name.substr(dot + 1);
    if (dot > 0 && (last == key || last == "weight")) return name.substr(0, dot);
  }
  return {};
}

}  // namespace

// Exporters write a mask with infinities, or with the largest `float`.
bool holds_weights(const Tensor& tensor) {
  if (!is_real(tensor.type)) return false;
  return tensor.size() > 0 &&
         (tensor.type == Type::float32 ? is_moderate<float>(tensor) : is_moderate<double>(tensor));
}

Value Builder::input(const std::string& name, Type type, const Dims& dims) {
  const Port port = add({.type = "input", .name = name, .shapes = {shape_of(dims)}});
  plan.net.inputs.push_back({name, port});
  Value value = Value::plain(type, port, dims);
  note_sizes(value);
  return value;
}

Value Builder::placeholder(Type type, const Dims& dims) {
  return Value::plain(type, add({.type = "input", .shapes = {shape_of(dims)}}), dims);
}

Value Builder::add_parameter(const std::string& name, const SharedTensor& tensor, bool frozen) {
  plan.weights.push_back({name, tensor, frozen});
  const Port port = add({.type = "parameter", .weights = {{"", plan.weights.size() - 1}}});
  return Value::plain(tensor->type, port, dims_of(tensor->shape));
}

Value Builder::initializer(const std::string& name, const SharedTensor& tensor) {
  if (!holds_weights(*tensor)) return constant(tensor);
  // Exporters store every number of a formula so, which must not be learned.
  Value value = add_parameter(name, tensor, tensor->size() == 1);
  value.known = tensor;
  value.learned = tensor->size() > 1;
  return value;
}

Value Builder::settable(const std::string& name, const SharedTensor& tensor) {
  Value value = add_parameter(name, tensor, !holds_weights(*tensor) || tensor->size() == 1);
  plan.weights.back().settable = true;
  return value;
}

Value Builder::constant(const SharedTensor& tensor) {
  const Port port = add({.type = "constant", .values = tensor});
  Value value = Value::plain(tensor->type, port, dims_of(tensor->shape));
  value.known = tensor;
  return value;
}

Value Builder::constant(Tensor tensor) {
  return constant(std::make_shared<const Tensor>(std::move(tensor)));
}

Value Builder::number(double value, Type type) { return constant(Tensor::of(type, {}, {value})); }

Tensor Builder::evaluated(const Value& value) {
  const Port port = dense(value).port;
  return evaluate(plan, needed_steps({.outputs = {{{}, port}}}), value.type, budget);
}

bool Builder::depends_on_inputs(const Value& value) const {
  return std::ranges::any_of(steps_behind(plan.net, {value.port}), [&](std::size_t index) {
    return plan.net.steps[index].type == "input";
  });
}

bool Builder::depends_on(Port result, Port source) const {
  return steps_behind(plan.net, {result}).contains(source.step);
}

Port Builder::add(Step step) {
  budget.spend(2, sizeof(Step));
  step.origin = origin;
  plan.net.steps.push_back(std::move(step));
  return {plan.net.steps.size() - 1};
}

SharedTensor Builder::source_of(const Value& value) const {
  const Step& step = step_of(value);
  if (step.type == "constant") return step.values;
  if (step.type != "parameter" || is_held(value)) return {};
  const StoredWeight& weight = plan.weights[step.weights.at("")];
  return weight.settable ? nullptr : weight.tensor;
}

Value Builder::apply(const Value& x, const char* type, Settings settings, WeightIds weights) {
  return x.at(add({type, std::move(settings), {x.port}, std::move(weights)}));
}

Value Builder::either(const Values& inputs, const std::function<Tensor()>& fold,
                      const std::function<Value()>& lower) {
  SharedTensor known;
  if (std::ranges::all_of(inputs, [](const Value& input) { return input.known != nullptr; })) {
    try {
      known = std::make_shared<Tensor>(fold());
    } catch (const NeedsSize&) {
      return lower();
    }
    if (std::ranges::none_of(inputs, &Value::learned)) return constant(known);
  }
  Value result = lower();
  result.learned = known != nullptr;
  result.known = std::move(known);
  return result;
}

Value Builder::moved(const Value& value, const std::function<Tensor()>& fold,
                     const std::function<Value()>& lower) {
  Value kept = value;
  kept.learned = value.learned || is_parameter(value);
  Value result = either({kept}, fold, lower);
  result.learned = value.learned;
  return result;
}

Value Builder::learned(Value value) {
  const Step& step = step_of(value);
  if (step.type != "parameter") return value;
  StoredWeight& weight = plan.weights[step.weights.at("")];
  weight.frozen = weight.frozen && !holds_weights(*weight.tensor);
  value.learned = value.known != nullptr;
  return value;
}

Value Builder::as_bias(const Value& value, const Value& product) {
  return product.lacks_bias && !value.in_formulas ? learned(value) : value;
}

bool Builder::is_held(const Value& initializer) const {
  const Step& step = step_of(initializer);
  return step.type == "parameter" && claims_.contains(step.weights.at(""));
}

bool Builder::is_rearranged(const Value& initializer) const {
  const std::size_t id = step_of(initializer).weights.at("");
  return !std::ranges::is_sorted(claims_.at(id).order) ||
         plan.weights[id].tensor->shape != initializer.known->shape;
}

bool Builder::is_parameter(const Value& value) const {
  return value.known && step_of(value).type == "parameter" &&
         product(value.dims()) == product(value.stored_dims());
}

std::optional<std::size_t> Builder::try_weight(const Value& value, const Order& order,
                                               const Shape& shape) {
  if (!value.known) throw Error("its weights must be initializers or constants");
  if (value.known->size() != shape.size() || shape.size() == 0) {
    throw Error("a weight must have ", shape.size(), " numbers and at least 1, got shape ",
                value.known->shape);
  }
  const auto make = [&] {
    budget.spend(shape.size(), value.known->width());
    Tensor tensor = onnx::transposed(*value.known, order);
    tensor.shape = shape;
    return tensor;
  };
  if (!is_parameter(value)) {
    const std::string key =
        join(key_of(value), tickgraph::to_string(Setting(integers_of(order))), shape);
    return derived_weight(key, !value.learned, make);
  }

  Order positions;
  for (const std::size_t axis : order) {
    for (const Part& part : value.axes[axis]) {
      if (part.size != 1) positions.push_back(part.position);
    }
  }
  const std::size_t id = step_of(value).weights.at("");
  const Dims stored = value.stored_dims();
  positions = completed(positions, stored.size());
  StoredWeight& weight = plan.weights[id];
  const auto [claim, is_first] =
      claims_.try_emplace(id, Claim{positions, picked(stored, positions)});
  const bool stays = std::ranges::is_sorted(order) && value.known->shape == shape;
  if (is_first) weight = {weight.name, stays ? value.known : std::make_shared<Tensor>(make())};
  if (claim->second.order != positions || weight.tensor->shape != shape) return {};
  return id;
}

std::size_t Builder::weight(const Value& value, const Order& order, const Shape& shape) {
  if (const auto id = try_weight(value, order, shape)) return *id;
  throw Error("it shares a weight with a node that needs another layout of it");
}

std::size_t Builder::derived_weight(const std::string& key, bool frozen,
                                    const std::function<Tensor()>& make) {
  if (const auto found = derived_.find(key); found != derived_.end()) return found->second;
  plan.weights.push_back({{}, std::make_shared<Tensor>(make()), frozen});
  return derived_[key] = plan.weights.size() - 1;
}

std::string Builder::unique_name(const std::string& wanted) {
  std::string name = wanted;
  while (name_counts_.contains(name)) name = join(wanted, '_', ++name_counts_[wanted]);
  name_counts_[name] = 1;
  return name;
}

/// The steps that the inputs and outputs of `ends` need.
Net Builder::needed_steps(const Net& ends) const {
  const Net& net = plan.net;
  Ports ports;
  for (const Net::End& end : ends.inputs) ports.push_back(end.port);
  for (const Net::End& end : ends.outputs) ports.push_back(end.port);

  Net result{{}, ends.inputs, ends.outputs};
  std::map<std::size_t, std::size_t> moved;
  std::vector<Step>& steps = result.steps;
  Order kept;
  for (const std::size_t i : steps_behind(net, ports)) {
    kept.push_back(steps.size());
    const Step& step = steps.emplace_back(net.steps[i]);
    const auto claim = step.type == "parameter" ? claims_.find(step.weights.at("")) : claims_.end();
    if (claim != claims_.end()) {  // Its other readers expect the file's layout.
      const auto& [order, dims] = claim->second;
      const Shape shape = shape_of(dims);
      steps.push_back(
          {"Reshape", {{"shape", Integers(shape.begin(), shape.end())}}, {{kept.back()}}});
      steps.push_back({"Transpose", {{"axes", integers_of(inverse(order))}}, {{kept.back() + 1}}});
    }
    moved[i] = steps.size() - 1;
  }
  for (const std::size_t index : kept) {
    for (Port& port : steps[index].inputs) port.step = moved[port.step];
  }
  for (Net::End& end : result.inputs) end.port.step = moved[end.port.step];
  for (Net::End& end : result.outputs) end.port.step = moved[end.port.step];
  return result;
}

void Builder::name_modules(const Names& hints) {
  std::map<WeightIds, std::string> names;
  for (Step& step : plan.net.steps) {
    if (step.weights.empty() || step.type == "parameter" || !step.name.empty()) continue;
    std::string& name = names[step.weights];
    if (name.empty()) {
      const std::string own = name_from_weights(step, plan.weights);
      name = unique_name(own.empty() ? hints[step.origin] : own);
    }
    step.name = name;
  }
  std::map<std::string, std::size_t> taken;
  for (const Step& step : plan.net.steps) {
    for (const auto& [key, id] : step.weights) taken.emplace(join(step.name, '.', key), id);
  }
  for (Step& step : plan.net.steps) {
    if (step.type != "parameter") continue;
    const std::size_t id = step.weights.at("");
    step.name = plan.weights[id].name;
    while (taken.try_emplace(step.name, id).first->second != id) step.name += '_';
  }
}

void Builder::finish(const Names& hints) {
  plan.net = needed_steps(plan.net);
  name_modules(hints);
}

}  // namespace tickgraph::formats::onnx
