// ResNet-18 from modules, with weights that were trained in PyTorch.
//
//     hf download timm/resnet18.a1_in1k model.safetensors --local-dir .
//     resnet18 model.safetensors images.npy [logits.npy]
//
// The images are [batch, height, width, 3], in RGB from 0 to 1; it was trained on 224 by 224.
// scripts/check_resnet18.py compares the logits with PyTorch's.

#include <algorithm>
#include <iostream>
#include <string>
#include <tickgraph/tickgraph.hpp>

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

// The names are PyTorch's, and so is the padding: at a stride of 2, "same" would be lopsided.
tg::Var<> conv(const tg::Var<>& x, const std::string& name, int filters, int kernel, int stride) {
  return nn::Conv2d(filters, kernel,
                    {.name = name, .stride = stride, .padding = kernel / 2, .bias = false})(x);
}

tg::Var<> norm(const tg::Var<>& x, const std::string& name, const nn::Activation& activation = {}) {
  return nn::BatchNorm({.name = name, .activation = activation, .epsilon = 1e-5})(x);
}

tg::Var<> block(tg::Var<> x, const std::string& name, int filters, int stride) {
  auto y = norm(conv(x, name + ".conv1", filters, 3, stride), name + ".bn1", "relu");
  y = norm(conv(y, name + ".conv2", filters, 3, 1), name + ".bn2");
  if (stride != 1) {
    x = norm(conv(x, name + ".downsample.0", filters, 1, stride), name + ".downsample.1");
  }
  return nn::relu(x + y);
}

tg::Var<> resnet18(tg::Var<> x) {
  x = norm(conv(x, "conv1", 64, 7, 2), "bn1", "relu");
  x = nn::MaxPool2d(3, {.stride = 2, .padding = 1})(x);
  for (int stage = 0; stage < 4; ++stage) {
    const std::string name = "layer" + std::to_string(stage + 1);
    x = block(x, name + ".0", 64 << stage, stage == 0 ? 1 : 2);
    x = block(x, name + ".1", 64 << stage, 1);
  }
  return nn::Linear(1000, {.name = "fc"})(nn::GlobalAveragePool2d()(x));
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3 && count != 4) throw tg::Error("usage: resnet18 WEIGHTS IMAGES [LOGITS]");
  const tg::Graph g;
  const auto images = g.input("images", {tg::any, tg::any, tg::any, 3});
  const auto mean = g.constant({0.485, 0.456, 0.406});
  const auto deviation = g.constant({0.229, 0.224, 0.225});
  const auto logits = resnet18((images - mean) / deviation);
  const auto probabilities = nn::Softmax()(logits);
  tg::load_weights(g, arguments[1], {.layout = tg::WeightLayout::pytorch});

  images.set(tg::read_array(arguments[2]));
  const auto all = probabilities.view();
  for (const float* row = all.begin(); row != all.end(); row += 1000) {
    const float* best = std::max_element(row, row + 1000);
    std::cout << "ImageNet class " << best - row << ", with probability " << *best << '\n';
  }
  if (count == 4) tg::write_array(arguments[3], logits.value());
} catch (const tg::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
