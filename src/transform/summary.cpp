#include <unordered_set>

#include "core/report.hpp"
#include "core/text.hpp"
#include "graph/access.hpp"
#include "graph/order.hpp"
#include "tickgraph/transform/show.hpp"

namespace tickgraph {

template <class T>
std::string summary(const Graph<T>& graph) {
  using detail::join;
  const detail::Engine<T>& engine = detail::engine_of(graph);
  std::vector<std::vector<std::string>> rows{{"Type", "Name", "Output", "Parameters", "Tied"}};
  std::unordered_set<const void*> seen;
  std::size_t parameters = 0;
  std::size_t frozen = 0;
  std::size_t statistics = 0;
  const auto blank_if_zero = [](std::size_t count) { return count == 0 ? "" : join(count); };
  for (detail::Node<T>* node : detail::in_order<T>(engine.nodes)) {
    const std::size_t before = parameters;
    std::size_t tied = 0;
    for (const auto* use : node->weight_uses()) {
      const auto& state = use->state();
      if (!seen.insert(&state).second) {
        if (state.is_parameter) tied += state.size;
        continue;
      }
      (state.is_parameter ? parameters : statistics) += state.size;
      if (state.frozen) frozen += state.size;
    }
    std::vector<std::string> names;
    if (node->module && !node->module.name().empty()) names.push_back(node->module.name());
    if (!engine.names.of({node}).empty()) names.push_back(engine.names.of({node}));
    if (names.size() == 2 && names[0] == names[1]) names.pop_back();
    rows.push_back({node->module ? join(node->module.type()) : join(node->kind),
                    detail::listed(names),
                    detail::listed(node->outputs(), detail::declared_shape<T>),
                    blank_if_zero(parameters - before), blank_if_zero(tied)});
  }
  return join(detail::as_table(rows, 3), parameters, " parameters, ", frozen, " of them frozen; ",
              statistics, " running statistics\n");
}

template std::string summary(const Graph<float>&);
template std::string summary(const Graph<double>&);

}  // namespace tickgraph
