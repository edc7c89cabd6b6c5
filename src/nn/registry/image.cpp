#include "nn/registry/families.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_image(Registry<T>& /*registry*/) {}

template void add_image(Registry<float>&);
template void add_image(Registry<double>&);

}  // namespace tickgraph::nn::families
