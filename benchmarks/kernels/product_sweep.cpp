// Times the three products of a linear layer beside OpenBLAS and oneDNN, all on one thread.
//
//     product_sweep [float|double] [BATCH IN OUT]...
//
// Each entry is our GFLOP/s, then our speed relative to the faster peer. oneDNN has no double.

#include <cblas.h>
#include <dnnl.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "kernels/product.hpp"
#include "tickgraph/core/error.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace {

namespace tg = tickgraph;
using tg::kernels::Product;

constexpr double cliff = 0.8;

struct Layer {
  std::size_t batch;
  std::size_t in;
  std::size_t out;
};

std::vector<Layer> usual_layers() {
  constexpr std::array<std::array<std::size_t, 2>, 16> widths{{{4, 32},
                                                               {16, 16},
                                                               {32, 32},
                                                               {32, 1},
                                                               {33, 128},
                                                               {67, 3},
                                                               {128, 10},
                                                               {100, 37},
                                                               {64, 256},
                                                               {256, 128},
                                                               {257, 255},
                                                               {784, 256},
                                                               {1000, 5},
                                                               {9, 1000},
                                                               {3136, 128},
                                                               {1024, 1024}}};
  std::vector<Layer> layers;
  for (const auto [in, out] : widths) {
    for (const std::size_t batch : {1, 2, 3, 5, 8, 16, 37, 128, 512})
      layers.push_back({batch, in, out});
  }
  return layers;
}

template <class T>
void by_openblas(const Product<T>& p) {
  const auto flag = [](bool transposed) { return transposed ? CblasTrans : CblasNoTrans; };
  const auto size = [](std::size_t count) { return static_cast<blasint>(count); };
  const auto call = [&](auto gemm) {
    gemm(CblasRowMajor, flag(p.a.transposed), flag(p.b.transposed), size(p.rows), size(p.columns),
         size(p.depth), 1, p.a.data, size(p.a.stride), p.b.data, size(p.b.stride), 0, p.c,
         size(p.c_stride));
  };
  if constexpr (std::is_same_v<T, float>) {
    call(cblas_sgemm);
  } else {
    call(cblas_dgemm);
  }
}

void by_onednn(const Product<float>& p) {
  const auto flag = [](bool transposed) { return transposed ? 'T' : 'N'; };
  const auto size = [](std::size_t count) { return static_cast<dnnl_dim_t>(count); };
  dnnl_sgemm(flag(p.a.transposed), flag(p.b.transposed), size(p.rows), size(p.columns),
             size(p.depth), 1, p.a.data, size(p.a.stride), p.b.data, size(p.b.stride), 0, p.c,
             size(p.c_stride));
}

template <class T>
using Multiplier = void (*)(const Product<T>&);

template <class T>
double seconds_per_call(Multiplier<T> multiply, const Product<T>& product, std::size_t calls) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < calls; ++i) multiply(product);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  return time.count() / static_cast<double>(calls);
}

/// Prints one entry and returns its ratio: the medians of alternating rounds, once all agree.
template <class T>
double compare(const Product<T>& product) {
  std::vector<Multiplier<T>> sides{tg::kernels::multiply<T>, by_openblas<T>};
  if constexpr (std::is_same_v<T, float>) sides.push_back(by_onednn);

  std::vector<T> ours;
  for (const auto multiply : sides) {
    multiply(product);
    if (ours.empty()) ours.assign(product.c, product.c + product.rows * product.columns);
    const auto close = [](T a, T b) { return std::abs(a - b) < 1e-3; };
    if (!std::equal(ours.begin(), ours.end(), product.c, close))
      throw tg::Error("the results differ");
  }

  constexpr std::size_t rounds = 5;
  const std::size_t operations = 2 * product.rows * product.columns * product.depth;
  const std::size_t calls = 1 + 3000000 / (operations + 10000);
  std::vector<std::array<double, rounds>> times(sides.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < sides.size(); ++i)
      times[i][round] = seconds_per_call(sides[i], product, calls);
  }
  for (auto& side : times) std::ranges::sort(side);
  const double time = times[0][rounds / 2];
  const double ratio = std::min(times[1][rounds / 2], times.back()[rounds / 2]) / time;
  std::printf("  %6.1f %5.2f%c", static_cast<double>(operations) / time / 1e9, ratio,
              ratio < cliff ? '!' : ' ');
  return ratio;
}

template <class T>
std::vector<T> random_values(std::size_t size) {
  std::minstd_rand engine(size);
  std::vector<T> values(size);
  for (T& value : values) value = std::uniform_real_distribution<T>(-1, 1)(engine);
  return values;
}

template <class T>
void sweep(const std::vector<Layer>& layers) {
  std::printf("%s; %s, %s; oneDNN %d.%d\n", tg::instruction_set().c_str(),
              tg::blas_version().c_str(), tg::blas_core().c_str(), dnnl_version()->major,
              dnnl_version()->minor);
  std::printf("batch    in   out  %12s   %12s   %12s\n", "x w", "dy w^T", "x^T dy");
  std::vector<double> ratios;
  for (const auto [batch, in, out] : layers) {
    const auto x = random_values<T>(batch * in);
    const auto w = random_values<T>(in * out);
    const auto dy = random_values<T>(batch * out);
    std::vector<T> c(std::max({x.size(), w.size(), dy.size()}));
    std::printf("%5zu %5zu %5zu", batch, in, out);
    ratios.push_back(compare<T>({batch, out, in, {x.data(), in}, {w.data(), out}, c.data(), out}));
    ratios.push_back(
        compare<T>({batch, in, out, {dy.data(), out}, {w.data(), out, true}, c.data(), in}));
    ratios.push_back(
        compare<T>({in, out, batch, {x.data(), in, true}, {dy.data(), out}, c.data(), out}));
    std::printf("\n");
  }
  std::ranges::sort(ratios);
  std::printf("lowest ratio %.2f, median %.2f; %td of %zu below %.1f\n", ratios.front(),
              ratios[ratios.size() / 2], std::ranges::lower_bound(ratios, cliff) - ratios.begin(),
              ratios.size(), cliff);
}

std::size_t size_from(const std::string& word) {
  const bool is_short_number = !word.empty() && word.size() <= 5 &&
                               word.find_first_not_of("0123456789") == std::string::npos;
  if (!is_short_number || std::stoul(word) == 0)
    throw tg::Error("a size must be from 1 to 99999, got '", word, "'");
  return std::stoul(word);
}

void run(std::vector<std::string> words) {
  const bool in_double = !words.empty() && words[0] == "double";
  if (in_double || (!words.empty() && words[0] == "float")) words.erase(words.begin());
  if (words.size() % 3 != 0)
    throw tg::Error("usage: product_sweep [float|double] [BATCH IN OUT]...");
  std::vector<Layer> layers;
  for (std::size_t i = 0; i < words.size(); i += 3)
    layers.push_back({size_from(words[i]), size_from(words[i + 1]), size_from(words[i + 2])});
  openblas_set_num_threads(1);
  omp_set_num_threads(1);
  (in_double ? sweep<double> : sweep<float>)(layers.empty() ? usual_layers() : layers);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
