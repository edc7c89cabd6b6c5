// Times reading delimited text as float, from a 16 MB file in the page cache.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <random>

#include "tickgraph/core/error.hpp"
#include "tickgraph/formats/array_buffers.hpp"

namespace {

using namespace tickgraph;

using MakeField = std::string (*)(std::mt19937& random, int column);

std::string decimal(std::mt19937& random, int /*column*/) {
  return std::to_string(std::normal_distribution<double>()(random));
}

std::string full_precision(std::mt19937& random, int /*column*/) {
  return detail::join(std::normal_distribution<double>()(random));
}

std::string decimal_comma(std::mt19937& random, int column) {
  std::string field = decimal(random, column);
  std::ranges::replace(field, '.', ',');
  return field;
}

std::string quoted_decimal(std::mt19937& random, int column) {
  return detail::join('"', decimal(random, column), '"');
}

// Half of them are background, as in Fashion-MNIST.
std::string pixel(std::mt19937& random, int column) {
  return std::to_string(column % 28 < 14 ? 0 : random() % 256);
}

std::string labelled(std::mt19937& random, int column) {
  return column == 4 ? detail::join("class_", random() % 10) : decimal(random, column);
}

void text(benchmark::State& state, MakeField field, int columns, char delimiter) {
  std::mt19937 random(1);
  std::string content;
  while (content.size() < 16'000'000) {
    for (int column = 0; column < columns; ++column) {
      content += field(random, column) + (column + 1 < columns ? delimiter : '\n');
    }
  }
  const auto path = std::filesystem::temp_directory_path() / detail::join("tickgraph-", ::getpid());
  std::ofstream(path) << content;
  for ([[maybe_unused]] auto iteration : state) {
    std::unique_ptr<float[]> values;
    detail::read_array_into<float>(path, {}, [&values](const Shape& shape) {
      values = std::make_unique_for_overwrite<float[]>(shape.size());
      return values.get();
    });
  }
  std::filesystem::remove(path);
  state.counters["bytes"] = {static_cast<double>(content.size()),
                             benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK_CAPTURE(text, decimals, decimal, 20, ',')->Iterations(3);
BENCHMARK_CAPTURE(text, full_precision, full_precision, 20, ' ')->Iterations(3);
BENCHMARK_CAPTURE(text, decimal_commas, decimal_comma, 20, ';')->Iterations(3);
BENCHMARK_CAPTURE(text, quoted, quoted_decimal, 20, ',')->Iterations(3);
BENCHMARK_CAPTURE(text, pixels, pixel, 784, ',')->Iterations(3);
BENCHMARK_CAPTURE(text, labels, labelled, 5, ',')->Iterations(3);

}  // namespace

BENCHMARK_MAIN();
