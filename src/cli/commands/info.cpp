#include <algorithm>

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
  return std::ranges::find(old, formats::text::lower_case(core)) != old.end();
}

Words warnings() {
  const std::string best = instruction_sets().front();
  if (!best.starts_with("avx") || !predates_avx2(blas_core())) return {};
  return {detail::join("OpenBLAS uses its kernels for ", blas_core(), ", but this processor has ",
                       best, ", so large products are slow. Update OpenBLAS, or set ",
                       "OPENBLAS_CORETYPE=", best == "avx2" ? "Haswell" : "SkylakeX")};
}

}  // namespace

void run_info(const Arguments& arguments) {
  json::Members members;
  std::vector<Words> table;
  const auto add = [&](std::string name, const std::string& shown, const std::string& as_json) {
    members.emplace_back(name, as_json);
    std::ranges::replace(name, '_', ' ');
    table.push_back({name, shown});
  };
  const auto add_text = [&](const char* name, const std::string& text) {
    add(name, text, json::text(text));
  };
  add_text("version", TICKGRAPH_VERSION);
  add_text("compiler", TICKGRAPH_COMPILER);
  add_text("libraries", TICKGRAPH_LIBRARIES);
  add_text("instruction_set", instruction_set());
  add("instruction_sets", detail::listed(instruction_sets()), json::texts(instruction_sets()));
  add("cores", std::to_string(usable_cores()), std::to_string(usable_cores()));
  add_text("blas", blas_version());
  add_text("blas_core", blas_core());
  const auto add_feature = [&](const char* name, bool built) {
    add(name, built ? "yes" : "no", built ? "true" : "false");
  };
  add_feature("mpi", TICKGRAPH_WITH_MPI != 0);
  add_feature("onnx", TICKGRAPH_WITH_ONNX != 0);
  members.emplace_back("warnings", json::texts(warnings()));
  print(arguments.json ? json::object(members) + '\n' : detail::as_table(table, 2));
  for (const std::string& warning : warnings()) warn(warning);
}

}  // namespace tickgraph::cli
