#include "graph/rows/sum_tree.hpp"

#include <algorithm>
#include <bit>

#include "kernels/reduce.hpp"

namespace tickgraph::detail {
namespace {

template <class Value>
void sum_columns(const Value* values, std::size_t size, std::size_t width, double* sums) {
  if (width == 1) {
    *sums = kernels::sum(values, size);
    return;
  }
  std::fill_n(sums, width, 0.0);
  for (std::size_t start = 0; start < size; start += width) {
    for (std::size_t i = 0; i < width; ++i) sums[i] += values[start + i];
  }
}

}  // namespace

template <class T>
void SumTree<T>::add_up(const Slot<T>& input, std::size_t level, std::size_t block) {
  if (level == 0) {
    const std::size_t size = row_size_ << leaf_shift_;
    return sum_columns(input.data + block * size, std::min(size, input.size - block * size), width_,
                       sums_at(0, block));
  }
  const std::size_t count = std::min(fan, levels_[level - 1].count - block * fan);
  sum_columns(sums_at(level - 1, block * fan), count * width_, width_, sums_at(level, block));
}

template <class T>
void SumTree<T>::build(const Node<T>& node) {
  const Slot<T>& input = *node.call.inputs[0];
  const std::size_t rows = input.shape[0];
  width_ = node.outputs()[0].size;
  row_size_ = input.size / rows;
  leaf_shift_ = std::bit_width(std::max<std::size_t>(fan * width_ / row_size_, 1)) - 1;
  levels_.assign(1, {0, ((rows - 1) >> leaf_shift_) + 1});
  for (Level last = levels_[0]; last.count > 1; last = levels_.back())
    levels_.push_back({last.start + last.count, kernels::divide_up(last.count, fan)});
  sums_.resize((levels_.back().start + 1) * width_);
  blocks_.reserve(rows);
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    for (std::size_t block = 0; block < levels_[level].count; ++block) add_up(input, level, block);
  }
}

template <class T>
void SumTree<T>::update(Node<T>& node, std::span<const Row> rows, bool is_mean,
                        Journal<T>& journal) {
  const Slot<T>& input = *node.call.inputs[0];
  blocks_.clear();
  for (const Row row : rows) blocks_.push_back(row >> leaf_shift_);
  std::ranges::sort(blocks_);
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    blocks_.erase(std::unique(blocks_.begin(), blocks_.end()), blocks_.end());
    for (Row& block : blocks_) {
      journal.record(node, sums_at(level, block), width_);
      add_up(input, level, block);
      block /= fan;
    }
  }
  T* output = node.outputs()[0].data;
  journal.record(node, output, width_);
  const double* total = sums_at(levels_.size() - 1, 0);
  const double terms = is_mean ? static_cast<double>(input.size) / static_cast<double>(width_) : 1;
  for (std::size_t i = 0; i < width_; ++i) output[i] = static_cast<T>(total[i] / terms);
}

template class SumTree<float>;
template class SumTree<double>;

}  // namespace tickgraph::detail
