#include "graph/journal.hpp"

namespace tickgraph::detail {

template <class T>
void Journal<T>::grow(std::size_t more) {
  bytes_.resize(2 * (used_ + more));
}

template <class T>
void Journal<T>::record_all(Node<T>& node) {
  for (const Slot<T>& slot : node.outputs()) record(node, slot.data, slot.size);
  if (std::byte* saved = node.call.saved) {
    const std::byte* end = node.storage.data() + node.storage.capacity_bytes();
    record(node, saved, static_cast<std::size_t>(end - saved));
  }
  memo(node).complete = true;
}

template <class T>
void Journal<T>::restore_bytes() {
  while (used_ > 0) {
    Entry entry{};
    std::memcpy(&entry, &bytes_[used_ - sizeof(Entry)], sizeof(Entry));
    used_ -= entry.bytes + sizeof(Entry);
    if (!memos_[entry.id].lost) std::memcpy(entry.place, &bytes_[used_], entry.bytes);
  }
}

template <class T>
void Journal<T>::close() {
  for (const Node<T>* node : touched_) memos_[node->id] = {};
  touched_.clear();
  used_ = 0;
  open_ = false;
}

template class Journal<float>;
template class Journal<double>;

}  // namespace tickgraph::detail
