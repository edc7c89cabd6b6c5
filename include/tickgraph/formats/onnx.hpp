#pragma once

// docs/onnx.md lists the operators, and says how initializers become parameters. In a library that
// was built without protozero, these functions throw.

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tickgraph/formats/read_limits.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

struct OnnxOptions {
  struct State {
    std::string input;
    std::string output;
  };

  /// One number for every element, or all of them in row-major order.
  struct Numbers {
    Numbers(double value = 0) : values{value} {}
    Numbers(std::initializer_list<double> all) : values(all) {}
    Numbers(std::vector<double> all) : values(std::move(all)) {}
    std::vector<double> values;
  };

  /// Sizes for symbolic axes, by their names in the file; "x[1]" is an unnamed axis 1 of input x.
  /// The other axes stay free.
  std::map<std::string, Size> sizes = {};

  /// A causal model takes and gives one time step: its inputs and outputs lose their time axis, and
  /// its state lives in delays, which `tick` advances. Inputs for the initial state are left out;
  /// `set` the delays instead. Strides and look-ahead are refused; `tg::streaming` takes those.
  bool streaming = false;

  /// External data and all that is computed at import count as `decompressed_bytes`, and the
  /// depth of subgraphs and functions as `nesting`.
  ReadLimits limits = {};

  /// Each input and output become one delay, with the input's name, that starts at zero or at the
  /// input's default. One size may be free: it is the batch, and becomes the delay's first axis.
  std::vector<State> state = {};

  /// Inputs that become constants.
  std::map<std::string, Numbers> fixed = {};

  /// If there are any: the outputs, which may also be the results of inner nodes. Only what they
  /// need is read, so other inputs are left out.
  std::vector<std::string> outputs = {};
};

/// A graph, with the inputs and outputs of its file in their order. `var` finds them by name.
/// An input that has an initializer is not listed, since it has a value already.
template <class T = float>
struct OnnxGraph : Graph<T> {
  std::vector<Var<T>> inputs;
  std::vector<Var<T>> outputs;
  std::map<std::string, std::string> metadata = {};  ///< The file's `metadata_props`.
};

/// An ONNX model of opset 7 to 29 as a graph of the library's modules, with training off.
///
///     auto g = tg::import_onnx("resnet.onnx");
///     g.var("image").set(images);    // in the file's layout, here [batch, 3, 224, 224]
///     auto logits = g.outputs[0].value();
///
/// All numbers are `T`, integers and booleans too. External data must lie in the file's folder.
/// Throws an Error that names the file if that is damaged or past a limit, or one that lists every
/// node, attribute and type that has no exact counterpart.
template <class T = float>
OnnxGraph<T> import_onnx(const std::filesystem::path& path, const OnnxOptions& options = {});

/// The same from the bytes of such a file, which the graph does not need afterwards. External data
/// is refused.
template <class T = float>
OnnxGraph<T> import_onnx(std::span<const std::byte> bytes, const OnnxOptions& options = {});

/// Writes the function from `inputs` to `outputs`, with training off, as a model of opset 19.
///
/// Any Var may be an input. Each delay that the outputs need adds an input under its name, and an
/// output under that name and ".next", which is the input for the next step.
///
/// Throws, before anything is written, an Error that lists every node that ONNX cannot express,
/// such as a module of your own. If writing fails, an earlier file at `path` stays whole.
template <class T>
void export_onnx(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                 const std::vector<Var<T>>& outputs, const std::filesystem::path& path);

/// The same from all inputs of the graph to the results of modules that have a name, or that
/// nothing reads.
template <class T>
void export_onnx(const Graph<T>& graph, const std::filesystem::path& path);

}  // namespace tickgraph
