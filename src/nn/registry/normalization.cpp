#include "nn/registry/families.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_normalization(Registry<T>& /*registry*/) {}

template void add_normalization(Registry<float>&);
template void add_normalization(Registry<double>&);

}  // namespace tickgraph::nn::families
