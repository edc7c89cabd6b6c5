#include "kernels/blas.hpp"
#include "kernels/parallel.hpp"
#include "kernels/product.hpp"
#include "tickgraph/bench/run.hpp"

namespace tickgraph::bench {
namespace {

template <class T>
struct Multiply : Module<Multiply<T>, T> {
  static constexpr auto type = "Multiply";
  bool by_blas = false;

  void setup(Setup<T>& s) const { s.output({s.input(0)[0], s.input(1)[1]}); }

  void forward(Forward<T>& c) const {
    const std::size_t depth = c.input(1).shape()[0];
    const std::size_t columns = c.input(1).shape()[1];
    const auto product = [&](kernels::Part rows) {
      return kernels::Product<T>{.rows = rows.size(),
                                 .columns = columns,
                                 .depth = depth,
                                 .a = {c.input(0).data() + rows.begin * depth, depth},
                                 .b = {c.input(1).data(), columns},
                                 .c = c.output(0).data() + rows.begin * columns,
                                 .c_stride = columns};
    };
    const std::size_t rows = c.input(0).shape()[0];
    if (by_blas) {
      kernels::parallel_for(rows, 1 + kernels::multiply_adds_per_thread / (depth * columns),
                            [&](kernels::Part part) { kernels::blas_multiply(product(part)); });
    } else {
      kernels::multiply(product({.end = rows}));
    }
  }

  double operations(const Forward<T>& c) const {
    return 2.0 * c.input(0).shape()[0] * c.input(1).size();
  }
};

}  // namespace

template <class T>
Results products(Size rows, Size depth, Size columns, const Options& options) {
  for (const std::vector<Size>& sizes : {{rows, depth, columns}, options.sizes}) {
    for (const Size size : sizes) {
      if (size == 0) throw Error("bench::products: every size must be at least 1, got 0");
    }
  }
  if (kernels::memory_is_limited()) {
    throw Error("bench::products: OpenBLAS cannot run under a limit on memory, as of ulimit -v");
  }
  Results results;
  for (const bool by_blas : {false, true}) {
    if (by_blas && !kernels::has_blas()) break;
    Multiply<T> module;
    module.by_blas = by_blas;
    Options own = options;
    own.name += detail::join(own.name.empty() ? "" : " ", by_blas ? "OpenBLAS" : "tickgraph");
    results += run(module, {{rows, depth}, {depth, columns}}, own);
  }
  return results;
}

template Results products<float>(Size, Size, Size, const Options&);
template Results products<double>(Size, Size, Size, const Options&);

}  // namespace tickgraph::bench
