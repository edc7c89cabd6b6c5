#pragma once

// ONNX files that a test writes, node by node.

#include "formats/onnx_support.hpp"
#include "onnx/export/writer.hpp"

namespace tickgraph::testing {

namespace onnx = formats::onnx;
using onnx::integer_attribute;
using onnx::Integers;
using onnx::list_attribute;
using onnx::text_attribute;
using onnx::Type;

/// Each method that adds a value returns its name.
struct Sketch {
  /// -1 is the axis "batch", and -2 the axis "time".
  std::string input(const std::string& name, const Integers& sizes, Type type = Type::float32) {
    std::vector<onnx::Declaration::Axis> axes;
    for (const std::int64_t size : sizes)
      axes.push_back({size, size == -1 ? "batch" : size == -2 ? "time" : ""});
    file.body.inputs.push_back({name, type, axes});
    return name;
  }

  std::string stored(const std::string& name, const Array& array, Type type = Type::float32) {
    file.body.initializers.emplace_back(
        name, std::make_shared<onnx::Tensor>(onnx::Tensor::of(type, array.shape, array.values)));
    return name;
  }

  std::string list(const Integers& values) {
    return stored(detail::join("list", file.body.initializers.size()),
                  {{values.size()}, {values.begin(), values.end()}}, Type::int64);
  }

  /// The node "n3" gives "v3".
  std::string node(const char* type, const Words& inputs, const onnx::Attributes& attributes = {}) {
    const std::size_t index = file.body.nodes.size();
    file.body.nodes.push_back(
        {type, inputs, {detail::join('v', index)}, attributes, detail::join('n', index)});
    return file.body.nodes.back().outputs[0];
  }

  OnnxGraph<> import(const Words& outputs, const OnnxOptions& options = {}) {
    file.body.outputs.clear();
    for (const std::string& name : outputs) file.body.outputs.push_back({name, Type::float32});
    return onnx::graph_of<float>(encode(file), options);
  }

  onnx::File file{20};
};

inline Array counting(const Shape& shape) {
  Array array{shape, Numbers(shape.size())};
  for (std::size_t i = 0; i < array.values.size(); ++i)
    array.values[i] = static_cast<double>(i + 1);
  return array;
}

inline Numbers result_of(const OnnxGraph<>& g, std::size_t index = 0) {
  return copy_of(g.outputs[index].view()).values;
}

}  // namespace tickgraph::testing
