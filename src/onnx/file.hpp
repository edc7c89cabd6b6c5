#pragma once

// The messages of an ONNX file that matter here, as plain data.

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx/tensor.hpp"

namespace tickgraph::formats::onnx {

using SharedTensor = std::shared_ptr<const Tensor>;
using Names = std::vector<std::string>;
struct Body;

/// One value is kept as a list of one.
struct Attribute {
  /// With the format's numbers.
  enum class Kind : std::int32_t { real = 1, integer, text, tensor, graph, reals, integers, texts };

  std::string name = {};
  Kind kind = {};
  Integers integers = {};
  std::vector<double> reals = {};
  Names texts = {};
  SharedTensor tensor = {};
  std::shared_ptr<const Body> graph = {};  ///< Written, but never read.
};

struct Node {
  std::string type = {};
  Names inputs = {};  ///< An empty name is an input that is left out.
  Names outputs = {};
  std::vector<Attribute> attributes = {};
  std::string name = {};
  std::string domain = {};  ///< Empty for the standard's own.
};

/// An input or an output.
struct Declaration {
  struct Axis {
    std::int64_t size = -1;  ///< Negative if it is free.
    std::string symbol = {};
  };

  std::string name = {};
  Type type = {};  ///< None for what is no tensor.
  std::optional<std::vector<Axis>> axes = {};
};

/// The format's graph.
struct Body {
  std::vector<Node> nodes = {};
  /// Half precision is widened to `float`. A type that is neither real nor whole has no bytes.
  std::vector<std::pair<std::string, SharedTensor>> initializers = {};
  std::vector<Declaration> inputs = {};
  std::vector<Declaration> outputs = {};
};

struct File {
  std::int64_t opset = 0;
  Body body = {};
  std::int64_t ir_version = 9;  ///< This one goes with the opset that is exported.
};

/// External data comes from beside the `model`'s file, and is refused if that path is empty.
File decode(std::string_view bytes, const std::filesystem::path& model, Budget& budget);
std::string encode(const File& file);

}  // namespace tickgraph::formats::onnx
