// Stands in for this folder where protozero is absent, so that programs still link.

#include "tickgraph/formats/onnx.hpp"

namespace tickgraph {
namespace {

[[noreturn]] void refuse_without_protozero(const std::filesystem::path& path) {
  throw Error(path.string(), ": this build has no ONNX; install protozero, and build again");
}

}  // namespace

template <class T>
OnnxGraph<T> import_onnx(const std::filesystem::path& path, const OnnxOptions& /*options*/) {
  refuse_without_protozero(path);
}

template <class T>
OnnxGraph<T> import_onnx(std::span<const std::byte> /*bytes*/, const OnnxOptions& /*options*/) {
  refuse_without_protozero("the model in memory");
}

template <class T>
void export_onnx(const Graph<T>& /*graph*/, const std::vector<Var<T>>& /*inputs*/,
                 const std::vector<Var<T>>& /*outputs*/, const std::filesystem::path& path) {
  refuse_without_protozero(path);
}

template <class T>
void export_onnx(const Graph<T>& /*graph*/, const std::filesystem::path& path) {
  refuse_without_protozero(path);
}

template OnnxGraph<float> import_onnx(std::span<const std::byte>, const OnnxOptions&);
template OnnxGraph<double> import_onnx(std::span<const std::byte>, const OnnxOptions&);
template OnnxGraph<float> import_onnx(const std::filesystem::path&, const OnnxOptions&);
template OnnxGraph<double> import_onnx(const std::filesystem::path&, const OnnxOptions&);
template void export_onnx(const Graph<float>&, const std::vector<Var<float>>&,
                          const std::vector<Var<float>>&, const std::filesystem::path&);
template void export_onnx(const Graph<double>&, const std::vector<Var<double>>&,
                          const std::vector<Var<double>>&, const std::filesystem::path&);
template void export_onnx(const Graph<float>&, const std::filesystem::path&);
template void export_onnx(const Graph<double>&, const std::filesystem::path&);

}  // namespace tickgraph
