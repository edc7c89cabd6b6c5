#include <set>
#include <unordered_map>

#include "core/report.hpp"
#include "core/text.hpp"
#include "tickgraph/transform/show.hpp"
#include "transform/handles.hpp"

namespace tickgraph {
namespace detail {
namespace {

/// Text for a quoted label. Graphviz reads backslash sequences and HTML entities in those.
std::string dot_escaped(std::string_view text) {
  std::string label;
  for (const char letter : on_one_line(text)) {
    if (letter == '"' || letter == '\\') label += '\\';
    label += letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return label;
}

template <class T>
std::string dot_node(const Engine<T>& engine, Node<T>& node) {
  std::string title = node.module ? place_of(node.module) : join(node.kind);
  if (node.kind == NodeKind::parameter) title += join(" '", node.weight_uses()[0]->name, "'");
  if (node.kind == NodeKind::delay && engine.clock.delay(node).steps() > 1) {
    title += join(" of ", engine.clock.delay(node).steps(), " steps");
  }
  std::string label = dot_escaped(title);
  for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
    const std::string& name = engine.names.of({&node, i});
    label +=
        join("\\n", dot_escaped(name), name.empty() ? "" : " ", declared_shape(node.outputs()[i]));
  }
  const char* shape = node.kind == NodeKind::delay ? "box3d" : "ellipse";
  return join("  n", node.id, " [label=\"", label, node.valid ? "\\nvalid" : "\\nstale",
              "\", shape=", node.module ? "box" : shape, ", fillcolor=\"",
              node.valid ? "#d4edd0" : "#ffdcb0", "\"];\n");
}

template <class T>
std::string dot_edges(const Engine<T>& engine, Node<T>& node) {
  std::string text;
  for (const auto& [producer, index] : read_by(engine, node)) {
    std::vector<std::string> style;
    if (producer->call.output_count > 1) style.push_back(join("taillabel=", index));
    if (node.kind == NodeKind::delay) style.emplace_back("style=dashed, constraint=false");
    text += join("  n", producer->id, " -> n", node.id, " [", listed(style), "];\n");
  }
  return text;
}

template <class T>
std::string dot_ties(const Engine<T>& engine) {
  std::unordered_map<const void*, std::uint32_t> last_reader;
  std::set<std::pair<std::uint32_t, std::uint32_t>> ties;
  for (const WeightUse<T>* use : engine.weights_in_order()) {
    for (const Node<T>* reader : use->readers) {
      std::uint32_t& last = last_reader.try_emplace(&use->state(), reader->id).first->second;
      if (last != reader->id) ties.emplace(std::minmax(last, reader->id));
      last = reader->id;
    }
  }
  std::string text;
  for (const auto& [a, b] : ties) {
    text += join("  n", a, " -> n", b,
                 " [label=\" tied\", style=dotted, dir=none, color=blue, fontcolor=blue, "
                 "constraint=false];\n");
  }
  return text;
}

}  // namespace
}  // namespace detail

template <class T>
std::string to_dot(const Graph<T>& graph) {
  const detail::Engine<T>& engine = detail::engine_of(graph);
  std::string text =
      "digraph tickgraph {\n"
      "  node [style=filled, fontname=Helvetica, fontsize=11];\n"
      "  edge [fontname=Helvetica, fontsize=10];\n";
  for (const auto& node : engine.nodes) {
    if (node) text += detail::dot_node(engine, *node) + detail::dot_edges(engine, *node);
  }
  return text + detail::dot_ties(engine) + "}\n";
}

template std::string to_dot(const Graph<float>&);
template std::string to_dot(const Graph<double>&);

}  // namespace tickgraph
