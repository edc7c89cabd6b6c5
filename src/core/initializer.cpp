#include "tickgraph/core/initializer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "core/text.hpp"

namespace tickgraph {
namespace {

using Values = View<double>;

double fan(const Shape& shape, std::size_t from_end) {
  const std::size_t rank = shape.rank();
  if (rank < 2) return static_cast<double>(shape.size());
  return static_cast<double>(shape.axes(0, rank - 2).size() * shape[rank - from_end]);
}
double fan_in(Values values) { return fan(values.shape(), 2); }
double mean_fan(Values values) { return (fan_in(values) + fan(values.shape(), 1)) / 2; }

void uniform(Values values, Random& random, double limit) {
  for (double& value : values) value = (2 * random.uniform() - 1) * limit;
}

void cut_normal(Values values, Random& random, double deviation) {
  for (double& value : values) {
    value = random.normal();
    while (std::abs(value) > 2) value = random.normal();
    value *= deviation;
  }
}

// The deviation of a standard normal that is cut at two deviations.
constexpr double cut_deviation = 0.87962566103423978;

// Four sums in a fixed order: quick, and the same on every machine.
double dot(std::span<const double> a, std::span<const double> b) {
  std::array<double, 4> sums{};
  const std::size_t whole = a.size() - a.size() % sums.size();
  for (std::size_t i = 0; i < whole; i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (std::size_t i = whole; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

// Gram-Schmidt on normal vectors gives the Q of a QR factorization whose R has a positive diagonal.
// LAPACK's would vary with the processor, and one seed must give one result.
void orthogonal(Values values, Random& random) {
  if (values.shape().rank() < 2) {
    throw Error("the orthogonal initializer needs at least two axes, got shape ", values.shape());
  }
  if (values.size() == 0) return;
  const std::size_t columns = values.shape().back();
  const std::size_t rows = values.size() / columns;
  const std::size_t length = std::max(rows, columns);
  std::vector<double> basis(values.size());
  const auto vector = [&](std::size_t i) { return std::span(basis).subspan(i * length, length); };
  for (std::size_t i = 0; i < std::min(rows, columns); ++i) {
    const std::span<double> next = vector(i);
    for (double& value : next) value = random.normal();
    // The second pass removes what rounding left of the earlier vectors.
    for (std::size_t step = 0; step < 2 * i; ++step) {
      const std::span<const double> earlier = vector(step % i);
      const double overlap = dot(next, earlier);
      for (std::size_t k = 0; k < length; ++k) next[k] -= overlap * earlier[k];
    }
    const double norm = std::sqrt(dot(next, next));
    for (std::size_t k = 0; k < length; ++k) {
      next[k] /= norm;
      values[rows < columns ? i * columns + k : k * columns + i] = next[k];
    }
  }
}

struct BuiltIn {
  std::string_view name;
  void (*fill)(Values, Random&);
};

constexpr std::array<BuiltIn, 9> built_in{{
    {"glorot_uniform", [](Values v, Random& r) { uniform(v, r, std::sqrt(3 / mean_fan(v))); }},
    {"glorot_normal",
     [](Values v, Random& r) { cut_normal(v, r, std::sqrt(1 / mean_fan(v)) / cut_deviation); }},
    {"he_uniform", [](Values v, Random& r) { uniform(v, r, std::sqrt(6 / fan_in(v))); }},
    {"he_normal",
     [](Values v, Random& r) { cut_normal(v, r, std::sqrt(2 / fan_in(v)) / cut_deviation); }},
    {"truncated_normal", [](Values v, Random& r) { cut_normal(v, r, 0.05); }},
    {"random_uniform", [](Values v, Random& r) { uniform(v, r, 0.05); }},
    {"orthogonal", orthogonal},
    {"zeros", [](Values v, Random& /*random*/) { std::fill(v.begin(), v.end(), 0.0); }},
    {"ones", [](Values v, Random& /*random*/) { std::fill(v.begin(), v.end(), 1.0); }},
}};

}  // namespace

void Initializer::choose(std::string_view name) {
  for (const BuiltIn& initializer : built_in) {
    if (initializer.name != name) continue;
    name_ = initializer.name;
    fill_ = initializer.fill;
    return;
  }
  throw Error("there is no initializer '", name, "'; the names are ",
              detail::listed(built_in, [](const BuiltIn& known) { return known.name; }));
}

Setting Initializer::to_setting() const { return std::string(name_); }

Initializer Initializer::from_setting(const Setting& setting) {
  const std::string& name = detail::read_text(setting);
  if (name != "custom") return name;
  return [](Values /*values*/, Random& /*random*/) {
    throw Error("the initializer was a function, which settings cannot hold; give one by name");
  };
}

}  // namespace tickgraph
