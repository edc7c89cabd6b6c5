#include "cli/experiment/older_run.hpp"

#include "cli/experiment/settings.hpp"
#include "formats/dtype.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/train/folder.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::cli {
namespace {

namespace fs = std::filesystem;

bool has_constant(const Node<>& node, std::string_view type) {
  return node.type() == type && producer(node.inputs()[1]).type() == "constant";
}

std::vector<float> constants_of(const Node<>& shift, const Node<>& scale) {
  std::vector<float> values;
  for (const Node<>& node : {shift, scale}) {
    const View<const float> constant = node.inputs()[1].view();
    values.insert(values.end(), constant.begin(), constant.end());
  }
  return values;
}

/// A run's model starts with (input - mean) / deviation, and ends with output * deviation + mean.
OlderRun moments_in(const Graph<>& model) {
  OlderRun run;
  for (const Node<>& shift : consumers(model.var("input"))) {
    if (!has_constant(shift, "Sub")) continue;
    for (const Node<>& scale : consumers(shift.outputs()[0])) {
      if (has_constant(scale, "Div")) run.input_moments = constants_of(shift, scale);
    }
  }
  if (const Node<> shift = producer(model.var("output")); has_constant(shift, "Add")) {
    const Node<> scale = producer(shift.inputs()[0]);
    if (has_constant(scale, "Mul")) run.target_moments = constants_of(shift, scale);
  }
  return run;
}

std::optional<OlderRun> read_older_run(const fs::path& folder) {
  if (!fs::exists(folder / train::Folder::checkpoint)) return std::nullopt;
  const yaml::Value data = settings_of_run(folder).at("data");
  if (checksums_in(data) != nullptr) return std::nullopt;
  if (data.find("standardize") == nullptr && data.find("standardize_targets") == nullptr)
    return OlderRun();
  for (const char* name : {train::Folder::best_model, train::Folder::last_model}) {
    if (fs::exists(folder / name)) return moments_in(load(folder / name));
  }
  return OlderRun();
}

void share(std::vector<float>& values, Communicator& ranks) {
  std::string bytes(formats::bytes_of<float>(values));
  ranks.broadcast(bytes);
  values.resize(bytes.size() / sizeof(float));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
}

}  // namespace

std::optional<OlderRun> older_run_in(const fs::path& folder, Communicator* ranks) {
  if (ranks == nullptr) return read_older_run(folder);
  std::optional<OlderRun> run = ranks->rank() == 0 ? read_older_run(folder) : std::nullopt;
  std::string is_older = run ? "yes" : "";
  ranks->broadcast(is_older);
  if (is_older.empty()) return std::nullopt;
  if (!run) run.emplace();
  share(run->input_moments, *ranks);
  share(run->target_moments, *ranks);
  return run;
}

}  // namespace tickgraph::cli
