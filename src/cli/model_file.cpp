#include "cli/model_file.hpp"

#include <algorithm>
#include <cmath>

#include "cli/run/files.hpp"
#include "cli/yaml/value.hpp"
#include "formats/source.hpp"
#include "formats/text/encoding.hpp"
#include "nn/schedule/layers.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/train/folder.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::cli {
namespace {

namespace fs = std::filesystem;
using formats::excerpt;
using train::Folder;
using Vars = std::vector<Var<>>;

fs::path file_in_run(const fs::path& run, const std::string& epoch) {
  const bool is_best = epoch.empty() || epoch == "best";
  const bool is_number =
      !is_best && epoch.size() < 10 && epoch.find_first_not_of("0123456789") == std::string::npos;
  if (!is_best && !is_number && epoch != "last") {
    throw Error("--epoch must be best, last or a number, got ", excerpt(epoch));
  }
  const fs::path name = is_number ? Folder::epoch_model(std::stoul(epoch))
                        : is_best ? Folder::best_model
                                  : Folder::last_model;
  if (fs::exists(run / name)) return run / name;
  throw Error(run.string(), ": the folder has no ", name.string(),
              is_number ? "; a run keeps each epoch's model with `keep_every_epoch: true`"
              : is_best ? ", since no epoch has counted as the best; --epoch chooses another"
                        : ", which a run writes when it finishes");
}

bool is_loss(const Node<>& node) {
  const Words types{"BinaryCrossEntropy", "CrossEntropy", "Huber", "L1", "MSE"};
  return contains(types, node.type());
}

/// The type of the first loss that reads `output`, or nothing.
std::string_view loss_type(const Var<>& output) {
  for (const Node<>& reader : consumers(output)) {
    if (is_loss(reader)) return reader.type();
  }
  return {};
}

Var<> var_or_none(const Graph<>& graph, const std::string& name) {
  return contains(var_names(graph), name) ? graph.var(name) : Var<>();
}

Var<> choose(const Graph<>& graph, const std::string& given, const std::string& role,
             Vars candidates) {
  if (Var<> named = var_or_none(graph, given.empty() ? role : given)) return named;
  if (!given.empty()) {
    throw Error("the model has no Var named ", excerpt(given),
                suggestion(given, var_names(graph), "names"));
  }
  if (candidates.size() > 1) {
    std::erase_if(candidates, [](const Var<>& var) { return var.name().empty(); });
  }
  if (candidates.size() == 1) return candidates[0];
  throw Error("the model leaves open which Var is its ", role, "; name it with --", role,
              ", or the key '", role, "'. The names are ", formats::excerpts(var_names(graph)));
}

std::size_t largest(std::span<const float> scores) {
  return static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
}

}  // namespace

bool is_onnx(const fs::path& path) {
  return formats::text::lower_case(path.extension().string()) == ".onnx";
}

Model load_model(const ModelChoice& choice) {
  const bool is_run = fs::is_directory(choice.path);
  if (!is_run && !choice.epoch.empty()) {
    throw Error(choice.path.string(), ": --epoch needs the folder of a run");
  }
  if (!is_run && is_onnx(choice.path)) return import_onnx(choice.path, choice.onnx);
  if (choice.onnx.streaming || !choice.onnx.sizes.empty()) {
    throw Error(choice.path.string(), ": sizes and streaming can be chosen only for a .onnx file");
  }
  return {load(is_run ? file_in_run(choice.path, choice.epoch) : choice.path), {}, {}};
}

std::optional<fs::path> run_of(const ModelChoice& choice) {
  fs::path folder = choice.path;
  if (!fs::is_directory(folder)) {
    const fs::path file = fs::absolute(choice.path);
    folder = file.parent_path();
    if (folder.filename() == Folder::epoch_model(0).parent_path()) {
      folder = folder.parent_path();
    } else if (file.filename() != Folder::best_model && file.filename() != Folder::last_model) {
      return std::nullopt;
    }
  }
  return fs::exists(folder / run_files::resolved) ? std::optional(folder) : std::nullopt;
}

bool Ends::classifies() const {
  const std::string_view type = loss_type(output);
  return type == "CrossEntropy" || (type == "BinaryCrossEntropy" && classes() == 2 &&
                                    (output.shape().rank() < 2 || output.shape().back() == 1));
}

