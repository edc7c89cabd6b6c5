#include "nn/schedule/placement.hpp"

#include <algorithm>
#include <functional>

#include "core/buffer.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph::detail {

std::size_t Placement::add(std::size_t bytes, std::size_t first, std::size_t last) {
  regions_.push_back({round_up(bytes, cache_line), first, last});
  return regions_.size() - 1;
}

std::size_t Placement::place() {
  in_use_.clear();
  gaps_.clear();
  size_ = 0;
  for (Region& region : regions_) {
    if (region.bytes == 0) continue;
    while (!in_use_.empty() && in_use_.front()->last < region.first) {
      std::ranges::pop_heap(in_use_, std::greater(), &Region::last);
      give_back({in_use_.back()->offset, in_use_.back()->offset + in_use_.back()->bytes});
      in_use_.pop_back();
    }
    region.offset = take(region.bytes);
    in_use_.push_back(&region);
    std::ranges::push_heap(in_use_, std::greater(), &Region::last);
  }
  return size_;
}

std::size_t Placement::take(std::size_t bytes) {
  const auto gap =
      std::ranges::find_if(gaps_, [&](const Gap& own) { return own.end - own.begin >= bytes; });
  if (gap != gaps_.end()) {
    const std::size_t offset = gap->begin;
    gap->begin += bytes;
    if (gap->begin == gap->end) gaps_.erase(gap);
    return offset;
  }
  std::size_t offset = size_;
  if (!gaps_.empty() && gaps_.back().end == size_) {
    offset = gaps_.back().begin;
    gaps_.pop_back();
  }
  if (__builtin_add_overflow(offset, bytes, &size_)) {
    throw Error("the values in use at once have more bytes than memory can hold");
  }
  return offset;
}

void Placement::give_back(Gap gap) {
  auto next = std::ranges::lower_bound(gaps_, gap.end, {}, &Gap::begin);
  if (next != gaps_.end() && next->begin == gap.end) {
    gap.end = next->end;
    next = gaps_.erase(next);
  }
  if (next != gaps_.begin() && std::prev(next)->end == gap.begin) {
    std::prev(next)->end = gap.end;
  } else {
    gaps_.insert(next, gap);
  }
}

}  // namespace tickgraph::detail
