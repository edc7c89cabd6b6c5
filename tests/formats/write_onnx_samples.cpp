// For scripts/check_onnx_export.py. Exports each sample, and each model of the fixtures after its
// import, as NAME.onnx in a folder. NAME.safetensors has its inputs and our outputs by position.

#define DOCTEST_CONFIG_IMPLEMENT  // The table of modules links against it.
#include <doctest/doctest.h>

#include <iostream>

#include "formats/archive.hpp"
#include "formats/onnx_samples.hpp"
#include "tickgraph/formats/onnx.hpp"

namespace {

using namespace tickgraph;
using testing::ExportSample;

ExportSample imported(std::filesystem::path path) {
  const OnnxGraph graph = import_onnx(path);
  for (const auto& array : formats::read_archive(path.replace_extension("safetensors")).arrays) {
    for (const Var<>& input : graph.inputs) {
      if (array.name == detail::join("3/", input.name()))
        input.set({array.values<float>(), array.shape});
    }
  }
  return {path.stem().string(), graph, graph.inputs, graph.outputs};
}

void write(const ExportSample& sample, const std::filesystem::path& folder) {
  export_onnx(sample.graph, sample.inputs, sample.outputs, folder / (sample.name + ".onnx"));
  formats::Archive archive;
  const auto add = [&](const char* prefix, const testing::Arrays& arrays) {
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      archive.arrays.push_back(formats::NamedArray::of<double>(detail::join(prefix, i),
                                                               arrays[i].shape, arrays[i].values));
    }
  };
  add("input", sample.given());
  add("output", sample.results());
  formats::write_safetensors(folder / (sample.name + ".safetensors"), archive);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw Error("usage: write_onnx_samples FIXTURES FOLDER");
  for (const ExportSample& sample : testing::export_samples()) write(sample, arguments[2]);
  for (const auto& entry : std::filesystem::directory_iterator(arguments[1])) {
    if (entry.path().extension() == ".onnx") write(imported(entry.path()), arguments[2]);
  }
} catch (const tickgraph::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
