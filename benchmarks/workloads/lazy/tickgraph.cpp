#include "tickgraph/tickgraph.hpp"

#include "harness/tickgraph_side.hpp"

namespace {

tg::Var<> sum_tree(std::span<const tg::Var<>> terms) {
  if (terms.size() == 1) return terms.front();
  const auto left = sum_tree(terms.first(terms.size() / 2));
  return left + sum_tree(terms.subspan(terms.size() / 2));
}

}  // namespace

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const std::size_t branches = side.setting("branches");
  const std::size_t depth = side.setting("depth");
  const std::size_t cycle = side.setting("cycle");
  const bool every_input = side.setting("every_input") != 0;
  const auto weights = side.array("weights").rows();
  const auto biases = side.array("biases").rows();
  const auto values = side.array("inputs").rows();
  const std::size_t width = values[0].values.size();

  const tg::Graph g;
  std::vector<tg::Var<>> inputs;
  std::vector<tg::Var<>> ends;
  for (std::size_t branch = 0; branch < branches; ++branch) {
    auto h = inputs.emplace_back(g.input(std::to_string(branch), {1, width}));
    h.set(values[0].values);
    for (std::size_t layer = branch * depth; layer < (branch + 1) * depth; ++layer) {
      const tg::nn::Linear linear(width, {.weight_initializer = "zeros"});
      h = linear(h);
      linear.weight().set(weights[layer % weights.size()].values);
      linear.bias().set(biases[layer % biases.size()].values);
    }
    ends.push_back(h);
  }
  const auto root = sum_tree(ends);
  g.update(root);

  const auto change_one = [&](std::size_t index) {
    inputs[index % cycle * (branches / cycle)].set(values[1 - index / cycle % 2].values);
    g.update(root);
  };
  const auto change_all = [&](std::size_t index) {
    for (const auto& input : inputs) input.set(values[index % 2].values);
    g.update(root);
  };

  const auto before = g.evaluations();
  for (std::size_t index = 0; index < cycle; ++index) change_one(index);
  side.result("sum of " + std::to_string(branches), root.view());
  if (every_input) {
    side.serve(change_all);
  } else {
    const auto evaluations = static_cast<double>(g.evaluations() - before);
    side.figure("stale nodes", evaluations / static_cast<double>(cycle));
    side.serve(change_one);
  }
}
