#include "kernels/dispatch.hpp"
// The choice of targets comes first.
#include <hwy/targets.h>

#include <cstdlib>

#include "tickgraph/core/error.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph {
namespace {

using kernels::Target;

std::string name_of(Target target) {
  if (target == Target::avx512) return "avx512";
  if (target == Target::avx2) return "avx2";
  return HWY_ARCH_ARM_A64 ? "neon" : "baseline";
}

std::vector<Target> available_targets() {
  std::vector<Target> targets;
#if HWY_TARGETS & (HWY_AVX3 | HWY_AVX2)
  const std::int64_t supported = hwy::SupportedTargets() & HWY_TARGETS;
  if ((supported & HWY_AVX3) != 0) targets.push_back(Target::avx512);
  if ((supported & HWY_AVX2) != 0) targets.push_back(Target::avx2);
#endif
  targets.push_back(Target::baseline);
  return targets;
}

Target find_target(std::string_view place, std::string_view name) {
  std::string names;
  for (const Target target : available_targets()) {
    if (name_of(target) == name) return target;
    names += (names.empty() ? "" : ", ") + name_of(target);
  }
  throw Error(place, ": the instruction set must be one that this machine has (", names, "), got '",
              name, "'");
}

}  // namespace

std::atomic<Target> kernels::chosen_target{Target::undecided};

Target kernels::choose_target() {
  constexpr const char* variable = "TICKGRAPH_INSTRUCTION_SET";
  const char* name = std::getenv(variable);
  const bool forced = name != nullptr && *name != '\0';
  const Target target = forced ? find_target(variable, name) : available_targets().front();
  chosen_target.store(target, std::memory_order_relaxed);
  return target;
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Target target : available_targets()) names.push_back(name_of(target));
  return names;
}

std::string instruction_set() { return name_of(kernels::target()); }

void set_instruction_set(std::string_view name) {
  kernels::chosen_target.store(find_target("set_instruction_set", name), std::memory_order_relaxed);
}

}  // namespace tickgraph
