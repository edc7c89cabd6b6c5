#include "nn/registry/families.hpp"
#include "tickgraph/modules/cross_entropy.hpp"
#include "tickgraph/modules/losses.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_loss(Registry<T>& registry) {
  const SampleInput x = reals({128, 256});
  registry.template add<MSE<T>>({{x, x}});
  registry.template add<L1<T>>({{x, x}});
  registry.template add<Huber<T>>({{x, x}});
  registry.template add<BinaryCrossEntropy<T>>({{x, labels(x.shape, 2)}});
  registry.template add<CrossEntropy<T>>({{x, labels({128}, 256)}});
}

template void add_loss(Registry<float>&);
template void add_loss(Registry<double>&);

}  // namespace tickgraph::nn::families
