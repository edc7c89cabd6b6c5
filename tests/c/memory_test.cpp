// What C cannot see: the allocations behind the interface, and threads.

#include <doctest/doctest.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>

#include "support/allocations.hpp"
#include "tickgraph/tickgraph.h"

namespace tickgraph::testing {
namespace {

using ModelHandle = std::unique_ptr<tg_model, decltype(&tg_model_free)>;

std::string path_of(const char* name) { return std::string(std::getenv("MODELS")) + "/" + name; }

ModelHandle loaded(const char* name) {
  tg_model* model = nullptr;
  REQUIRE(tg_load(path_of(name).c_str(), TG_FLOAT, nullptr, &model) == TG_OK);
  return {model, tg_model_free};
}

TEST_CASE("after a first round, setting, running, reading and ticking allocate nothing") {
  const ModelHandle model = loaded("counter.safetensors");
  tg_function* function = nullptr;
  tg_var x = 0;
  tg_var total = 0;
  REQUIRE(tg_compile(model.get(), &function) == TG_OK);
  REQUIRE(tg_find(model.get(), "x", &x) == TG_OK);
  REQUIRE(tg_find(model.get(), "total", &total) == TG_OK);
  const double one = 1;
  std::array<double, 2> totals{};
  const auto round = [&] {
    tg_set_double(model.get(), x, &one, 1, nullptr);
    tg_get_double(model.get(), total, &totals.front(), 1);
    tg_tick(model.get());
    tg_function_set_double(function, 0, &one, 1, nullptr);
    tg_function_run(function);
    tg_function_get_double(function, 0, &totals.back(), 1);
    tg_function_tick(function);
  };
  CHECK(allocations_in(round) > 0);
  CHECK(allocations_in(round) == 0);
  CHECK(totals == std::array<double, 2>{2, 2});
  tg_function_free(function);
}

TEST_CASE("a failed allocation comes back as a status, and the call can be repeated") {
  const std::string path = path_of("layer.safetensors");
  tg_model* model = nullptr;
  tg_model* clone = nullptr;
  tg_function* function = nullptr;
  const auto until_it_succeeds = [](const auto& call) {
    for (std::size_t granted = 0;; ++granted) {
      const tg_status status = [&] {
        const MemoryShortage shortage(MemoryShortage::unlimited, granted);
        return call();
      }();
      if (status == TG_OK) return granted;
      REQUIRE(std::string(tg_message()).find("not enough memory") != std::string::npos);
    }
  };
  const std::array<double, 2> x{1, 1};
  std::array<double, 3> y{};
  CHECK(until_it_succeeds([&] { return tg_load(path.c_str(), TG_FLOAT, nullptr, &model); }) > 0);
  CHECK(until_it_succeeds([&] { return tg_clone(model, 0, &clone); }) > 0);
  CHECK(until_it_succeeds([&] { return tg_compile(clone, &function); }) > 0);
  until_it_succeeds([&] { return tg_function_set_double(function, 0, x.data(), 2, nullptr); });
  until_it_succeeds([&] { return tg_function_run(function); });
  CHECK(tg_function_get_double(function, 1, y.data(), 3) == TG_OK);
  CHECK(y == std::array<double, 3>{36, 49, 64});
  tg_function_free(function);
  tg_model_free(clone);
  tg_model_free(model);
}

TEST_CASE("a clone computes on another thread, which has a message of its own") {
  const ModelHandle model = loaded("layer.safetensors");
  tg_model* clone = nullptr;
  REQUIRE(tg_clone(model.get(), 1, &clone) == TG_OK);
  CHECK(tg_tick(nullptr) == TG_BAD_ARGUMENT);
  const auto first_result = [](tg_model* of, float input) {
    const std::array<float, 2> x{input, 0};
    std::array<float, 3> y{};
    tg_var var = 0;
    tg_find(of, "x", &var);
    tg_set_float(of, var, x.data(), 2, nullptr);
    tg_find(of, "y", &var);
    tg_get_float(of, var, y.data(), 3);
    return y[0];
  };
  float there = 0;
  std::thread other([&] {
    there = first_result(clone, 2);
    tg_model_free(clone);
    tg_reset(nullptr, 0);
  });
  CHECK(first_result(model.get(), 1) == 4);
  other.join();
  CHECK(there == 9);
  CHECK(std::string(tg_message()).starts_with("tg_tick"));
}

}  // namespace
}  // namespace tickgraph::testing
