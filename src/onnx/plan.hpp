#pragma once

// A graph of the library's modules as plain data, in no number type. An import lowers a file to one
// and builds that; an export describes a graph as one and raises that to a file.

#include <compare>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "onnx/file.hpp"
#include "tickgraph/core/settings.hpp"

namespace tickgraph {
struct OnnxOptions;
}

namespace tickgraph::formats::onnx {

/// One output of a step.
struct Port {
  std::size_t step = 0;
  std::size_t output = 0;
  friend auto operator<=>(const Port&, const Port&) = default;
};
using Ports = std::vector<Port>;

struct StoredWeight {
  std::string name = {};
  SharedTensor tensor = {};
  bool frozen = false;
  bool settable = false;  ///< It is an input's default, and gets a Var of that name.
};

/// A module's weights by their names in it, as positions in the plan's list.
using WeightIds = std::map<std::string, std::size_t>;

struct Net;

struct Step {
  /// A module's type, or "input", "constant", "parameter" or "delay".
  std::string type = {};
  Settings settings = {};
  Ports inputs = {};       ///< Earlier steps. What feeds a delay may come later.
  WeightIds weights = {};  ///< A parameter has one, under the empty name.
  std::string name = {};

  /// Of the outputs. An import gives them only for inputs and delays, and not for the fixed inputs
  /// of a Scan's body.
  std::vector<Shape> shapes = {};
  SharedTensor values = {};  ///< Of a constant, or a delay's initial ones.
  std::size_t delay_steps = 1;
  std::shared_ptr<const Net> body = {};  ///< Of a Scan.
  std::size_t origin = any;              ///< The position of the file's node that it comes from.
};

struct Net {
  struct End {
    std::string name;
    Port port;
  };

  std::vector<Step> steps = {};
  std::vector<End> inputs = {};
  std::vector<End> outputs = {};
};

struct Plan {
  Net net = {};
  std::vector<StoredWeight> weights = {};
  Names places = {};  ///< By origin: the node, for messages.
  std::map<std::string, std::string> metadata = {};

  bool recurrent = false;                       ///< Whether it has recurrent nodes or loops.
  std::set<std::size_t> likely_time_axes = {};  ///< The inputs' axes that are as long as those.
};

/// Collects what cannot be converted, so that one error lists all of it.
class Problems {
 public:
  /// `kind` is such as "Conv node".
  void add(const std::string& kind, const std::string& name, const std::string& reason);
  void add(const Problems& others);
  bool empty() const { return groups_.empty(); }
  /// Throws if there are any.
  void raise() const;

 private:
  std::map<std::pair<std::string, std::string>, Names> groups_;
};

/// With its functions inlined, its formulas fused, and only what the chosen outputs need.
File prepared(File file, const OnnxOptions& options, Budget& budget);

/// Gives the time axis of these inputs another length than the file does.
struct TimeAxis {
  std::size_t axis = any;
  std::set<std::string> inputs = {};
  std::size_t length = any;  ///< `any` stands for a 1 of the file, but can be told from other 1s.
};

Plan lower(const File& file, const OnnxOptions& options, const Budget& budget,
           const TimeAxis& time = {});

/// The ways to stream a plan, the likeliest first. Each has the time axis of each input, or `any`.
std::vector<Order> time_candidates(const Plan& plan);
/// The inputs whose time has this size.
TimeAxis time_axis_of(const Plan& plan, const Order& axes, std::size_t size);
/// Whether two plans for different lengths hold those only in the shapes of their Reshapes.
bool differ_only_in_shapes(const Plan& a, const Plan& b);

/// Runs a net without inputs, in `double`, and gives its output.
Tensor evaluate(const Plan& plan, const Net& net, Type type, Budget& budget);

/// Real numbers get the type `real`. Throws if `problems` has any, or gains some.
File raise(const Plan& plan, Type real, Problems problems);

}  // namespace tickgraph::formats::onnx
