#include "graph/delay.hpp"

#include <algorithm>
#include <utility>

namespace tickgraph::detail {

template <class T>
Delay<T>::Delay(Node<T>& node, std::vector<T> initial, std::size_t steps, bool window)
    : node_(node), initial_(std::move(initial)), steps_(steps), window_(window) {
  Shape first = shape();
  if (slot().open_axes != 0) first[0] = 1;
  reserve(first);
  reset(first);
}

template <class T>
Shape Delay<T>::feed_for(const Shape& value) const {
  if (!window_) return value;
  Shape block = with_axis(value, 0, any);
  std::swap(block[0], block[1]);
  return block;
}

template <class T>
void Delay<T>::reserve(const Shape& shape) {
  const std::size_t bytes =
      Shape{window_ ? 2 : 1, window_ ? steps_ : steps_ + 1, shape.size(), sizeof(T)}.size();
  if (ring_.data() != nullptr && bytes <= ring_.capacity_bytes()) return;
  Buffer larger;
  std::copy_n(ring_.data(), ring_.capacity_bytes(), larger.reserve_bytes(bytes));
  for (T** place : {&slot().data, &spare_, &last_})
    *place = larger.data<T>() + (ring_.data() == nullptr ? 0 : *place - ring_.data<T>());
  ring_ = std::move(larger);
}

template <class T>
void Delay<T>::reset(const Shape& shape) {
  node_.reshape(slot(), window_ ? with_axis(shape, 0, steps_) : shape);
  size_ = shape.size();
  oldest_ = 0;
  slot().data = ring_.data<T>();
  spare_ = last_ = slot().data + steps_ * size_;
  if (last_ == slot().data) return;
  // Each copy doubles what is filled.
  for (T* end = std::ranges::copy(initial_, slot().data).out; end != last_;)
    end = std::copy_n(slot().data, std::min(end - slot().data, last_ - end), end);
}

// Only the window's own values must be right, so one that is wholly replaced starts afresh.
// Otherwise each step goes to both copies of the place that the oldest value leaves.
template <class T>
template <class Body>
void Delay<T>::for_each_place(std::size_t count, Body body) const {
  if (count >= steps_) return body(0, count - steps_, steps_);
  const std::size_t before_end = std::min(count, steps_ - oldest_);
  for (const std::size_t copy : {std::size_t{0}, steps_}) {
    body(copy + oldest_, 0, before_end);
    if (before_end < count) body(copy, before_end, count - before_end);
  }
}

template <class T>
void Delay<T>::append(const Slot<T>& block) {
  const std::size_t batch = *block.shape.begin();
  const std::size_t count = block.shape.begin()[1];
  for_each_place(count, [&](std::size_t place, std::size_t first, std::size_t run) {
    T* to = ring_.data<T>() + place * size_;
    if (batch == 1) {
      std::copy_n(block.data + first * size_, run * size_, to);
      return;
    }
    for (std::size_t step = first; step < first + run; ++step) {
      for (std::size_t row = 0; row < batch; ++row)
        to = std::copy_n(block.data + (row * count + step) * (size_ / batch), size_ / batch, to);
    }
  });
  oldest_ = count >= steps_ ? 0 : oldest_ + count;
  if (oldest_ >= steps_) oldest_ -= steps_;
  slot().data = ring_.data<T>() + oldest_ * size_;
}

template <class T>
void Delay<T>::record(Journal<T>& journal, const Slot<T>* next) {
  journal.record(node_, &slot().data);
  journal.record(node_, &spare_);
  journal.record(node_, &oldest_);
  if (next == nullptr) return journal.record(node_, ring_.data<T>(), places() * size_);
  if (!window_) return journal.record(node_, spare_, size_);
  for_each_place(next->shape[1], [&](std::size_t place, std::size_t /*first*/, std::size_t run) {
    journal.record(node_, ring_.data<T>() + place * size_, run * size_);
  });
}

template <class T>
void Delay<T>::refuse(const Shape& next, const Names<T>& names) const {
  throw Error("tick: ", names.place({&node_}), " holds shape ", shape(), ", but is fed ", next,
              "; reset(batch) changes the batch size of delays");
}

template class Delay<float>;
template class Delay<double>;

}  // namespace tickgraph::detail
