#include "kernels/dispatch.hpp"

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

#if HWY_TARGETS & (HWY_AVX3 | HWY_AVX2)
/// The compiler's test also asks whether the system saves these registers. Highway's own would be
/// our only call into its shared library, which a self-contained build would then have to ship.
std::int64_t supported_targets() {
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd");
  if (!avx2) return 0;
  return avx512 ? HWY_AVX2 | HWY_AVX3 : HWY_AVX2;
}
#endif

std::vector<Target> available_targets() {
  std::vector<Target> targets;
#if HWY_TARGETS & (HWY_AVX3 | HWY_AVX2)
  const std::int64_t supported = supported_targets() & HWY_TARGETS;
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
  throw Error(place, ": the instruction set must be one that this machine and build have (", names,
              "), got '", name, "'");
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
