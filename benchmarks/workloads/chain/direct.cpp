// The library's own tanh kernel, with no graph around it.

#include "harness/tickgraph_side.hpp"
#include "kernels/function.hpp"

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const std::size_t nodes = side.setting("nodes");
  std::vector<float> values = side.array("x").values;
  const std::size_t size = values.size();
  values.resize((nodes + 1) * size);

  const auto step = [&](std::size_t /*index*/) {
    const tg::kernels::Function tanh{tg::kernels::Function::tanh};
    for (std::size_t node = 0; node < nodes; ++node) {
      tg::kernels::apply(tanh, &values[node * size], &values[(node + 1) * size], size);
    }
  };
  step(0);
  side.result("y", std::span(values).last(size));
  side.serve(step);
}
