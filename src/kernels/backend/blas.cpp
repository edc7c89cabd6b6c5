#include "kernels/blas.hpp"

#include <sys/resource.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>
#include <string>
#include <string_view>
#include <xtensor-blas/xblas.hpp>

#include "kernels/dispatch.hpp"
#include "tickgraph/kernels/machine.hpp"

// OpenBLAS declares these in cblas.h, whose enumerations clash with xtensor-blas's.
extern "C" {
int openblas_get_num_threads();
void openblas_set_num_threads(int count);
int openblas_get_parallel();
char* openblas_get_corename();
char* openblas_get_config();
}

namespace tickgraph {

std::string blas_core() { return openblas_get_corename(); }

std::string blas_version() {
  const std::string config = openblas_get_config();  // the name, the version, then options
  return config.substr(0, config.find(' ', config.find(' ') + 1));
}

namespace kernels {
namespace {

std::mutex blas_mutex;
int blas_users = 0;
int host_count = 1;

/// If OpenBLAS follows this thread's OpenMP count, sets that and returns the old one. Otherwise 0.
int exchange_openmp_count([[maybe_unused]] int count) {
#ifdef _OPENMP
  constexpr int openmp_build = 2;
  if (openblas_get_parallel() == openmp_build) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(count);
    return before;
  }
#endif
  return 0;
}

/// Holds OpenBLAS to one thread. Its pool would allocate, and fight ours for the cores.
///
/// Its OpenMP build follows the calling thread's OpenMP count, which its own setter would change
/// for good. In its other builds the count belongs to the process, so the first of overlapping
/// calls saves it and the last restores it.
class SerialBlas {
 public:
  SerialBlas() : openmp_count_(exchange_openmp_count(1)) {
    if (openmp_count_ > 0) return;
    const std::scoped_lock lock(blas_mutex);
    if (blas_users++ > 0) return;
    host_count = openblas_get_num_threads();
    if (host_count != 1) openblas_set_num_threads(1);
  }
  ~SerialBlas() {
    if (exchange_openmp_count(openmp_count_) > 0) return;
    const std::scoped_lock lock(blas_mutex);
    if (--blas_users == 0 && host_count != 1) openblas_set_num_threads(host_count);
  }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int openmp_count_;
};

/// On a processor that is newer than itself, OpenBLAS falls back on narrower vectors than ours.
bool blas_keeps_up() {
  const std::string_view core = openblas_get_corename();
  if (target() != Target::avx512) return target() != Target::avx2 || core != "Prescott";
  return core == "SkylakeX" || core == "Cooperlake" || core == "SapphireRapids";
}

template <class T>
cxxblas::Transpose transposition(const Factor<T>& factor) {
  return factor.transposed ? cxxblas::Trans : cxxblas::NoTrans;
}

}  // namespace

bool has_blas() { return true; }

bool memory_is_limited() {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
    rlimit limit{};
    return ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  });
}

template <class T>
bool blas_is_better(const Product<T>& product) {
  const auto& [rows, columns, depth, a, b, c, c_stride, write, bias, activation, scale] = product;
  if (depth < blas_size / 4 || !blas_keeps_up()) return false;
  if (memory_is_limited()) return false;
  constexpr std::size_t limit = std::numeric_limits<xt::blas_index_t>::max();
  return std::max({rows, columns, depth, a.stride, b.stride, c_stride}) <= limit &&
         a.stride >= (a.transposed ? rows : depth) && b.stride >= (b.transposed ? depth : columns);
}
TICKGRAPH_INSTANTIATE(blas_is_better);

template <class T>
void blas_multiply(const Product<T>& product) {
  const auto& [rows, columns, depth, a, b, c, c_stride, write, bias, activation, scale] = product;
  const auto index = [](std::size_t size) { return static_cast<xt::blas_index_t>(size); };
  const SerialBlas serial;
  // xtensor-blas's lower layer takes strides as they are, where xt::blas::gemm may copy.
  cxxblas::gemm(cxxblas::RowMajor, transposition(a), transposition(b), index(rows), index(columns),
                index(depth), scale, a.data, index(a.stride), b.data, index(b.stride),
                static_cast<T>(write == Write::add ? 1 : 0), c, index(c_stride));
}
TICKGRAPH_INSTANTIATE(blas_multiply);

}  // namespace kernels
}  // namespace tickgraph
