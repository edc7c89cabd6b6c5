#include <exception>
#include <span>

#include "tickgraph/transform/edit.hpp"

namespace tickgraph {
namespace {

template <class T>
struct Candidate {
  Node<T> node;
  AnyModule<T> module;
};

// Some swaps fit only together, so all are tried at once, and halves only on failure.
template <class T>
void swap_what_fits(const Graph<T>& graph, std::span<const Candidate<T>> candidates,
                    Substitution<T>& report) {
  try {
    Edit<T> edit(graph);
    for (const auto& [node, module] : candidates) edit.swap_module(node.outputs()[0], module);
    edit.commit();
    report.applied += candidates.size();
    return;
  } catch (const std::exception& error) {
    if (candidates.empty()) throw;
    if (candidates.size() == 1) {
      report.skipped.push_back({candidates[0].node, error.what()});
      return;
    }
  }
  swap_what_fits(graph, candidates.first(candidates.size() / 2), report);
  swap_what_fits(graph, candidates.subspan(candidates.size() / 2), report);
}

}  // namespace

template <class T>
Substitution<T> detail::substitute(const Graph<T>& graph,
                                   const std::function<AnyModule<T>(const AnyModule<T>&)>& make) {
  Substitution<T> report;
  std::vector<Candidate<T>> candidates;
  for (const tickgraph::Node<T>& node : nodes(graph)) {
    const AnyModule<T> old = node.module();
    if (!old) continue;
    try {
      if (AnyModule<T> module = make(old)) candidates.push_back({node, std::move(module)});
    } catch (const std::exception& error) {
      report.skipped.push_back({node, error.what()});
    }
  }
  swap_what_fits<T>(graph, candidates, report);
  return report;
}

template decltype(detail::substitute<float>) detail::substitute<float>;
template decltype(detail::substitute<double>) detail::substitute<double>;

}  // namespace tickgraph
