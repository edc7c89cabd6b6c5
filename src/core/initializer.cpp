#include "tickgraph/core/initializer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/orthonormal.hpp"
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

void orthogonal(Values values, Random& random) {
  if (values.shape().rank() < 2) {
    throw Error("the orthogonal initializer needs at least two axes, got shape ", values.shape());
  }
  if (values.size() == 0) return;
  const std::size_t columns = values.shape().back();
  const std::size_t rows = values.size() / columns;
  const auto draw = [&](double* vectors) {
    std::generate_n(vectors, values.size(), [&] { return random.normal(); });
    detail::orthonormalize(vectors, std::min(rows, columns), std::max(rows, columns));
  };
  if (rows < columns) return draw(values.data());
  std::vector<double> transposed(values.size());
  draw(transposed.data());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      values[row * columns + column] = transposed[column * rows + row];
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
