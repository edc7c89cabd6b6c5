#include "nn/registry/families.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_elementwise(Registry<T>& /*registry*/) {}

template void add_elementwise(Registry<float>&);
template void add_elementwise(Registry<double>&);

}  // namespace tickgraph::nn::families
