#include "tickgraph/modules/attention.hpp"

#include "nn/registry/families.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/modules/matmul.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_attention(Registry<T>& registry) {
  registry.template add<Embedding<T>>(
      {{labels({32, 64}, 1000)}, {{"tokens", 1000}, {"features", 128}}});
  registry.template add<MatMul<T>>({{reals({32, 64, 64}), reals({32, 64, 64})}});
  registry.template add<MultiHeadAttention<T>>({{reals({8, 64, 128})}, {{"heads", 4}}});
}

template void add_attention(Registry<float>&);
template void add_attention(Registry<double>&);

}  // namespace tickgraph::nn::families
