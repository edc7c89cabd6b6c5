#include "nn/registry/families.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/gaussian_noise.hpp"
#include "tickgraph/modules/layer_norm.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_normalization(Registry<T>& registry) {
  registry.template add<BatchNorm<T>>({{reals({32, 28, 28, 32})}, {{"activation", "relu"}}});
  registry.template add<LayerNorm<T>>({{reals({16, 64, 256})}});
  registry.template add<Dropout<T>>({{reals({128, 1024})}});
  registry.template add<GaussianNoise<T>>({{reals({128, 1024})}});
}

template void add_normalization(Registry<float>&);
template void add_normalization(Registry<double>&);

}  // namespace tickgraph::nn::families
