#include "optim/chunk_check.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "graph/access.hpp"
#include "kernels/reduce.hpp"

namespace tickgraph::detail {
namespace {

// Few, so that the check costs little, and a penalty stands out against them.
constexpr std::size_t largest_group = 4;

template <class... Parts>
[[noreturn]] void refuse_chunks(const Parts&... reason) {
  throw Error("Objective: the result would depend on chunk, since ", reason...,
              "; with {.chunk = tg::any} all samples are in the graph at once");
}

}  // namespace

template <class T>
ChunkCheck<T>::ChunkCheck(const LossDefinition<T>& definition, std::vector<Node<T>*> nodes,
                          const std::vector<Variable>& variables)
    : engine_(engine_of(definition.graph)),
      output_(definition.output),
      squares_(definition.squares),
      summed_(definition.options.summed),
      nodes_(std::move(nodes)) {
  for (const auto& node : engine_.nodes) {
    if (!node || node->kind != NodeKind::input) continue;
    if ((node->outputs()[0].open_axes & 1) != 0) inputs_.push_back({node.get()});
  }
  // An input in the point holds no samples, even if it has as many rows as a chunk.
  for (const Variable& variable : variables) {
    if (!variable.is_input) continue;
    const Node<T>* own = engine_.names.find(variable.name).node;
    std::erase_if(inputs_, [&](const auto& input) { return input.node == own; });
  }
}

template <class T>
void ChunkCheck<T>::operator()(std::size_t count, std::uint64_t sets) {
  if (std::has_single_bit(calls_ + 1)) check(count, sets);
  ++calls_;
}

template <class T>
void ChunkCheck<T>::check(std::size_t count, std::uint64_t sets) {
  const std::size_t group = std::clamp<std::size_t>(count / 2, 1, largest_group);
  // A loader that sets anything but rows of samples cannot be imitated.
  if (copy_rows(count, group) != sets || sets == 0) return;
  Outcome first;
  Outcome second;
  Outcome both;
  try {
    first = run(0, group);
    second = run(group, group);
    both = run(0, 2 * group);
  } catch (const Error&) {
    return;  // The graph takes no other number of samples, so its chunk is no choice.
  }

  if (both.count != first.count + second.count) {
    const bool shared = both.count < first.count + second.count;
    refuse_chunks(group, " and ", 2 * group, " samples give ", first.count, " and ", both.count,
                  " residuals; ",
                  shared ? "those that come from no sample, such as a ridge term, would count once "
                           "for each chunk, so add them to a loss that is a mean"
                         : "some belong to pairs of samples, as in [any, 1] minus [any], so give "
                           "both sides one shape");
  }
  const bool adds = squares_ || summed_;
  const double expected = (first.value + second.value) / (adds ? 1 : 2);
  const double limit =
      rounding(std::abs(first.value) + std::abs(second.value) + std::abs(both.value));
  // What is not finite passes.
  if (!(std::abs(both.value - expected) > limit) || is_exempt()) return;
  const char* rule =
      squares_  ? "a residual must depend on just one sample"
      : summed_ ? "with {.summed = true} it must be a sum over the samples, with no penalty added"
                : "it must be a mean over the samples, perhaps with a penalty, or else a sum with "
                  "{.summed = true}";
  refuse_chunks("the loss of two groups of samples is ", first.value, " and ", second.value,
                " apart, but ", both.value, " together; ", rule,
                ", and [any, 1] minus [any] pairs every sample with every other");
}

// With one sample in the chunk, both groups are that one. It returns how many inputs hold samples.
template <class T>
std::size_t ChunkCheck<T>::copy_rows(std::size_t count, std::size_t group) {
  std::size_t found = 0;
  for (auto& [node, shape, rows] : inputs_) {
    const Slot<T>& slot = node->outputs()[0];
    rows.clear();
    shape = slot.shape;
    if (!node->valid || shape[0] != count) continue;
    ++found;
    const std::size_t width = slot.size / count;
    for (std::size_t row = 0; row < 2 * group; ++row) {
      const T* values = slot.data + row * count / (2 * group) * width;
      rows.insert(rows.end(), values, values + width);
    }
    shape[0] = 2 * group;
  }
  return found;
}

template <class T>
auto ChunkCheck<T>::run(std::size_t first, std::size_t count) -> Outcome {
  for (const auto& [node, shape, rows] : inputs_) {
    if (rows.empty()) continue;
    const std::size_t width = rows.size() / shape[0];
    Shape part = shape;
    part[0] = count;
    engine_.set(*node, {std::span(rows).subspan(first * width, count * width), part});
  }
  const View<const T> values = output_.view();
  if (squares_) return {values.size(), kernels::squared_norm(values.data(), values.size()) / 2};
  return {0, values.size() == 1 ? values[0] : 0};
}

// Noise differs from chunk to chunk, and batch norm in training mixes its samples on purpose.
template <class T>
bool ChunkCheck<T>::is_exempt() const {
  const auto is_statistic = [](const WeightUse<T>* use) { return !use->state().is_parameter; };
  return std::ranges::any_of(nodes_, [&](const Node<T>* node) {
    return node->call.drew ||
           (node->call.training() && std::ranges::any_of(node->weight_uses(), is_statistic));
  });
}

// Near a perfect fit the loss is only the rounding of the values that were subtracted, and other
// batch sizes round them differently. So the limit follows the largest value in the graph too.
template <class T>
double ChunkCheck<T>::rounding(double magnitude) const {
  double largest = 0;
  for (const Node<T>* node : nodes_) {
    for (const Slot<T>& slot : node->outputs()) {
      for (const T value : slot.view()) largest = std::max<double>(largest, std::abs(value));
    }
  }
  const double epsilon = std::numeric_limits<T>::epsilon();
  const double error = 64 * epsilon * largest;
  return std::sqrt(epsilon) * magnitude + error + error * error / std::sqrt(epsilon);
}

template class ChunkCheck<float>;
template class ChunkCheck<double>;

}  // namespace tickgraph::detail
