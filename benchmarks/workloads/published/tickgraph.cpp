#include <chrono>
#include <fstream>

#include "harness/tickgraph_side.hpp"
#include "tickgraph/formats/onnx.hpp"
#include "tickgraph/transform/compile.hpp"

namespace {

double memory(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field + ':';) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

}  // namespace

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const std::string model = std::to_string(side.setting("model")) + '.';
  std::vector<harness::Array<float>> arrays;
  while (exists(side.file(model + std::to_string(arrays.size())))) {
    arrays.push_back(side.array(model + std::to_string(arrays.size())));
  }
  tg::OnnxOptions options;
  if (side.setting("model") == 0) {  // Silero's last input chooses one of two networks.
    options.fixed = {{"sr", arrays.back().values[0]}};
    arrays.pop_back();
  }
  std::vector<tg::ArrayRef<float>> inputs;
  for (const auto& array : arrays) inputs.emplace_back(array.values, tg::Shape(array.shape));

  const double before = memory("VmRSS");
  const auto start = std::chrono::steady_clock::now();
  const auto g = tg::import_onnx(side.file(model + "onnx"), options);
  const auto f = tg::compile(g, g.inputs, g.outputs);
  const auto results = f.call(inputs);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  side.figure("loading time", time.count());
  side.figure("loading memory", memory("VmHWM") - before);

  for (std::size_t i = 0; i < results.size(); ++i) {
    side.result(model + std::to_string(i), results.view(i));
  }
  side.serve([&](std::size_t /*index*/) { f.call(inputs); });
}
