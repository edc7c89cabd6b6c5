#include "tickgraph/modules/embedding.hpp"

#include <algorithm>

#include "common.hpp"
#include "kernels/broadcast.hpp"

namespace tickgraph::nn {

template <class T>
Embedding<T>::Embedding(Size tokens, Size features, const EmbeddingOptions& options)
    : Module<Embedding, T>(options.name),
      tokens_(tokens),
      features_(features),
      weight_initializer_(options.weight_initializer) {}

template <class T>
void Embedding<T>::setup(Setup<T>& s) const {
  detail::require_positive("tokens", tokens_);
  detail::require_positive("features", features_);
  constexpr std::size_t exact_ids = detail::exact_indices<T>;
  if (tokens_ > exact_ids) {
    throw Error("tokens must be at most ", exact_ids, " for ids to be exact, got ", tokens_);
  }
  s.parameter(weight_, {tokens_, features_}, weight_initializer_);
  Shape shape = s.input(0);
  shape.push_back(features_);
  s.output(shape);
}

template <class T>
void Embedding<T>::forward(Forward<T>& c) const {
  const auto ids = c.input(0);
  detail::require_indices("a token id", ids, tokens_);
  const T* table = c.value(weight_).data();
  T* y = c.output(0).data();
  for (const T id : ids) {
    y = std::copy_n(table + static_cast<std::size_t>(id) * features_, std::size_t{features_}, y);
  }
}

template <class T>
void Embedding<T>::backward(Backward<T>& c) const {
  const auto dw = c.grad(weight_);
  if (!dw) return;
  const T* dy = c.output_grad(0).data();
  for (const T id : c.input(0)) {
    T* row = dw.data() + static_cast<std::size_t>(id) * features_;
    kernels::combine(kernels::Operator::add, row, dy, row, features_);
    dy += features_;
  }
}

template class Embedding<float>;
template class Embedding<double>;

}  // namespace tickgraph::nn
