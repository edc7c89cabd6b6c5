#include "kernels/gates.hpp"

#include <array>
#include <complex>

#include "kernels/support.hpp"

namespace tickgraph::testing {
namespace {

using kernels::Write;

// A tiny imaginary part carries a derivative through the formulas, exactly.
using Dual = std::complex<double>;
constexpr double tiny = 1e-30;
constexpr double roundings = 16;

Dual sigmoid(Dual x) { return 1.0 / (1.0 + std::exp(-x)); }

/// A weighted sum of what a unit gives, differentiated by its argument `which`.
template <std::size_t Count, class Function>
double derivative(Function function, std::array<Dual, Count> arguments, std::size_t which) {
  arguments[which] += Dual(0, tiny);
  return function(arguments).imag() / tiny;
}

/// Every remainder of a vector, and then enough rows for two threads.
template <class Test>
void for_each_size(Test test) {
  for (const std::size_t units : sizes_up_to(33)) test(2, units);
  const Threads threads(2);
  test(131, 33);
}

std::array<Dual, 2> lstm_unit(const std::array<Dual, 5>& x) {
  const Dual c = sigmoid(x[1]) * x[4] + sigmoid(x[0]) * std::tanh(x[2]);
  return {sigmoid(x[3]) * std::tanh(c), c};
}

/// Takes the first two gates' sums, zn, h Un + bn, and h.
Dual gru_unit(const std::array<Dual, 5>& x) {
  return sigmoid(x[1]) * x[4] + (1.0 - sigmoid(x[1])) * std::tanh(x[2] + sigmoid(x[0]) * x[3]);
}

}  // namespace

TEST_CASE_TEMPLATE("the LSTM's gates follow their formulas", T, float, double) {
  for_each_size([](std::size_t rows, std::size_t units) {
    const std::size_t size = rows * units;
    const auto z = random_values<T>(4 * size, 1, -4, 4);
    const auto product = random_values<T>(4 * size, 2);
    const auto c = random_values<T>(size, 3);
    const auto next_dh = random_values<T>(size, 4);
    const auto next_dc = random_values<T>(size, 5);
    std::vector<double> next_h(size), next_c(size), dz(4 * size), dc(size);
    for (std::size_t i = 0; i < size; ++i) {
      const auto at = [&](std::size_t gate) { return (i / units * 4 + gate) * units + i % units; };
      std::array<Dual, 5> x{0, 0, 0, 0, c[i]};
      for (std::size_t gate = 0; gate < 4; ++gate) x[gate] = z[at(gate)] + product[at(gate)];
      const auto loss = [&](const auto& arguments) {
        return Dual(next_dh[i]) * lstm_unit(arguments)[0] +
               Dual(next_dc[i]) * lstm_unit(arguments)[1];
      };
      next_h[i] = lstm_unit(x)[0].real();
      next_c[i] = lstm_unit(x)[1].real();
      for (std::size_t gate = 0; gate < 4; ++gate) dz[at(gate)] = derivative(loss, x, gate);
      dc[i] = derivative(loss, x, 4);
    }
    check_writes<T>(dc, roundings, [&](T* dc_out, Write write) {
      Guarded<T> gates(product), squashed(size), h_out(size), c_out(size), dz_out(4 * size);
      const kernels::LstmStep<T> step{rows, units, gates.data(), squashed.data(), c.data()};
      kernels::lstm(step, z.data(), h_out.data(), c_out.data());
      kernels::lstm_backward(step, next_dh.data(), next_dc.data(), dz_out.data(), dc_out, write);
      check_close(h_out.values(), next_h, roundings);
      check_close(c_out.values(), next_c, roundings);
      check_close(dz_out.values(), dz, roundings);
    });
  });
}

// With Un the identity and no bn, both places of the reset gate give one formula.
TEST_CASE_TEMPLATE("the GRU's gates follow their formulas", T, float, double) {
  for_each_size([](std::size_t rows, std::size_t units) {
    const std::size_t size = rows * units;
    const auto at = [&](std::size_t i, std::size_t gate) {
      return (i / units * 3 + gate) * units + i % units;
    };
    const auto z = random_values<T>(3 * size, 1, -4, 4);
    const auto h = random_values<T>(size, 2);
    const auto next_dh = random_values<T>(size, 3);
    const auto bias = random_values<T>(units, 4);
    auto product = random_values<T>(3 * size, 5);
    std::vector<double> next_h(size), dz(3 * size), dh(size);
    for (std::size_t i = 0; i < size; ++i) {
      product[at(i, 2)] = h[i] - bias[i % units];
      const std::array<Dual, 5> x{z[at(i, 0)] + product[at(i, 0)], z[at(i, 1)] + product[at(i, 1)],
                                  z[at(i, 2)], h[i], h[i]};
      const auto gradient = [&](std::size_t of) {
        return next_dh[i] * derivative(gru_unit, x, of);
      };
      next_h[i] = gru_unit(x).real();
      for (std::size_t gate = 0; gate < 3; ++gate) dz[at(i, gate)] = gradient(gate);
      dh[i] = gradient(3) + gradient(4);
    }
    for (const bool after : {true, false}) {
      check_writes<T>(dh, roundings, [&](T* dh_out, Write write) {
        Guarded<T> gates(product), inner(size), h_out(size), dz_out(3 * size), d_inner(size);
        const kernels::GruStep<T> step{rows, units, after, gates.data(), inner.data(), h.data()};
        kernels::gru_reset(step, z.data(), bias.data());
        for (std::size_t i = 0; i < size && !after; ++i) step.gates[at(i, 2)] = step.inner[i];
        kernels::gru_blend(step, z.data(), h_out.data());
        kernels::gru_blend_backward(step, next_dh.data(), dz_out.data(), dh_out, write);
        for (std::size_t i = 0; i < size && !after; ++i)
          d_inner.data()[i] = dz_out.data()[at(i, 2)];
        kernels::gru_reset_backward(step, dz_out.data(), d_inner.data(), dh_out);
        for (std::size_t i = 0; i < size && after; ++i) dh_out[i] += d_inner.data()[i];
        check_close(h_out.values(), next_h, roundings);
        check_close(dz_out.values(), dz, roundings);
      });
    }
  });
}

}  // namespace tickgraph::testing
