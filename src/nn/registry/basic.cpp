#include "nn/registry/families.hpp"
#include "tickgraph/modules/linear.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_basic(Registry<T>& registry) {
  registry.template add<Linear<T>>({{reals({128, 256})}, {{"units", 256}, {"activation", "relu"}}});
}

template void add_basic(Registry<float>&);
template void add_basic(Registry<double>&);

}  // namespace tickgraph::nn::families
