#include "train/team.hpp"

#include <algorithm>

#include "core/weight_state.hpp"
#include "kernels/broadcast.hpp"
#include "train/memory.hpp"

namespace tickgraph::detail {

Team::Team(std::shared_ptr<Communicator> ranks, Stopwatch& watch)
    : ranks_(std::move(ranks)), watch_(watch) {}

template <class Call>
void Team::timed(const Call& call) {
  if (size() == 1) return;
  const Stopwatch::Phase phase(watch_, &train::Times::communication);
  call();
}

void Team::sum(std::span<float> values) {
  timed([&] { ranks_->sum(values); });
}

void Team::sum(std::span<double> values) {
  timed([&] { ranks_->sum(values); });
}

void Team::broadcast(std::string& bytes) {
  timed([&] { ranks_->broadcast(bytes); });
}

void Team::fail(std::string_view reason) noexcept {
  timed([&] { ranks_->fail(reason); });
}

bool Team::any(bool flag) {
  double count = flag ? 1 : 0;
  sum(std::span(&count, 1));
  return count != 0;
}

void Team::follow_first(std::span<double> values) {
  if (rank() != 0) std::ranges::fill(values, 0);
  sum(values);
}

template <class T>
Replica<T>::Replica(const Graph<T>& graph, const Flat<T>& flat) : flat_(flat) {
  for (const auto& [name, weight] : distinct_weights(graph)) {
    if (state_of(weight).is_parameter) continue;
    statistics_.push_back(weight);
    agreed_.insert(agreed_.end(), weight.view().begin(), weight.view().end());
  }
  sums_.resize(agreed_.size() + 1);
}

// Averaging the moves, not the statistics themselves, leaves one that stood still exactly as it is.
template <class T>
double Replica<T>::average(Team& team, double share, double loss) {
  std::size_t next = 0;
  for (const Weight<T>& statistic : statistics_) {
    for (const double value : statistic.view()) {
      sums_[next] = share * (value - agreed_[next]);
      ++next;
    }
  }
  sums_.back() = share * loss;
  team.sum(sums_);
  for (std::size_t i = 0; i < agreed_.size(); ++i) {
    agreed_[i] = static_cast<T>(agreed_[i] + sums_[i]);
  }
  std::span<const T> rest = agreed_;
  for (const Weight<T>& statistic : statistics_) {
    statistic.set({rest.first(statistic.view().size()), statistic.shape()});
    rest = rest.subspan(statistic.view().size());
  }

  const std::span<T> gradients = flat_.gradients();
  kernels::scale(static_cast<T>(share), gradients.data(), gradients.data(), gradients.size(),
                 kernels::Write::store);
  team.sum(gradients);
  return sums_.back();
}

template class Replica<float>;
template class Replica<double>;

}  // namespace tickgraph::detail
