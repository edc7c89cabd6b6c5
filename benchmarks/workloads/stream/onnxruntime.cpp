#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "stream.hpp"

namespace {

Ort::Value zeros(std::int64_t size) {
  const std::array<std::int64_t, 3> shape{1, 1, size};
  auto tensor =
      Ort::Value::CreateTensor<float>(Ort::AllocatorWithDefaultOptions(), shape.data(), 3);
  std::fill_n(tensor.GetTensorMutableData<float>(), size, 0.0F);
  return tensor;
}

}  // namespace

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  side.describe("ONNX Runtime from C++", Ort::GetVersionString());
  const Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(static_cast<int>(side.setting("threads")));
  const std::vector<float> numbers = side.array("model").values;
  const std::vector<unsigned char> model(numbers.begin(), numbers.end());
  Ort::Session session(environment, model.data(), model.size(), options);

  const Ort::RunOptions run_options;
  const std::array input_names{"x", "h", "c"};
  const std::array output_names{"y", "next_h", "next_c"};
  std::array inputs{zeros(1), zeros(32), zeros(32)};
  std::array outputs{zeros(1), zeros(32), zeros(32)};
  const auto tick = [&](float sample) {
    *inputs[0].GetTensorMutableData<float>() = sample;
    session.Run(run_options, input_names.data(), inputs.data(), 3, output_names.data(),
                outputs.data(), 3);
    std::swap(inputs[1], outputs[1]);
    std::swap(inputs[2], outputs[2]);
    return *outputs[0].GetTensorData<float>();
  };
  stream::serve(side, tick, 0);
}
