// A user's program. It reaches the graph, the kernels, OpenBLAS and, if asked to, the file formats.

#include <iostream>
#include <tickgraph/tickgraph.hpp>

namespace tg = tickgraph;

int main() {
  const tg::Graph g;
  const auto x = g.input("x", {1, 3});
  const auto y = tg::nn::Linear(1, {.weight_initializer = "ones"})(x);
  xt::xarray<float> values{{1, 2, 3}};
#ifdef WITH_FORMATS
  tg::write_array("values.npy", values);
  values = tg::read_array("values.npy");
#endif
  x.set(values);
  std::cout << "1 + 2 + 3 = " << y.item() << ", with " << tg::blas_version() << '\n';
  return y.item() == 6 ? 0 : 1;
}