std::size_t Ends::classes() const {
  const Shape shape = output.shape();
  return shape.rank() < 2 ? 2 : std::max<std::size_t>(shape.back(), 2);
}

double Ends::threshold() const {
  const std::string_view type = loss_type(output);
  return type.empty() || type == "BinaryCrossEntropy" ? 0 : 0.5;
}

std::vector<std::size_t> Ends::predicted(std::span<const float> scores) const {
  const Shape shape = output.shape();
  const std::size_t width = shape.rank() < 2 ? 1 : shape.back();
  if (width == any || width == 0) {
    throw Error("classes need an output with a fixed last axis, got shape ", shape);
  }
  const double limit = width == 1 ? threshold() : 0;
  std::vector<std::size_t> found;
  for (std::size_t at = 0; at < scores.size(); at += width) {
    found.push_back(width == 1 ? std::size_t{scores[at] > limit}
                               : largest(scores.subspan(at, width)));
  }
  return found;
}

std::vector<std::int64_t> Ends::ignored_labels() const {
  for (const Node<>& reader : consumers(output)) {
    if (reader.type() != "CrossEntropy") continue;
    return detail::read_integers(detail::setting_of(reader.module(), "ignored_labels"));
  }
  return {};
}

std::vector<std::int64_t> Ends::true_classes(std::span<const float> targets,
                                             std::size_t predictions) const {
  const std::size_t count = classes();
  std::vector<std::int64_t> found;
  if (targets.size() == predictions * count) {
    for (std::size_t at = 0; at < targets.size(); at += count) {
      found.push_back(static_cast<std::int64_t>(largest(targets.subspan(at, count))));
    }
    return found;
  }
  if (targets.size() != predictions) {
    throw Error("the targets must be labels or one-hot for an output of shape ", output.shape(),
                ", got ", targets.size(), " numbers a row");
  }
  for (const float label : targets) {
    if (label >= 0 && label < static_cast<float>(count) && label == std::floor(label)) {
      found.push_back(static_cast<std::int64_t>(label));
      continue;
    }
    const std::vector<std::int64_t> ignored = ignored_labels();
    const auto same = std::ranges::find(
        ignored, label, [](std::int64_t other) { return static_cast<float>(other); });
    if (same == ignored.end()) {
      throw Error("the model's output tells ", count, " classes apart, so a label must be a whole ",
                  "number from 0 to ", count - 1, ", got ", label);
    }
    found.push_back(*same);
  }
  return found;
}

Ends ends_of(const Model& graph, const ModelChoice& choice) {
  Vars inputs;
  Vars unread;
  std::vector<Node<>> losses;
  const auto is_delay = [](const Node<>& node) { return node.type() == "delay"; };
  for (const Node<>& node : nodes(graph)) {
    if (node.type() == "input") inputs.push_back(node.outputs()[0]);
    if (is_loss(node)) losses.push_back(node);
    if (!node.module()) continue;
    for (const Var<>& output : node.outputs()) {
      if (std::ranges::all_of(consumers(output), is_delay)) unread.push_back(output);
    }
  }
  Ends ends{.target = var_or_none(graph, "target"), .loss = var_or_none(graph, "loss")};
  if (losses.size() == 1) {
    const Vars compared = losses[0].inputs();
    unread = {compared[0]};
    if (!ends.loss) ends.loss = losses[0].outputs()[0];
    if (!ends.target && inputs.size() > 1) ends.target = compared[1];
  }
  if (!graph.outputs.empty()) unread = {graph.outputs[0]};
  if (std::erase(inputs, ends.target) == 0) ends.target = {};
  ends.input = choose(graph, choice.input, "input", inputs);
  ends.output = choose(graph, choice.output, "output", unread);
  return ends;
}

bool has_loss(const Graph<>& graph) { return std::ranges::any_of(nodes(graph), is_loss); }

bool has_delays(const Graph<>& graph) { return !graph.state().delays.empty(); }

Words var_names(const Graph<>& graph) {
  Words names;
  for (const Node<>& node : nodes(graph)) {
    for (const Var<>& output : node.outputs()) {
      if (!output.name().empty()) names.push_back(output.name());
    }
  }
  return names;
}

}  // namespace tickgraph::cli
