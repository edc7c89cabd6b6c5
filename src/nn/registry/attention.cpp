#include "nn/registry/families.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_attention(Registry<T>& /*registry*/) {}

template void add_attention(Registry<float>&);
template void add_attention(Registry<double>&);

}  // namespace tickgraph::nn::families
