#pragma once

// The messages of an ONNX file that matter here, as plain data.

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx/tensor.hpp"

namespace tickgraph::formats {
class Source;
}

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
  std::shared_ptr<const Body> graph = {};
  std::string reference = {};  ///< In a function: it is the caller's attribute of this name.
};

struct Node {
  std::string type = {};
  Names inputs = {};  ///< An empty name is an input that is left out.
  Names outputs = {};
  std::vector<Attribute> attributes = {};
  std::string name = {};
  std::string domain = {};  ///< Empty for the standard's own.
  std::string overload = {};

  // No file holds these two.
  std::int64_t opset = 0;      ///< If it comes from a function that has an opset of its own.
  std::size_t least_rank = 0;  ///< If it replaces a formula whose numbers have so many axes.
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

/// An operator that the file defines by other ones.
struct LocalFunction {
  Node signature = {};  ///< With the attributes' defaults.
  std::vector<Node> nodes = {};
};

struct File {
  std::int64_t opset = 0;
  Body body = {};
  std::int64_t ir_version = 9;  ///< This one goes with the opset that is exported.
  std::vector<LocalFunction> functions = {};
  std::map<std::string, std::string> metadata = {};
  std::set<std::string> unread_symbols = {};  ///< The axes of inputs that an import has dropped.
};

/// External data comes from beside the `model`'s file, and is refused if that path is empty.
File decode(Source& source, const std::filesystem::path& model, Budget& budget);
File decode(std::string_view bytes, const std::filesystem::path& model, Budget& budget);
std::string encode(const File& file);

}  // namespace tickgraph::formats::onnx
