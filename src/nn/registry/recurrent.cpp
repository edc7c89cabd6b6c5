#include "nn/registry/families.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_recurrent(Registry<T>& /*registry*/) {}

template void add_recurrent(Registry<float>&);
template void add_recurrent(Registry<double>&);

}  // namespace tickgraph::nn::families
