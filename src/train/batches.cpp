#include "train/batches.hpp"

#include <algorithm>
#include <numeric>

#include "graph/access.hpp"
#include "optim/checks.hpp"

namespace tickgraph::detail {

Batches::Batches(std::size_t rows, std::size_t batch_size, train::Order order)
    : rows_(rows), batch_size_(std::min(batch_size, rows)), order_(order) {
  std::iota(rows_.begin(), rows_.end(), std::size_t{0});
  if (order != train::Order::streams) return;
  const std::vector<std::size_t> recording = rows_;
  for (std::size_t stream = 0; stream < batch_size_; ++stream) {
    const std::span<const std::size_t> part = part_of(recording, stream, batch_size_);
    for (std::size_t time = 0; time < part.size(); ++time) {
      rows_[time * batch_size_ + stream] = part[time];
    }
  }
}

std::span<const std::size_t> Batches::operator[](std::size_t index) const {
  const std::size_t first = index * batch_size_;
  return std::span(rows_).subspan(first, std::min(batch_size_, rows_.size() - first));
}

// std::shuffle would give each standard library an order of its own.
void Batches::shuffle(Seed seed) {
  if (order_ != train::Order::shuffled) return;
  std::iota(rows_.begin(), rows_.end(), std::size_t{0});
  Random random(seed);
  for (std::size_t left = rows_.size(); left > 1; --left) {
    std::swap(rows_[left - 1], rows_[random.below(left)]);
  }
}

template <class T>
void Batches::prepare_delays(const Graph<T>& graph, std::size_t index) const {
  if (order_ != train::Order::streams) return;
  if (index == 0) graph.reset(batch_size_);
  const std::size_t streams = (*this)[index].size();
  if (streams == batch_size_) return;

  // Only the first streams reach the last batch, and they keep their state.
  State<T> state = graph.state();
  auto next = state.delays.begin();
  for (const auto& delay : engine_of(graph).clock.delays()) {
    auto& [shape, values] = *next++;
    if (delay->slot().open_axes == 0) continue;
    const std::size_t before = shape.size();
    shape[0] = std::min(shape[0], streams);
    std::vector<T> kept(delay->steps() * shape.size());
    for (std::size_t step = 0; step < delay->steps(); ++step) {
      std::copy_n(values.data() + step * before, shape.size(), kept.data() + step * shape.size());
    }
    values = std::move(kept);
  }
  graph.restore(state);
}

template void Batches::prepare_delays(const Graph<float>&, std::size_t) const;
template void Batches::prepare_delays(const Graph<double>&, std::size_t) const;

std::span<const std::size_t> part_of(std::span<const std::size_t> rows, std::size_t part,
                                     std::size_t parts) {
  const std::size_t least = rows.size() / parts;
  const std::size_t longer = rows.size() % parts;
  return rows.subspan(part * least + std::min(part, longer), least + (part < longer ? 1 : 0));
}

void check_batching(std::string_view place, Size batch_size, train::Order order,
                    const Communicator* communicator) {
  if (batch_size != any) Checks{place}.count("batch_size", batch_size);
  if (order == train::Order::streams && communicator != nullptr && communicator->size() > 1) {
    throw Error(place, ": streams need a single rank, got ", communicator->size(),
                "; cut the recording into windows for nn::Scan");
  }
}

}  // namespace tickgraph::detail
