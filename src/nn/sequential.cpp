#include "tickgraph/nn/sequential.hpp"

#include "core/invoke.hpp"
#include "graph/access.hpp"

namespace tickgraph::nn {

template <class T>
Sequential<T>& Sequential<T>::add(const AnyModule<T>& module) {
  if (!module) throw Error("Sequential: a layer must not be an empty AnyModule");
  const auto apply = [module](const Var<T>& x, const std::string& name) {
    const AnyModule<T> named = module.named(name);
    const std::vector<Var<T>> outputs = x.graph().apply(named, {x});
    if (outputs.size() != 1) {
      throw Error(detail::place_of(named), ": a layer of a Sequential must have one output, got ",
                  outputs.size());
    }
    return outputs.front();
  };
  layers_.push_back({module.name(), module.weights(), apply});
  return *this;
}

template <class T>
Sequential<T> Sequential<T>::named(const std::string& name) const {
  Sequential copy = *this;
  copy.name_ = name;
  return copy;
}

template <class T>
std::vector<NamedWeight<T>> Sequential<T>::weights() const {
  std::vector<NamedWeight<T>> list;
  for (std::size_t i = 0; i < size(); ++i) {
    for (const auto& [name, weight] : layers_[i].weights)
      list.push_back({key_of(i) + '.' + name, weight});
  }
  return list;
}

template <class T>
Var<T> Sequential<T>::operator()(const Var<T>& x) const {
  typename detail::Engine<T>::Transaction transaction(detail::engine_of(x));
  Var<T> y = x;
  for (std::size_t i = 0; i < size(); ++i) {
    y = layers_[i].apply(y, name_.empty() ? layers_[i].name : name_ + '.' + key_of(i));
  }
  transaction.commit();
  return y;
}

template <class T>
std::string Sequential<T>::key_of(std::size_t index) const {
  return layers_[index].name.empty() ? std::to_string(index) : layers_[index].name;
}

template class Sequential<float>;
template class Sequential<double>;

}  // namespace tickgraph::nn
