#include "kernels/function.hpp"

#include <numbers>

#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;
using Exact = long double;

Function::Kind named(std::string_view name) { return find_function(&Facts::name, name).value(); }

struct Reference {
  Function function;
  Exact (*value)(Exact);
  double roundings = 0;  ///< the value's relative error, in epsilons
  double floor = 0;      ///< where smaller values are judged by their absolute error
};

Exact logistic(Exact x) { return 1 / (1 + std::exp(-x)); }

Exact gelu_by_tanh(Exact x) {
  return x *
         (1 + std::tanh(std::sqrt(2 / std::numbers::pi_v<Exact>) * (x + 0.044715L * x * x * x))) /
         2;
}

template <int Halves>
Reference power() {
  return {{named("power"), Halves / 2.0},
          [](Exact x) {
            return std::abs(Halves) == 1 ? std::pow(std::sqrt(x), Halves)
                                         : std::pow(x, Halves / 2.0L);
          },
          1.5};
}

/// A row that has an `exact` form needs an entry here only for another bound than 2 roundings.
std::vector<Reference> references() {
  std::vector<Reference> list{
      {{Function::identity}, [](Exact x) { return x; }},
      {{Function::relu}, [](Exact x) { return x < 0 ? 0 : x; }},
      {{Function::leaky_relu, 0.25}, [](Exact x) { return x > 0 ? x : x / 4; }},
      {{Function::leaky_relu, -0.25}, [](Exact x) { return x > 0 ? x : -x / 4; }},
      {{Function::tanh}, [](Exact x) { return std::tanh(x); }, 3},
      {{Function::sigmoid}, logistic, 3},
      {{named("gelu")}, [](Exact x) { return x * std::erfc(-x / std::sqrt(2.0L)) / 2; }, 4, 0.1},
      {{named("gelu_tanh")}, gelu_by_tanh, 4, 0.1},
      {{named("silu")}, [](Exact x) { return x * logistic(x); }, 3, 1e-28},
      {{named("hard_swish")}, [](Exact x) { return x * std::clamp(x + 3, 0.0L, 6.0L) / 6; }, 3},
      {{named("elu"), 1.5}, [](Exact x) { return x > 0 ? x : 1.5L * std::expm1(x); }, 2},
      {{named("elu"), -1.5}, [](Exact x) { return x > 0 ? x : -1.5L * std::expm1(x); }, 2},
      {{Function::softplus}, [](Exact x) { return x > 100 ? x : std::log1p(std::exp(x)); }, 3},
      {{named("exp")}, [](Exact x) { return std::exp(x); }, 1.5},
      {{named("log")}, [](Exact x) { return std::log(x); }, 1.5},
      {{named("sqrt")}, [](Exact x) { return std::sqrt(x); }, 0.5},
      {{Function::abs}, [](Exact x) { return std::abs(x); }},
      {{Function::clamp, -0.5, 2}, [](Exact x) { return std::clamp(x, -0.5L, 2.0L); }},
      power<-4>(),
      power<-2>(),
      power<-1>(),
      power<0>(),
      power<1>(),
      power<2>(),
      power<4>(),
      power<5>(),
      power<6>(),
  };
  for (const auto& [name, roundings] : {std::pair{"trunc", 0.0},
                                        {"floor", 0.0},
                                        {"ceil", 0.0},
                                        {"round", 0.0},
                                        {"sign", 0.0},
                                        {"square", 0.0},
                                        {"cbrt", 1.0},
                                        {"erf", 3.0},
                                        {"expm1", 3.0},
                                        {"log1p", 3.0},
                                        {"erfc", 4.0},
                                        {"tan", 3.0}}) {
    list.push_back({{named(name)}, functions[named(name)].exact, roundings});
  }
  for (const Facts& row : functions) {
    const auto is_row = [&](const Reference& known) {
      return &kernels::facts_of(known.function) == &row;
    };
    if (std::ranges::any_of(list, is_row)) continue;
    REQUIRE_MESSAGE((row.exact != nullptr), row.name, " has no reference");
    list.push_back({{named(row.name)}, row.exact, 2});
  }
  return list;
}

template <class T>
std::vector<T> applied(const Function& function, std::vector<T> x) {
  apply(function, x.data(), x.data(), x.size());
  return x;
}

/// The derivative at x, from whichever of x and y the function asks for.
float slope(const Function& function, float x) {
  const float saved = backward_reads_output(function) ? applied<float>(function, {x})[0] : x;
  float gradient = 1;
  apply_backward(function, &saved, &gradient, &gradient, 1, Write::store);
  return gradient;
}

TEST_CASE_TEMPLATE("functions are good to a few roundings, and exact on NaN and infinity", T, float,
                   double) {
  const std::vector<T> x = hard_inputs<T>();
  for (const Reference& reference : references()) {
    INFO("function ", kernels::facts_of(reference.function).name, " of ", reference.function.first);
    std::vector<Exact> expected(x.size());
    std::transform(x.begin(), x.end(), expected.begin(), reference.value);
    // Sigmoid may round a denormal result to zero.
    const double tiny =
        std::numeric_limits<T>::min() /
        (reference.function.kind == Function::sigmoid ? std::numeric_limits<T>::epsilon() : 1);
    for_each_instruction_set([&] {
      check_close(applied(reference.function, x), expected, std::max(reference.roundings, 0.5),
                  std::max(reference.floor, tiny));
    });
  }
}

