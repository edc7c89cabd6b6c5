#include "cli/commands/column_flags.hpp"
#include "cli/commands/job.hpp"
#include "cli/experiment/settings.hpp"
#include "cli/text.hpp"
#include "core/report.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/transform/cut.hpp"

namespace tickgraph::cli {
namespace {

void write_converted(const Arguments& arguments, const ModelChoice& choice) {
  const bool to_onnx = is_onnx(arguments.out);
  const Model model = load_model(choice);
  const Graph<>& graph = model;
  if (!choice.input.empty() || !choice.output.empty() || (to_onnx && has_loss(graph))) {
    const Ends ends = ends_of(model, choice);
    if (to_onnx) return export_onnx(graph, {ends.input}, {ends.output}, arguments.out);
    return save(extract(graph, {ends.input}, {ends.output}), arguments.out);
  }
  if (!to_onnx) return save(graph, arguments.out);
  if (model.outputs.empty()) return export_onnx(graph, arguments.out);
  export_onnx(graph, model.inputs, model.outputs, arguments.out);
}

/// What the run knows of the result's input and output, and the result does not.
std::string left_behind(const Recipe& recipe, const ModelChoice& choice) {
  std::string lines;
  const auto add = [&](const char* title, const std::string& text) {
    lines += title + detail::printable(text) + '\n';
  };
  if (!recipe.inputs().empty() && (choice.input.empty() || choice.input == "input")) {
    add("inputs:  ", column_flags("--input-columns", recipe.inputs()));
  }
  if (!choice.output.empty() && choice.output != "output") return lines;
  if (!recipe.targets().empty()) {
    add("targets: ", column_flags("--target-columns", recipe.targets()));
  }
  if (!recipe.class_names().empty()) {
    std::string names = csv_line(recipe.class_names());
    names.pop_back();
    add("classes: ", names);
  }
  return lines;
}

}  // namespace

void run_convert(const Arguments& arguments) {
  if (!is_onnx(arguments.out) && !arguments.out.ends_with(".safetensors")) {
    throw Error("the result's name must end in .onnx or .safetensors, got ", arguments.out);
  }
  check_not_read(arguments);
  const ModelChoice choice = model_choice(arguments);
  write_converted(arguments, choice);
  const auto run = run_of(choice);
  if (!run) return;
  const std::string lines = left_behind(Recipe(settings_of_run(*run).at("data")), choice);
  if (lines.empty()) return;
  print(detail::join(detail::printable(arguments.out),
                     " takes and gives numbers only. Keep the run's columns and ",
                     "words, which count from 0:\n", lines));
}

}  // namespace tickgraph::cli
