// Stands in for blas.cpp: our own kernels compute every product.

#include "kernels/blas.hpp"
#include "kernels/dispatch.hpp"
#include "tickgraph/core/error.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph {

std::string blas_core() { return "none"; }
std::string blas_version() { return "none"; }

namespace kernels {

bool has_blas() { return false; }

bool memory_is_limited() { return false; }

template <class T>
bool blas_is_better(const Product<T>& /*product*/) {
  return false;
}
TICKGRAPH_INSTANTIATE(blas_is_better);

template <class T>
void blas_multiply(const Product<T>& /*product*/) {
  throw Error("this build has no OpenBLAS");
}
TICKGRAPH_INSTANTIATE(blas_multiply);

}  // namespace kernels
}  // namespace tickgraph
