#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.hpp"
#include "cli/cores.hpp"
#include "cli/text.hpp"
#include "cli/yaml/value.hpp"
#include "core/report.hpp"
#include "core/text.hpp"
#include "formats/text/encoding.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::cli {
namespace {

/// OpenBLAS falls back on one of these for a processor that is newer than itself.
bool predates_avx2(const std::string& core) {
  const Words old{
      "atom",         "banias",  "barcelona",  "bobcat",   "bulldozer",   "coppermine",  "core2",
      "dunnington",   "generic", "katmai",     "nano",     "nehalem",     "northwood",   "opteron",
      "opteron_sse3", "penryn",  "piledriver", "prescott", "sandybridge", "steamroller", "unknown"};
  return contains(old, formats::text::lower_case(core));
}

Words warnings() {
  const std::string best = instruction_sets().front();
  if (!best.starts_with("avx") || !predates_avx2(blas_core())) return {};
  return {detail::join("OpenBLAS uses its kernels for ", blas_core(), ", but this processor has ",
                       best, ", so large products are slow. Update OpenBLAS, or set ",
                       "OPENBLAS_CORETYPE=", best == "avx2" ? "Haswell" : "SkylakeX")};
}

std::string in_words(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_array()) return detail::listed(value.get<Words>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace

void run_info(const Arguments& arguments) {
  Json facts{{"version", TICKGRAPH_VERSION},
             {"compiler", TICKGRAPH_COMPILER},
             {"libraries", TICKGRAPH_LIBRARIES},
             {"instruction_set", instruction_set()},
             {"instruction_sets", instruction_sets()},
             {"cores", usable_cores()},
             {"blas", blas_version()},
             {"blas_core", blas_core()},
             {"mpi", TICKGRAPH_WITH_MPI != 0},
             {"onnx", TICKGRAPH_WITH_ONNX != 0}};
  if (arguments.json) {
    facts["warnings"] = warnings();
    print_json(facts);
  } else {
    std::vector<Words> table;
    for (const auto& fact : facts.items()) {
      table.push_back({fact.key(), in_words(fact.value())});
      std::ranges::replace(table.back()[0], '_', ' ');
    }
    print(detail::as_table(table, 2));
  }
  for (const std::string& warning : warnings()) warn(warning);
}

}  // namespace tickgraph::cli
