#include "core/orthonormal.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/product.hpp"

namespace tickgraph::detail {
namespace {

using kernels::multiply;

double squared_length(const double* row, std::size_t length) {
  double sum = 0;
  multiply<double>({1, 1, length, {row, length}, {row, length, true}, &sum, 1});
  return sum;
}

/// Gram-Schmidt by halves, so that nearly all of the work is in large products. `squares` receives
/// each row's squared length once the rows before it are taken out.
void orthonormalize_halves(double* rows, std::size_t count, std::size_t length, double* overlaps,
                           double* squares) {
  if (count == 1) {
    *squares = squared_length(rows, length);
    const double factor = 1 / std::sqrt(*squares);
    for (std::size_t i = 0; i < length; ++i) rows[i] *= factor;
    return;
  }
  const std::size_t first = count / 2;
  const std::size_t rest = count - first;
  double* later = rows + first * length;
  orthonormalize_halves(rows, first, length, overlaps, squares);
  multiply<double>({rest, first, length, {later, length}, {rows, length, true}, overlaps, first});
  multiply<double>({.rows = rest,
                    .columns = length,
                    .depth = first,
                    .a = {overlaps, first},
                    .b = {rows, length},
                    .c = later,
                    .c_stride = length,
                    .write = kernels::Write::add,
                    .scale = -1});
  orthonormalize_halves(later, rest, length, overlaps, squares + first);
}

}  // namespace

void orthonormalize(double* rows, std::size_t count, std::size_t length) {
  std::vector<double> overlaps(count * count / 4);
  std::vector<double> before(count);
  std::vector<double> after(count);
  for (std::size_t i = 0; i < count; ++i) before[i] = squared_length(rows + i * length, length);
  orthonormalize_halves(rows, count, length, overlaps.data(), after.data());
  // In a row that has shrunk by much, rounding leaves a part of the rows before it. A second pass
  // removes that, and a third is never needed.
  const auto kept_half = [](double now, double then) { return 2 * now >= then; };
  if (std::ranges::equal(after, before, kept_half)) return;
  orthonormalize_halves(rows, count, length, overlaps.data(), after.data());
}

}  // namespace tickgraph::detail
