#include <array>
#include <cstdlib>

#include "kernels/blas.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"
#include "kernels/support.hpp"
#include "support/errors.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;

TEST_CASE("there is one thread until more are asked for, and a bad count changes nothing") {
  check_error([] { set_threads(0); }, {"set_threads", "from 1 to 256", "got 0"});
  check_error([] { set_threads(-1); }, {"got -1"});
  check_error([] { set_threads(257); }, {"got 257"});
  CHECK(threads() == 1);
}

TEST_CASE("each instruction set of the machine can be chosen, and no other") {
  const std::string before = instruction_set();
  std::vector<std::string> chosen;
  for_each_instruction_set([&] { chosen.push_back(instruction_set()); });
  CHECK(chosen == instruction_sets());
  check_error([] { set_instruction_set("mmx"); }, {"'mmx'", instruction_sets().back()});
  CHECK(instruction_set() == before);
}

TEST_CASE("the environment makes the first choice of instruction set") {
  const std::string before = instruction_set();
  const auto first_choice = [](const std::string& name) {
#ifdef _WIN32
    _putenv_s("TICKGRAPH_INSTRUCTION_SET", name.c_str());
#else
    setenv("TICKGRAPH_INSTRUCTION_SET", name.c_str(), 1);
#endif
    chosen_target = Target::undecided;
    return instruction_set();
  };
  check_error([&] { first_choice("mmx"); }, {"TICKGRAPH_INSTRUCTION_SET", "'mmx'"});
  CHECK(first_choice(instruction_sets().back()) == instruction_sets().back());
  CHECK(first_choice("") == instruction_sets().front());
  set_instruction_set(before);
}

TEST_CASE("BLAS gives its name, version and core") {
  if (!has_blas()) {
    CHECK(blas_version() == "none");
    return;
  }
  CHECK(blas_version().starts_with("OpenBLAS 0."));
  CHECK(std::ranges::count(blas_version(), ' ') == 1);
  CHECK(!blas_core().empty());
}

TEST_CASE("parallel_for makes even parts, no smaller than the grain") {
  const Threads threads(3);
  const auto ends = [](std::size_t count, std::size_t grain) {
    std::array<std::size_t, 3> found{};
    parallel_for(count, grain, [&](Part part) { found.at(part.index) = part.end; });
    return found;
  };
  CHECK(ends(100, 1) == std::array<std::size_t, 3>{33, 66, 100});
  CHECK(ends(100, 50) == std::array<std::size_t, 3>{50, 100, 0});
  CHECK(ends(100, 51) == std::array<std::size_t, 3>{100, 0, 0});
  CHECK(parallel_sum(100, 1, [](Part part) { return static_cast<double>(part.size()); }) == 100);
}

TEST_CASE("parts do not split again") {
  const Threads threads(2);
  std::array<std::size_t, 2> inner_parts{};
  parallel_for(2, 1, [&](Part part) { inner_parts.at(part.index) = detail::part_count(100, 1); });
  CHECK(inner_parts == std::array<std::size_t, 2>{1, 1});
}

}  // namespace
}  // namespace tickgraph::kernels
