#include "cli/commands/job.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/transform/cut.hpp"

namespace tickgraph::cli {

void run_convert(const Arguments& arguments) {
  const bool to_onnx = is_onnx(arguments.out);
  if (!to_onnx && !arguments.out.ends_with(".safetensors")) {
    throw Error("the result's name must end in .onnx or .safetensors, got ", arguments.out);
  }
  check_not_read(arguments);
  const ModelChoice choice = model_choice(arguments);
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

}  // namespace tickgraph::cli
