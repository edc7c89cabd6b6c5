#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <torch/types.h>
#include <torch/version.h>

#include <span>
#include <string>
#include <vector>

#include "harness/side.hpp"

namespace {

torch::Tensor load(const harness::Side& side, const std::string& name) {
  auto [shape, values] = side.array(name);
  return torch::from_blob(values.data(), std::vector<long>(shape.begin(), shape.end())).clone();
}

/// torch::optim::Adam has no fused form, so this calls the operator behind Python's `fused=True`.
class FusedAdam {
 public:
  explicit FusedAdam(const std::vector<torch::Tensor>& parameters) : parameters_(parameters) {
    for (const auto& parameter : parameters) {
      means_.push_back(torch::zeros_like(parameter));
      squares_.push_back(torch::zeros_like(parameter));
      steps_.push_back(step_);
    }
  }

  void step() {
    const at::NoGradGuard no_grad;
    std::vector<torch::Tensor> gradients;
    for (auto& parameter : parameters_) gradients.push_back(std::move(parameter.mutable_grad()));
    ++*step_.data_ptr<float>();
    at::_fused_adam_(parameters_, gradients, means_, squares_, {}, steps_, 1e-3, 0.9, 0.999, 0,
                     1e-8, false, false);
  }

 private:
  torch::Tensor step_ = torch::zeros({});
  std::vector<torch::Tensor> parameters_, means_, squares_, steps_;
};

}  // namespace

int main(int argc, char** argv) {
  const harness::Side side(argc, argv);
  at::set_num_threads(static_cast<int>(side.setting("threads")));
  at::Context::setFlushDenormal(true);
  side.describe("LibTorch", TORCH_VERSION);

  std::vector<torch::Tensor> p;
  for (const std::string layer : {"layer0", "layer1", "layer2"}) {
    p.push_back(load(side, layer + ".weight").requires_grad_());
    p.push_back(load(side, layer + ".bias").requires_grad_());
  }
  FusedAdam adam(p);
  const auto inputs = load(side, "x").unbind();
  const auto targets = load(side, "y").unbind();
  const auto backward = [&](std::size_t index) {
    auto h = torch::addmm(p[1], inputs[index % inputs.size()], p[0]).tanh_();
    h = torch::addmm(p[3], h, p[2]).tanh_();
    auto loss = torch::mse_loss(torch::addmm(p[5], h, p[4]), targets[index % targets.size()]);
    loss.backward();
    return loss;
  };

  std::vector<float> losses;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    losses.push_back(backward(index).item<float>());
    if (index == 0) {
      side.result("first gradient", std::span(p[0].grad().data_ptr<float>(), p[0].numel()));
    }
    adam.step();
  }
  side.result("losses", losses);

  side.serve([&](std::size_t index) {
    backward(index);
    adam.step();
  });
}
