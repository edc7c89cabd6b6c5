#include <ostream>

#include "core/text.hpp"
#include "graph/access.hpp"

namespace tickgraph {
namespace {

using detail::Engine;
using detail::join;
using detail::Node;
using detail::Output;

template <class T>
std::string validity(const Engine<T>& engine, Output<T> output) {
  if (output.node->valid) return "valid";
  const auto count =
      output.node->rows.partial ? engine.evaluator.rows.stale_count(*output.node) : std::nullopt;
  return count ? join("stale in ", *count, " of ", first_size(output.slot()), " rows") : "stale";
}

template <class T>
class Printer {
 public:
  explicit Printer(const Engine<T>& engine) : engine_(engine) {
    for (const auto& node : engine.nodes) {
      numbers_.push_back(count_);
      if (node) ++count_;
    }
  }

  std::size_t node_count() const { return count_; }

  std::string line(Node<T>& node) const {
    std::vector<std::string> outputs;
    for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
      outputs.push_back(join(label({&node, i}), ' ', declared_shape(node.outputs()[i]), ' ',
                             validity<T>(engine_, {&node, i})));
    }
    return join(detail::listed(outputs), " = ", definition(node));
  }

 private:
  std::string label(Output<T> output) const {
    if (!engine_.names.of(output).empty()) return engine_.names.of(output);
    const std::string number = join('%', numbers_[output.node->id]);
    return output.node->call.output_count == 1 ? number : join(number, '.', output.index);
  }

  std::string argument(Output<T> input) const {
    return join(label(input), ' ', input.node->valid ? "valid" : "stale");
  }

  std::string definition(Node<T>& node) const {
    if (node.module) {
      std::vector<std::string> inputs;
      for (std::size_t i = 0; i < node.call.input_count; ++i) {
        inputs.push_back(argument(node.input(i)));
      }
      return join(detail::place_of(node.module), '(', detail::listed(inputs), ')');
    }
    if (node.kind == detail::NodeKind::parameter) {
      return join("parameter '", node.weight_uses()[0]->name, "'");
    }
    if (node.kind != detail::NodeKind::delay) return join(node.kind);
    const detail::Delay<T>& delay = engine_.clock.delay(node);
    return join(delay.is_window() ? "window" : "delay",
                delay.steps() == 1 ? "" : join(" of ", delay.steps(), " steps"), '(',
                delay.source.node == nullptr ? "unfed" : argument(delay.source), ')');
  }

  const Engine<T>& engine_;
  std::vector<std::size_t> numbers_;  ///< By id, skipping removed nodes.
  std::size_t count_ = 0;
};

}  // namespace

template <class T>
std::ostream& operator<<(std::ostream& out, const Graph<T>& graph) {
  const Printer<T> printer(detail::engine_of(graph));
  std::size_t numbers = 0;
  for (const Parameter<T>& parameter : graph.parameters()) numbers += parameter.shape().size();
  out << join("Graph<", std::is_same_v<T, float> ? "float" : "double", ">: ", printer.node_count(),
              " nodes, ", numbers, " parameters", graph.training() ? ", training\n" : "\n");
  for (const auto& node : detail::engine_of(graph).nodes) {
    if (node) out << "  " << printer.line(*node) << '\n';
  }
  return out;
}

template <class T>
std::ostream& operator<<(std::ostream& out, const Var<T>& var) {
  if (!var) return out << "empty Var";
  return out << join(var.name().empty() ? "Var" : var.name(), ' ', var.shape(), ' ',
                     validity(detail::engine_of(var), detail::output_of(var)));
}

template std::ostream& operator<<(std::ostream&, const Graph<float>&);
template std::ostream& operator<<(std::ostream&, const Graph<double>&);
template std::ostream& operator<<(std::ostream&, const Var<float>&);
template std::ostream& operator<<(std::ostream&, const Var<double>&);

}  // namespace tickgraph
