#include "nn/registry/families.hpp"
#include "tickgraph/modules/cells.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_recurrent(Registry<T>& registry) {
  const SampleInput state = reals({32, 64});
  registry.template add<RNNCell<T>>({{reals({32, 64}), state}, {{"units", 64}}});
  registry.template add<LSTMCell<T>>({{reals({32, 256}), state, state}, {{"units", 64}}});
  registry.template add<GRUCell<T>>({{reals({32, 192}), state}, {{"units", 64}}});
}

template void add_recurrent(Registry<float>&);
template void add_recurrent(Registry<double>&);

}  // namespace tickgraph::nn::families
