// What computing does to the process around it: its children, its OpenMP and its limits.

#include <doctest/doctest.h>
#include <omp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <thread>
#include <vector>

#include "kernels/blas.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/kernels/parallel.hpp"

extern "C" {
int openblas_get_num_threads();
void openblas_set_num_threads(int count);
}

namespace tickgraph::kernels {
namespace {

/// Squares a matrix of ones that is large enough for OpenBLAS.
bool large_product_is_right() {
  constexpr std::size_t size = blas_size;
  const std::vector<float> ones(size * size, 1);
  std::vector<float> c(ones.size());
  multiply<float>({size, size, size, {ones.data(), size}, {ones.data(), size}, c.data(), size});
  return std::ranges::count(c, float{size}) == std::ssize(c);
}

/// A child that hangs is ended by its alarm.
template <class Check>
bool holds_in_child(const Check& check) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    ::_exit(check() ? 0 : 1);
  }
  int status = 1;
  return ::waitpid(child, &status, 0) == child && status == 0;
}

// This comes first: OpenBLAS keeps the memory of its first product.
TEST_CASE("a large product runs where the address space has no room for OpenBLAS's buffer") {
  CHECK(holds_in_child([] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * static_cast<rlim_t>(::getpagesize()) + (rlim_t{24} << 20U);
    const rlimit limit{bytes, bytes};
    return ::setrlimit(RLIMIT_AS, &limit) == 0 && large_product_is_right();
  }));
}

TEST_CASE("after computing on two threads, a process and the child that it forks both compute") {
  set_threads(2);
  CHECK(large_product_is_right());
  CHECK(holds_in_child(
      [] { return large_product_is_right() && holds_in_child(large_product_is_right); }));
  CHECK(large_product_is_right());
  set_threads(1);
}

TEST_CASE("a large product leaves the host's OpenMP thread count as it was") {
  const int before = omp_get_max_threads();
  for (const int count : {7, 1, 3}) {
    omp_set_num_threads(count);
    CHECK(large_product_is_right());
    CHECK(omp_get_max_threads() == count);
  }
  omp_set_num_threads(before);
}

TEST_CASE("the host finds OpenBLAS's thread count as it left it, after calls from many threads") {
  const int before = openblas_get_num_threads();
  openblas_set_num_threads(2);
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> callers;
    while (callers.size() < 3) callers.emplace_back([&] { right += large_product_is_right(); });
  }
  CHECK(right == 3);
  CHECK(openblas_get_num_threads() == 2);
  openblas_set_num_threads(before);
}

TEST_CASE("parts run on threads of their own") {
  set_threads(2);
  std::array<std::thread::id, 2> runners;
  parallel_for(2, 1, [&](Part part) { runners.at(part.index) = std::this_thread::get_id(); });
  CHECK(runners[0] != runners[1]);
  set_threads(1);
}

}  // namespace
}  // namespace tickgraph::kernels
