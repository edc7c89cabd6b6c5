#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "formats/archive.hpp"
#include "formats/support.hpp"
#include "modules/table/array.hpp"
#include "onnx/convert.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::testing {

/// A model that scripts/make_onnx_fixtures.py exported, such as "lstm.dynamo".
struct Exported {
  explicit Exported(const std::string& name) : path(fixture("onnx/" + name + ".onnx")) {
    for (const auto& array :
         formats::read_archive(fixture("onnx/" + name + ".safetensors")).arrays) {
      arrays[array.name] = {array.shape, array.values<double>()};
    }
  }

  /// An input, or ONNX Runtime's output, for a batch of 1 or 3.
  const Array& at(const std::string& name, int batch = 3) const {
    return arrays.at(detail::join(batch, '/', name));
  }

  template <class T>
  void set_inputs(const OnnxGraph<T>& graph, int batch = 3) const {
    for (const Var<T>& input : graph.inputs) assign(input, at(input.name(), batch));
  }

  template <class T>
  void check(const OnnxGraph<T>& graph, int batch = 3) const {
    set_inputs(graph, batch);
    for (const Var<T>& output : graph.outputs) {
      check_close(output.name(), copy_of(output.view()), at(output.name(), batch), 1e-5);
    }
  }

  std::filesystem::path path;
  std::map<std::string, Array> arrays;
};

template <class T>
std::ptrdiff_t count_of(const Graph<T>& graph, std::string_view type) {
  return std::ranges::count(nodes(graph), type, &Node<T>::type);
}

/// One step of a sequence, without its time axis.
inline Array step_of(const Array& sequence, std::size_t time, std::size_t axis = 1) {
  const Shape inner = sequence.shape.axes(axis + 1, sequence.shape.rank());
  Array step{sequence.shape.axes(0, axis)};
  for (const std::size_t size : inner) step.shape.push_back(size);
  for (std::size_t i = 0; i < sequence.values.size(); ++i) {
    if (i / inner.size() % sequence.shape[axis] == time) step.values.push_back(sequence.values[i]);
  }
  return step;
}

inline Words names_of(const std::vector<Var<>>& vars) {
  Words names;
  for (const Var<>& var : vars) names.push_back(var.name());
  return names;
}

/// Runs `check` on the name of each, as a subcase.
inline void for_each_export(const std::function<void(const std::string&)>& check) {
  for (const char* model :
       {"perceptron", "resnet", "mobilenet", "unet", "audio", "lstm", "lstm_state", "gru", "bigru",
        "rnn", "transformer", "language", "vision", "padded", "masked"}) {
    for (const char* exporter : {".script", ".dynamo"}) {
      const std::string name = detail::join(model, exporter);
      SUBCASE(name.c_str()) { check(name); }
    }
  }
}

}  // namespace tickgraph::testing
