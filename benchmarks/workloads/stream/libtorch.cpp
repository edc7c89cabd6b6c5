#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/lstm_cell.h>
#include <ATen/ops/zeros.h>
#include <c10/core/InferenceMode.h>
#include <torch/version.h>

#include <string>
#include <tuple>
#include <vector>

#include "stream.hpp"

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  at::set_num_threads(static_cast<int>(side.setting("threads")));
  side.describe("LibTorch", TORCH_VERSION);
  const c10::InferenceMode inference;
  const auto transposed = [&](const std::string& name) {
    auto [shape, values] = side.array(name);
    const std::vector<long> sizes(shape.begin(), shape.end());
    return at::from_blob(values.data(), sizes).t().clone(at::MemoryFormat::Contiguous);
  };
  const auto weight = transposed("lstm32.weight");
  const auto bias = transposed("lstm32.bias");
  const auto recurrent = transposed("lstm32.recurrent_weight");
  const auto head = transposed("lstm32_head.weight");
  const auto head_bias = transposed("lstm32_head.bias");

  const auto x = at::zeros({1, 1});
  auto h = at::zeros({1, 32});
  auto c = at::zeros({1, 32});
  const auto tick = [&](float sample) {
    *x.data_ptr<float>() = sample;
    std::tie(h, c) = at::lstm_cell(x, {h, c}, weight, recurrent, bias);
    return *at::linear(h, head, head_bias).data_ptr<float>();
  };
  stream::serve(side, tick, 0);
}
