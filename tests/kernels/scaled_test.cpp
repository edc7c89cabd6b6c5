#include "kernels/scaled.hpp"

#include <array>

#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;

/// The bits of `directed` are for y, for x, and then for each factor.
template <class T>
void check_scaling(Scaling<T> scaling, std::size_t terms, std::size_t factors,
                   std::size_t directed) {
  const std::size_t width = scaling.width;
  const std::size_t directions = scaling.directions;
  INFO(scaling.rows, " by ", directions, " by ", width, ", ", terms, " terms, ", factors,
       " factors, directed ", directed);
  const std::size_t size = scaling.rows * directions * width;
  const auto polynomial = random_values<T>(terms, 0);
  const auto values = random_values<T>((factors + 1) * size, 1);
  std::vector<Strand<const T>> strands;
  for (std::size_t j = 0; j <= factors; ++j)
    strands.push_back({values.data() + j * size, (directed >> (j + 1) & 1) != 0});
  scaling.polynomial = polynomial;
  scaling.x = strands[0];
  scaling.factors = std::span(strands).subspan(1);
  scaling.y.directed = (directed & 1) != 0;

  std::vector<long double> expected(scaling.y.directed ? size : scaling.rows * width);
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t plain = i / (directions * width) * width + i % width;
    const auto at = [&](Strand<const T> strand) {
      return strand.data[strand.directed ? i : plain];
    };
    long double product = 0;
    for (std::size_t j = terms; j-- > 0;) product = product * at(scaling.x) + polynomial[j];
    for (const Strand<const T> factor : scaling.factors) product *= at(factor);
    expected[scaling.y.directed ? i : plain] += product;
  }
  check_writes<T>(expected, 8, [&](T* y, Write write) {
    scaling.y.data = y;
    scaling.write = write;
    scale_by_polynomials<T>({&scaling, 1});
  });
}

TEST_CASE_TEMPLATE("a scaling is right at every size, and for every count of terms and factors", T,
                   float, double) {
  for (std::size_t directed = 0; directed < 8; ++directed) {
    for (const std::size_t width : sizes_up_to(35)) check_scaling<T>({2, 3, width}, 2, 1, directed);
    for (std::size_t terms = 1; terms <= 4; ++terms) {
      for (const std::size_t factors : {0, 1, 2, 3, 4, 16})
        check_scaling<T>({2, 2, 19}, terms, factors, directed + 16);
    }
    check_scaling<T>({0, 2, 3}, 2, 1, directed);
    check_scaling<T>({2, 0, 3}, 2, 1, directed);
  }
  const Threads threads(2);
  check_scaling<T>({1001, 3, 23}, 3, 2, 4);
  check_scaling<T>({25, 2, 1031}, 3, 2, 5);
}

TEST_CASE_TEMPLATE("a scaling passes nothing on where its polynomial is zero", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const std::array<T, 2> polynomial{-1, 1};
  const std::array<T, 3> x{1, 1, 3};
  const std::array<T, 3> factor{Limits::quiet_NaN(), Limits::infinity(), 4};
  const Strand<const T> strand{factor.data()};
  check_writes<T>(std::vector<T>{0, 0, 8}, 0, [&](T* y, Write write) {
    const Scaling<T> scaling{1, 1, 3, polynomial, {x.data()}, {&strand, 1}, {y}, write};
    scale_by_polynomials<T>({&scaling, 1});
  });
}

}  // namespace
}  // namespace tickgraph::kernels
