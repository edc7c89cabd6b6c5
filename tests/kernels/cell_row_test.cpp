#include "kernels/cell_row.hpp"

#include "kernels/support.hpp"

namespace tickgraph::testing {
namespace {

/// One row and a cell's weights, and what naive loops make of them.
template <class T>
struct RowCase {
  /// Checks the kernel on each instruction set, in either direction, saving or not.
  void check(bool packs) const {
    INFO(gates, " gates, ", units, " units, ", in, " inputs, packed ", packs, ", biased ", biased);
    const kernels::CellWeights<T> weights{gates,
                                          units,
                                          in,
                                          w.data(),
                                          biased ? b.data() : nullptr,
                                          u.data(),
                                          biased && gates == 3 ? bn.data() : nullptr};
    Guarded<T> packed(kernels::packed_size(weights));
    kernels::pack_cell(weights, packed.data());
    const Step expected = reference();
    for_each_instruction_set([&] {
      std::vector<T> first;
      for (const bool saves : {false, true}) {
        for (const bool backwards : {false, true}) {
          Guarded<T> next_h(units), next_c(expected.c.size()), all(gates * units), inner(units);
          const auto kernel = gates == 4 ? kernels::lstm_row<T> : kernels::gru_row<T>;
          kernel({units, in, packs ? packed.data() : nullptr, u.data(), weights.recurrent_bias,
                  x.data(), h.data(), c.data(), next_h.data(), next_c.data(), all.data(),
                  inner.data(), saves, backwards});
          constexpr double roundings = 16;
          check_close(next_h.values(), expected.h, roundings);
          check_close(next_c.values(), expected.c, roundings);
          if (first.empty()) first = next_h.values();
          CHECK(next_h.values() == first);
          if (!saves) continue;
          check_close(all.values(), expected.gates, roundings);
          check_close(inner.values(), expected.inner, roundings);
        }
      }
    });
  }

  using Exact = std::vector<long double>;
  struct Step {
    Exact h, c, gates, inner;
  };

  Step reference() const {
    const std::size_t width = gates * units;
    Exact z(width), product(width);
    for (std::size_t j = 0; j < width; ++j) {
      z[j] = in == 0 ? x[j] : biased ? b[j] : 0;
      for (std::size_t k = 0; k < in; ++k) z[j] += 1.0L * x[k] * w[k * width + j];
      for (std::size_t k = 0; k < units; ++k) product[j] += 1.0L * h[k] * u[k * width + j];
    }
    Step step{{}, {}, Exact(width), {}};
    for (std::size_t j = 0; j < width; ++j) step.gates[j] = 1 / (1 + std::exp(-z[j] - product[j]));
    for (std::size_t i = 0; i < units; ++i) {
      const auto gate = [&](std::size_t which) { return step.gates[which * units + i]; };
      const std::size_t candidate = 2 * units + i;
      if (gates == 4) {
        step.gates[candidate] = std::tanh(z[candidate] + product[candidate]);
        step.c.push_back(gate(1) * c[i] + gate(0) * gate(2));
        step.inner.push_back(std::tanh(step.c[i]));
        step.h.push_back(gate(3) * step.inner[i]);
      } else {
        step.inner.push_back(product[candidate] + (biased ? bn[i] : 0));
        step.gates[candidate] = std::tanh(z[candidate] + gate(0) * step.inner[i]);
        step.h.push_back(gate(1) * h[i] + (1 - gate(1)) * gate(2));
      }
    }
    return step;
  }

  std::size_t gates;
  std::size_t units;
  std::size_t in;
  bool biased;
  std::vector<T> x = random_values<T>(in == 0 ? gates * units : in, 1, -2, 2);
  std::vector<T> h = random_values<T>(units, 2);
  std::vector<T> c = random_values<T>(units, 3);
  std::vector<T> w = random_values<T>(in * gates * units, 4);
  std::vector<T> b = random_values<T>(gates * units, 5);
  std::vector<T> u = random_values<T>(units * gates * units, 6, -0.5, 0.5);
  std::vector<T> bn = random_values<T>(units, 7);
};

TEST_CASE_TEMPLATE("one row of an LSTM or a GRU follows the formulas, packed or not", T, float,
                   double) {
  // Every remainder of a block, after none, one and two whole ones.
  for (std::size_t units = 1; units <= 3 * kernels::packed_units<T>; ++units) {
    for (const std::size_t gates : {3, 4}) {
      for (const bool biased : {false, true}) {
        RowCase<T>{gates, units, 0, biased}.check(false);
        for (const std::size_t in : {0, 1, 3}) RowCase<T>{gates, units, in, biased}.check(true);
      }
    }
  }
}

}  // namespace
}  // namespace tickgraph::testing
