#include "graph/delay.hpp"

#include <algorithm>
#include <utility>

namespace tickgraph::detail {

template <class T>
Delay<T>::Delay(Node<T>& node, std::vector<T> initial, std::size_t steps)
    : node_(node), initial_(std::move(initial)), steps_(steps) {
  Shape shape = slot().shape;
  if (slot().open_axes != 0) shape[0] = 1;
  reserve(shape);
  reset(shape);
}

template <class T>
void Delay<T>::reserve(const Shape& shape) {
  const std::size_t bytes = Shape{steps_ + 1, shape.size(), sizeof(T)}.size();
  if (ring_.data() != nullptr && bytes <= ring_.capacity_bytes()) return;
  Buffer larger;
  std::copy_n(ring_.data(), ring_.capacity_bytes(), larger.reserve_bytes(bytes));
  for (T** place : {&slot().data, &spare_, &last_})
    *place = larger.data<T>() + (ring_.data() == nullptr ? 0 : *place - ring_.data<T>());
  ring_ = std::move(larger);
}

template <class T>
void Delay<T>::reset(const Shape& shape) {
  node_.reshape(slot(), shape);
  slot().data = ring_.data<T>();
  spare_ = last_ = slot().data + steps_ * slot().size;
  for (T* row = slot().data; row != last_;) row = std::copy(initial_.begin(), initial_.end(), row);
}

template <class T>
void Delay<T>::refuse(const Shape& next, const Names<T>& names) const {
  throw Error("tick: ", names.place({&node_}), " holds shape ", slot().shape, ", but is fed ", next,
              "; reset(batch) changes the batch size of delays");
}

template class Delay<float>;
template class Delay<double>;

}  // namespace tickgraph::detail
