#include "nn/registry/families.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_loss(Registry<T>& /*registry*/) {}

template void add_loss(Registry<float>&);
template void add_loss(Registry<double>&);

}  // namespace tickgraph::nn::families