TEST_CASE_TEMPLATE("functions and their derivatives are right at every length", T, float, double) {
  for (const Reference& reference : references()) {
    const Function function = reference.function;
    const Interval samples = kernels::facts_of(function).samples.value_or(Interval{-3, 3});
    for (const std::size_t size : sizes_up_to(35)) {
      INFO("function ", kernels::facts_of(function).name, " of ", function.first, ", size ", size);
      auto x = random_values<T>(size, size, samples.low, samples.high);
      for (T& value : x) value = (std::floor(value * 256) + T{0.5}) / 256;  // clear of any kink
      const auto dy = random_values<T>(size, 50);
      std::vector<Exact> y(size);
      std::vector<Exact> dx(size);
      for (std::size_t i = 0; i < size; ++i) {
        constexpr Exact h = 0x1p-14L;
        const auto rise = [&](Exact step) {
          return reference.value(x[i] + step) - reference.value(x[i] - step);
        };
        y[i] = reference.value(x[i]);
        dx[i] = dy[i] * (8 * rise(h) - rise(2 * h)) / (12 * h);
      }
      for_each_instruction_set([&] {
        Guarded<T> output(size);
        apply(function, x.data(), output.data(), size);
        check_close(output.values(), y, 4);
      });
      const auto saved = backward_reads_output(function) ? applied(function, x) : x;
      // The finite differences themselves are good to only 1e-13.
      check_writes<T>(dx, sizeof(T) == sizeof(float) ? 8 : 500, [&](T* output, Write write) {
        apply_backward(function, saved.data(), dy.data(), output, size, write);
      });
    }
  }
}

TEST_CASE_TEMPLATE("sin, cos and tan are good to a few roundings beside their zeros", T, float,
                   double) {
  // In order of size, so that the largest, which take another path, share no vector with the rest.
  std::vector<T> x;
  for (Exact quarters = 1; quarters < 1e12; quarters = std::ceil(quarters * 1.002L)) {
    x.push_back(static_cast<T>(quarters * std::numbers::pi_v<Exact> / 2));
  }
  for (const char* name : {"sin", "cos", "tan"}) {
    const Function function{named(name)};
    std::vector<Exact> expected(x.size());
    std::ranges::transform(x, expected.begin(), kernels::facts_of(function).exact);
    for_each_instruction_set([&] { check_close(applied(function, x), expected, 2, 1e-30); });
  }
  for_each_instruction_set([] {
    CHECK(applied<T>({named("cos")}, {0})[0] == 1);
    CHECK(std::signbit(applied<T>({named("sin")}, {-T{0}})[0]));
    CHECK(std::signbit(applied<T>({named("trunc")}, {T{-0.5}})[0]));
  });
}

TEST_CASE_TEMPLATE("a function's zero has the sign that <cmath> gives it", T, float, double) {
  const std::vector<T> x{0, -T{0}, 1, -1, T{0.25}, T{-0.25}, -2000};
  for (const Facts& row : functions) {
    if (row.exact == nullptr) continue;
    for_each_instruction_set([&] {
      const std::vector<T> y = applied({named(row.name)}, x);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const auto expected = static_cast<T>(row.exact(x[i]));
        if (expected != 0) continue;
        INFO(row.name, " of ", x[i]);
        CHECK((y[i] == 0 && std::signbit(y[i]) == std::signbit(expected)));
      }
    });
  }
}

TEST_CASE_TEMPLATE("whole powers, roots and logarithms come out exactly", T, float, double) {
  for_each_instruction_set([] {
    CHECK(applied<T>({named("power"), 4}, {3, -7, 10}) == std::vector<T>{81, 2401, 10000});
    CHECK(applied<T>({named("cbrt")}, {27, -343, 0.125}) == std::vector<T>{3, -7, 0.5});
    CHECK(applied<T>({named("log10")}, {10, 1000, 1e10}) == std::vector<T>{1, 3, 10});
    CHECK(applied<T>({named("log2")}, {8, 0x1p-140, 0x1p127}) == std::vector<T>{3, -140, 127});
    CHECK(applied<T>({named("exp2")}, {3, -140, 127}) == std::vector<T>{8, 0x1p-140, 0x1p127});
  });
}

TEST_CASE("derivatives at kinks are PyTorch's") {
  for_each_instruction_set([] {
    CHECK(slope({Function::relu}, 0) == 0);
    CHECK(slope({Function::leaky_relu, 0.25}, 0) == 0.25);
    CHECK(slope({named("elu"), 0.5}, 0) == 0.5);
    CHECK(slope({Function::abs}, 0) == 0);
    CHECK(slope({Function::clamp, -1, 2}, -1) == 1);
    CHECK(slope({Function::clamp, -1, 2}, 2) == 1);
    CHECK(slope({named("power"), 0}, 0) == 0);
    CHECK(std::isinf(slope({named("sqrt")}, 0)));
  });
}

TEST_CASE_TEMPLATE("tanh and sigmoid reach their limits and never pass them", T, float, double) {
  const auto x = random_values<T>(5000, 3, 5, 45);
  for_each_instruction_set([&] {
    for (const Function::Kind kind : {Function::tanh, Function::sigmoid}) {
      CHECK(std::ranges::max(applied({kind}, x)) == 1);
    }
  });
}

TEST_CASE("threads give the same function values as one") {
  const auto x = random_values<float>(100003, 4);
  const auto results = [&] {
    auto y = applied({Function::tanh}, x);
    apply_backward({Function::tanh}, y.data(), x.data(), y.data(), y.size(), Write::store);
    return y;
  };
  const auto alone = results();
  const Threads threads(2);
  CHECK(results() == alone);
}

}  // namespace
}  // namespace tickgraph::kernels
