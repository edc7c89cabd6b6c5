#include "cli/experiment/layers.hpp"

#include <algorithm>
#include <utility>

#include "cli/model_file.hpp"
#include "formats/source.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/nn/subgraph.hpp"

namespace tickgraph::cli {
namespace {

using formats::excerpt;
using yaml::Value;
using Vars = Layers::Vars;

/// These, and the keys that every layer with weights has.
Words with_wiring(Words keys) {
  keys.insert(keys.end(), {"name", "from", "outputs", "tie", "frozen"});
  return keys;
}

std::string name_of(const Value& layer) {
  const Value* name = layer.find("name");
  if (name == nullptr) return {};
  name->require(!name->text().empty(), "a name");
  return name->text();
}

Shape shape_in(const Value& layer, Shape shape = {}) {
  for (const Value& size : layer.at("shape").items()) shape.push_back(size.count(1));
  return shape;
}

/// One number for all places, or a list with one for each.
std::vector<float> numbers_for(const Shape& shape, const Value& numbers) {
  if (!numbers.is(Value::Kind::list)) {
    std::vector<float> same(shape.size(), static_cast<float>(numbers.real()));
    return same;
  }
  std::vector<float> values;
  for (const Value& item : numbers.items()) values.push_back(static_cast<float>(item.real()));
  if (values.size() != shape.size()) {
    numbers.fail("shape ", shape, " takes ", shape.size(), " numbers, got ", values.size());
  }
  return values;
}

/// An input of a Scan's body: one time step of `sequence`.
Var<> step_of(const Var<>& sequence, const Graph<>& body, const std::string& name) {
  const Shape whole = sequence.shape();
  if (whole.rank() < 2) throw Error("a Scan takes [batch, time, ...], got shape ", whole);
  Shape step{whole[0]};
  for (const std::size_t size : whole.axes(2, whole.rank())) step.push_back(size);
  return body.input(name, step);
}

template <class Layer, class Options>
std::pair<std::vector<NamedWeight<>>, std::function<Var<>(const Var<>&)>> recurrent_layer(
    const Value& layer, Options options) {
  Words keys{"units",
             "bias",
             "weight_initializer",
             "recurrent_initializer",
             "bias_initializer",
             "reverse",
             "truncate",
             "last"};
  const auto read_named = [&](const char* key, auto& field) {
    if (const Value* name = layer.find(key)) name->blame([&] { field = name->text(); });
  };
  if constexpr (requires { options.activation; }) {
    keys.emplace_back("activation");
    read_named("activation", options.activation);
  }
  if constexpr (requires { options.reset_after; }) {
    keys.emplace_back("reset_after");
    layer.read("reset_after", options.reset_after);
  }
  layer.allow(with_wiring(keys));
  layer.read("bias", options.bias);
  read_named("weight_initializer", options.weight_initializer);
  read_named("recurrent_initializer", options.recurrent_initializer);
  read_named("bias_initializer", options.bias_initializer);
  const Layer made(layer.at("units").count(1), options);
  return {made.weights(), made};
}

}  // namespace

Vars Layers::add(const Value& layers, Vars inputs) {
  Words types = registry_.types();
  types.insert(types.end(), {"Constant", "Delay", "GRU", "LSTM", "Model", "Parameter", "RNN",
                             "Scan", "Subgraph"});
  std::ranges::sort(types);
  const std::vector<Value> items = layers.items();
  if (items.empty()) layers.fail(excerpt(layers.key), " needs at least one layer");
  for (const Value& item : items) {
    const Value layer = item.typed(types);
    inputs = layer.blame([&] { return add_layer(layer, inputs); });
    layer.blame([&] { name_outputs(layer, inputs); });
  }
  for (const auto& unfed : std::exchange(unfed_, {})) {
    unfed.second.blame([&] { unfed.first.feed(var(unfed.second)); });
  }
  return inputs;
}

Vars Layers::add_layer(const Value& layer, const Vars& previous) {
  const std::string& type = layer.key;
  if (const std::string name = name_of(layer); vars_.contains(name)) {
    layer.at("name").fail("the name ", excerpt(name), " is taken");
  }
  if (type == "Delay") return {add_delay(layer, previous)};
  if (type == "Parameter" || type == "Constant") return {add_array(layer)};
  const Value* from = layer.find("from");
  const Vars inputs = from != nullptr ? vars(*from) : previous;
  if (inputs.empty()) layer.fail(type, " needs an input");
  if (type == "RNN" || type == "LSTM" || type == "GRU") return add_recurrent(layer, inputs);
  if (type == "Scan" || type == "Subgraph") return add_nested(layer, inputs);
  if (type == "Model") return add_saved(layer, inputs);
  return add_module(layer, inputs);
}

Vars Layers::add_module(const Value& layer, const Vars& inputs) {
  AnyModule<> module = registry_.make(layer.key).named(name_of(layer));
  const Settings defaults = module.settings();
  Words keys;
  for (const auto& [key, usual] : defaults) keys.push_back(key);
  keys.emplace_back("pin");
  layer.allow(with_wiring(keys));
  for (const auto& usual : defaults) {
    const Value* given = layer.find(usual.first);
    if (given == nullptr) continue;
    module = given->blame([&] {
      return module.with({{given->key, given->setting(usual.second)}});
    });
  }
  // A module has some size by default only so that a registry can make it.
  for (const char* key : {"units", "filters", "kernel", "tokens", "features", "heads"}) {
    if (contains(keys, key)) layer.at(key);
  }
  Vars outputs = wire(
      layer, module.weights(), [&](const Vars& in) { return graph_.apply(module, in); }, inputs);
  if (const Value* pin = layer.find("pin")) {
    const bool training = pin->choice({"training", "inference"}) == "training";
    outputs.front().pin(training ? Mode::training : Mode::inference);
  }
  return outputs;
}

Vars Layers::add_recurrent(const Value& layer, const Vars& inputs) {
  if (inputs.size() != 1) layer.fail(layer.key, " takes one input, got ", inputs.size());
  const bool one_step = inputs[0].shape().rank() < 3;
  const std::string name = one_step ? name_of(layer) : "cell";
  const auto made =
      layer.key == "RNN"    ? recurrent_layer<nn::RNN<>>(layer, nn::RNNOptions{.name = name})
      : layer.key == "LSTM" ? recurrent_layer<nn::LSTM<>>(layer, nn::LSTMOptions{.name = name})
                            : recurrent_layer<nn::GRU<>>(layer, nn::GRUOptions{.name = name});
  if (one_step) {
    for (const char* key : {"reverse", "truncate", "last"}) {
      if (layer.find(key) == nullptr) continue;
      layer.at(key).fail("'", key, "' needs sequences of [batch, time, features], got shape ",
                         inputs[0].shape());
    }
    return wire(
        layer, made.first, [&](const Vars& in) { return Vars{made.second(in[0])}; }, inputs);
  }
  const Var<> step = step_of(inputs[0], graph_.child(), "input");
  return add_scan(layer, {step}, {made.second(step)}, inputs);
}

Vars Layers::add_nested(const Value& layer, const Vars& inputs) {
  const bool is_scan = layer.key == "Scan";
  Words keys{"layers", "inputs", "give"};
  if (is_scan) keys.insert(keys.end(), {"reverse", "truncate", "last"});
  layer.allow(with_wiring(keys));
  const Value* declared = layer.find("inputs");
  const Words names = declared != nullptr ? declared->texts() : Words{"input"};
  if (names.size() != inputs.size()) {
    layer.fail("'inputs' must name each of the ", inputs.size(), " inputs, got ", names.size());
  }

  Layers body(graph_.child(), this);
  Vars body_inputs;
  for (std::size_t i = 0; i < names.size(); ++i) {
    body_inputs.push_back(is_scan ? step_of(inputs[i], body.graph_, names[i])
                                  : body.graph_.input(names[i], inputs[i].shape()));
    body.define(names[i], body_inputs.back());
  }
  Vars body_outputs = body.add(layer.at("layers"), body_inputs);
  if (const Value* given = layer.find("give")) body_outputs = body.vars(*given);
  if (is_scan) return add_scan(layer, body_inputs, body_outputs, inputs);
  const nn::Subgraph<> part(body_inputs, body_outputs, {.name = name_of(layer)});
  return wire(layer, part.weights(), part, inputs);
}

Vars Layers::add_saved(const Value& layer, const Vars& inputs) {
  layer.allow(with_wiring({"file", "input", "output", "sizes", "streaming"}));
  ModelChoice choice{.path = layer.at("file").text()};
  layer.read("input", choice.input);
  layer.read("output", choice.output);
  layer.read("streaming", choice.onnx.streaming);
  if (const Value* sizes = layer.find("sizes")) {
    for (const Value& size : sizes->members()) choice.onnx.sizes[size.key] = size.count(1);
  }
  const Ends ends = ends_of(load_model(choice), choice);
  const nn::Subgraph<> part(ends.input, ends.output, {.name = name_of(layer)});
  return wire(layer, part.weights(), part, inputs);
}

Vars Layers::add_scan(const Value& layer, const Vars& body_inputs, const Vars& body_outputs,
                      const Vars& inputs) {
  nn::ScanOptions options{.name = name_of(layer)};
  bool last = false;
  layer.read("reverse", options.reverse);
  layer.read("truncate", options.truncate);
  layer.read("last", last);
  const nn::Scan<> scan(body_inputs, body_outputs, options);
  Vars outputs = wire(layer, scan.weights(), scan, inputs);
  if (!last) return outputs;
  const Settings end = options.reverse ? Settings{{"end", 1}} : Settings{{"begin", -1}};
  for (Var<>& output : outputs) {
    output = graph_.apply(registry_.make("Slice", end).with({{"axis", 1}}), {output})[0];
    output = graph_.apply(registry_.make("Sum", {{"axes", 1}}), {output})[0];
  }
  return outputs;
}

Var<> Layers::add_delay(const Value& layer, const Vars& previous) {
  layer.allow({"name", "from", "shape", "initial", "steps"});
  const Value* from = layer.find("from");
  if (from == nullptr && previous.size() != 1) layer.at("from");
  const bool looks_ahead = from != nullptr && !vars_.contains(from->text());
  if (looks_ahead && layer.find("shape") == nullptr) {
    layer.fail("a Delay needs 'shape', since no earlier layer is named ", excerpt(from->text()));
  }
  const Shape shape = layer.find("shape") != nullptr ? shape_in(layer, {any})
                      : from != nullptr              ? var(*from).shape()
                                                     : previous[0].shape();
  DelayOptions options;
  layer.read("steps", options.steps, 1);
  const Value* initial = layer.find("initial");
  const bool batched = shape.rank() > 0 && shape[0] == any;
  const Shape row = shape.axes(batched ? 1 : 0, shape.rank());
  Var<> delay = initial != nullptr ? graph_.delay(shape, numbers_for(row, *initial), options)
                                   : graph_.delay(shape, 0, options);
  if (from != nullptr) {
    unfed_.emplace_back(delay, *from);
  } else {
    delay.feed(previous[0]);
  }
  return delay;
}

Var<> Layers::add_array(const Value& layer) {
  layer.allow({"name", "shape", "value"});
  const Value& numbers = layer.at("value");
  const Shape shape = layer.find("shape") != nullptr  ? shape_in(layer)
                      : numbers.is(Value::Kind::list) ? Shape{numbers.children.size()}
                                                      : Shape{};
  const std::vector<float> values = numbers_for(shape, numbers);
  if (layer.key == "Constant") return graph_.constant({values, shape});
  const std::string& name = layer.at("name").text();
  Var<> parameter = graph_.parameter(name, {values, shape});
  weights_.emplace(name, graph_.parameter(name));
  return parameter;
}

Vars Layers::wire(const Value& layer, const Weights& weights, const Apply& apply,
                  const Vars& inputs) {
  if (const Value* ties = layer.find("tie")) ties->blame([&] { tie(*ties, weights); });
  Vars outputs = apply(inputs);
  bool frozen = false;
  layer.read("frozen", frozen);
  const std::string name = name_of(layer);
  for (const auto& [own_name, weight] : weights) {
    if (frozen && weight.trainable()) Parameter<>(weight).freeze();
    if (!name.empty()) weights_.emplace(detail::join(name, '.', own_name), weight);
  }
  return outputs;
}

void Layers::tie(const Value& ties, const Weights& weights) const {
  if (weights.empty()) ties.fail("this layer has no weights to tie");
  const bool whole = !ties.is(Value::Kind::map);
  Words names;
  for (const NamedWeight<>& own : weights) names.push_back(own.name);
  if (!whole) ties.allow(names);
  for (const NamedWeight<>& own : weights) {
    const Value* other = whole ? &ties : ties.find(own.name);
    if (other == nullptr) continue;
    own.weight.tie(weight(whole ? other->text() + '.' + own.name : other->text(), *other));
  }
}

void Layers::name_outputs(const Value& layer, const Vars& outputs) {
  Words names;
  if (const Value* given = layer.find("outputs")) {
    names = given->texts();
    if (names.size() != outputs.size()) {
      given->fail("'outputs' must name each of the ", outputs.size(), " outputs, got ",
                  names.size());
    }
  } else if (!name_of(layer).empty()) {
    names = {name_of(layer)};
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool reserved = outer_ == nullptr && names[i] == "target";
    if (reserved || !vars_.emplace(names[i], outputs[i]).second) {
      layer.fail("the name ", excerpt(names[i]), " is taken");
    }
    // The program gives these two names itself.
    if (outer_ != nullptr || (names[i] != "output" && names[i] != "loss"))
      outputs[i].named(names[i]);
  }
}

Var<> Layers::var(const Value& name) const {
  if (const auto found = vars_.find(name.text()); found != vars_.end()) return found->second;
  if (const auto found = weights_.find(name.text()); found != weights_.end()) {
    return graph_.parameter(Parameter<>(found->second));
  }
  Words known;
  for (const auto& [other, var] : vars_) known.push_back(other);
  for (const auto& [other, weight] : weights_) known.push_back(other);
  name.fail("nothing before this is named ", excerpt(name.text()),
            suggestion(name.text(), known, "names"));
}

Vars Layers::vars(const Value& names) const {
  Vars list;
  for (const Value& name : names.items()) list.push_back(var(name));
  return list;
}

Weight<> Layers::weight(const std::string& name, const Value& blamed) const {
  Words known;
  for (const Layers* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->weights_.find(name);
    if (found != scope->weights_.end()) return found->second;
    for (const auto& [other, weight] : scope->weights_) known.push_back(other);
  }
  blamed.fail("no earlier layer has a weight ", excerpt(name), suggestion(name, known, "weights"));
}

}  // namespace tickgraph::cli
