// For scripts/check_onnx_import.py. Imports each NAME.onnx in a folder, sets its inputs from
// NAME.in, and writes its outputs to NAME.out, both as safetensors, or the error to NAME.error.

#include <fstream>
#include <iostream>

#include "formats/archive.hpp"
#include "formats/safetensors.hpp"
#include "tickgraph/formats/onnx.hpp"

namespace {

using namespace tickgraph;

void run(std::filesystem::path path) {
  const OnnxGraph graph = import_onnx(path);
  for (const auto& input : formats::read_archive(path.replace_extension("in")).arrays) {
    graph.var(input.name).set({input.values<float>(), input.shape});
  }
  formats::Archive results;
  for (const Var<>& output : graph.outputs) {
    const View<const float> values = output.view();
    results.arrays.push_back(formats::NamedArray::of<float>(output.name(), values.shape(),
                                                            {values.data(), values.size()}));
  }
  // `write_safetensors` would wait for the disk, thousands of times.
  std::ofstream file(path.replace_extension("out"), std::ios::binary);
  file << formats::safetensors_header(results);
  for (const std::size_t index : formats::safetensors_order(results))
    file << results.arrays[index].bytes;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: run_onnx FOLDER\n";
    return 1;
  }
  for (std::filesystem::path path : std::filesystem::directory_iterator(arguments[1])) {
    try {
      if (path.extension() == ".onnx") run(path);
    } catch (const Error& error) {
      std::ofstream(path.replace_extension("error")) << error.what();
    }
  }
}
