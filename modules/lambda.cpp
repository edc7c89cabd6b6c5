#include "tickgraph/modules/lambda.hpp"

#include <utility>

namespace tickgraph::nn {

template <class T>
Lambda<T>::Lambda(detail::Callback<Forward<T>> forward, detail::Callback<Backward<T>> backward,
                  detail::Callback<Setup<T>> setup)
    : forward_(std::move(forward)), backward_(std::move(backward)), setup_(std::move(setup)) {
  if (!forward_) throw Error("Lambda: the forward function must not be empty");
}

template <class T>
void Lambda<T>::setup(Setup<T>& s) const {
  if (setup_) return setup_(s);
  s.output(s.input(0));
}

template <class T>
void Lambda<T>::forward(Forward<T>& c) const {
  forward_(c);
}

template <class T>
void Lambda<T>::backward(Backward<T>& c) const {
  if (!backward_) throw Error("a gradient needs a backward function, and it was given none");
  backward_(c);
}

template class Lambda<float>;
template class Lambda<double>;

}  // namespace tickgraph::nn
