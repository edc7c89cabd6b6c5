#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "blocks.hpp"

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  side.describe("ONNX Runtime from C++", Ort::GetVersionString());
  const Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(static_cast<int>(side.setting("threads")));
  Ort::Session session(environment, side.file("model.onnx").c_str(), options);

  // Each output has the shape of the input at its place. All but the first are state.
  const std::array names{session.GetInputNames(), session.GetOutputNames()};
  std::array<std::vector<const char*>, 2> labels;
  std::array<std::vector<Ort::Value>, 2> values;
  for (std::size_t end = 0; end < 2; ++end) {
    for (std::size_t i = 0; i < names[end].size(); ++i) {
      const auto shape = session.GetInputTypeInfo(i).GetTensorTypeAndShapeInfo().GetShape();
      labels[end].push_back(names[end][i].c_str());
      values[end].push_back(
          Ort::Value::CreateTensor<float>(Ort::AllocatorWithDefaultOptions(), shape.data(), 3));
      std::fill_n(values[end].back().GetTensorMutableData<float>(), shape[1] * shape[2], 0.0F);
    }
  }
  const Ort::RunOptions run_options;
  const std::size_t count = names[0].size();
  wavenet::serve(side, [&](std::span<const float> block) {
    std::ranges::copy(block, values[0][0].GetTensorMutableData<float>());
    session.Run(run_options, labels[0].data(), values[0].data(), count, labels[1].data(),
                values[1].data(), count);
    std::swap_ranges(values[0].begin() + 1, values[0].end(), values[1].begin() + 1);
    return std::span(values[1][0].GetTensorData<float>(), block.size());
  });
}
