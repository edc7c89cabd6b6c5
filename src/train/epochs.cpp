// The trainer's loop. Every decision in it is taken alike on all ranks.

#include <array>
#include <cmath>
#include <csignal>

#include "graph/access.hpp"
#include "kernels/reduce.hpp"
#include "optim/ranks.hpp"
#include "train/memory.hpp"
#include "train/run.hpp"

namespace tickgraph::train {
namespace {

constexpr auto stopped_elsewhere = "another rank stopped";

}  // namespace

template <class T>
void TrainerRun<T>::advance(bool to_the_end) {
  if (busy_) throw Error("Trainer: a hook or an extension must not run the trainer that calls it");
  if (failed_) throw Error("Trainer: it cannot go on after an exception; resume with a new one");
  if (outcome_.status == Status::finished || outcome_.status == Status::diverged) return;
  outcome_ = {};
  const auto leave = [this, training = graph_.training()] {
    if (const int signal = signals_ ? signals_->take() : 0; signal != 0) signal_ = signal;
    signals_.reset();
    batch_.reset();
    busy_ = false;
    graph_.set_training(training);
  };
  busy_ = true;
  if (options_.catch_signals) signals_.emplace();
  try {
    detail::as_one_of(team_.get(), [&] {
      graph_.set_training(false);
      if (!started_) start();
      while (outcome_.status == Status::running) {
        run_epoch();
        if (!to_the_end) break;
      }
      team_->any(false);  // So that no rank reports success if the last write has failed.
    });
  } catch (...) {
    failed_ = true;
    leave();
    throw;
  }
  leave();
}

template <class T>
void TrainerRun<T>::start() {
  started_ = true;
  restore();
  if (team_->size() > 1) replica_.emplace(graph_, optimizer_.flat());
  tell(&Extension<T>::on_start);
  if (resumed_) {
    write_metrics();
  } else if (!monitor()) {
    return;
  }
  if (position_ == 0 && finish_if_due()) return;
  unmark();
  if (!resumed_) checkpoint();
}

template <class T>
void TrainerRun<T>::run_epoch() {
  if (position_ == 0 && finish_if_due()) return;
  graph_.set_training(true);
  const bool whole = run_batches();
  graph_.set_training(false);
  if (!whole) return;
  if (options_.order == Order::streams) graph_.reset(1);
  ++epoch_;
  position_ = 0;
  if (monitor() && !finish_if_due() && checkpoint_is_due()) checkpoint();
}

/// Returns false if the run is interrupted, or diverges.
template <class T>
bool TrainerRun<T>::run_batches() {
  const Phase phase(watch_, &Times::data);
  const Seed seed = options_.seed.derive(epoch_);
  const std::vector<Var<T>> noise = detail::noise_of(graph_);
  batches_.shuffle(seed.derive("order"));
  while (position_ < batches_.size()) {
    share_requests();
    if (!stop_reason_.empty()) break;
    if (outcome_.status == Status::interrupted) {
      if (check_weights()) checkpoint();
      return false;
    }
    const std::span<const std::size_t> rows = batches_[position_];
    batch_ = {epoch_ + 1, position_, detail::part_of(rows, team_->rank(), team_->size()),
              seed.derive(position_).derive(team_->rank())};
    // A checkpoint has rank 0's count of draws. The others' follow from the place in the run.
    for (const Var<T>& var : noise) {
      if (team_->rank() != 0) detail::output_of(var).node->call.draws = batch_->seed;
      var.invalidate();
    }
    if (load_batch()) {
      const double loss = learn();
      const bool lost =
          options_.algorithm ? team_->any(!std::isfinite(loss)) : !std::isfinite(loss);
      if (lost) return diverge(detail::join("the loss or gradient of batch ", position_ + 1), loss);
      loss_sum_ += loss * static_cast<double>(rows.size());
      rows_learned_ += rows.size();
    }
    batch_.reset();
    ++position_;
    if (options_.progress) options_.progress(progress());
  }
  return true;
}

/// Makes a stop or an interruption on one rank that of all. A stop comes first.
template <class T>
void TrainerRun<T>::share_requests() {
  if (const int signal = signals_ ? signals_->take() : 0; signal != 0) signal_ = signal;
  std::array<double, 4> counts{stop_reason_.empty() ? 0.0 : 1.0, interrupt_ ? 1.0 : 0.0,
                               signal_ == SIGINT ? 1.0 : 0.0, signal_ == SIGTERM ? 1.0 : 0.0};
  team_->sum(counts);
  const auto [stops, calls, interrupts, terminations] = counts;
  if (stops > 0) {
    if (stop_reason_.empty()) stop_reason_ = std::string(stopped_elsewhere);
    return;
  }
  if (terminations > 0) {
    outcome_ = {Status::interrupted, "interrupted by SIGTERM", SIGTERM};
  } else if (interrupts > 0) {
    outcome_ = {Status::interrupted, "interrupted by SIGINT", SIGINT};
  } else if (calls > 0) {
    outcome_ = {Status::interrupted, "interrupted"};
  } else {
    return;
  }
  interrupt_ = false;
  signal_ = 0;
}

/// Returns false if the hook skips the batch, on any rank.
template <class T>
bool TrainerRun<T>::load_batch() {
  const bool has_rows = !batch_->rows.empty();
  batches_.prepare_delays(graph_, position_);
  if (has_rows) samples_.load(graph_, batch_->rows);
  return !options_.hook || !team_->any(has_rows && !options_.hook(*batch_));
}

template <class T>
double TrainerRun<T>::learn() {
  const Phase phase(watch_, &Times::learning);
  const double loss =
      options_.algorithm ? options_.algorithm->learn(trainer_, *batch_) : compute_gradient();
  // Before the step, what feeds the delays has just been computed.
  if (options_.order == Order::streams) graph_.tick();
  if (options_.algorithm || !std::isfinite(loss)) return loss;
  try {
    optimizer_.step();
  } catch (const Error&) {
    // An optimizer that clips refuses such a gradient.
    if (const double norm = optimizer_.gradient_norm(); !std::isfinite(norm)) return norm;
    throw;
  }
  return loss;
}

template <class T>
double TrainerRun<T>::compute_gradient() {
  if (!batch_)
    throw Error("Trainer: compute_gradient needs a batch, so only an Algorithm calls it");
  double loss = 0;
  if (batch_->rows.empty()) {
    optimizer_.flat().zero_gradients();
  } else {
    graph_.backward(loss_);
    loss = loss_.item();
  }
  if (!replica_) return loss;
  const auto all = static_cast<double>(batches_[position_].size());
  return replica_->average(*team_, static_cast<double>(batch_->rows.size()) / all, loss);
}

/// Adds a row to the history. Returns false if the run has diverged.
template <class T>
bool TrainerRun<T>::monitor() {
  const Phase phase(watch_, &Times::monitoring);
  if (!check_weights()) return false;
  const std::vector<double> row = measure();
  history_.add(row);
  loss_sum_ = 0;
  rows_learned_ = 0;
  extend_metrics();
  for (std::size_t set = 0; set < options_.monitored.size(); ++set) {
    const std::size_t column = set * set_channels_.size();
    if (!std::isfinite(row[column])) return diverge(history_.channels()[column], row[column]);
  }
  tell(&Extension<T>::on_monitor);
  return true;
}

template <class T>
std::vector<double> TrainerRun<T>::measure() {
  std::vector<double> row;
  for (const Monitored<T>& set : options_.monitored) {
    const std::vector<double> values =
        evaluate(graph_, set.samples, set_channels_, {options_.batch_size, options_.order, team_});
    row.insert(row.end(), values.begin(), values.end());
  }
  for (const Channel& channel : gauges_) {
    row.push_back(channel.finish(std::vector<double>(channel.sums)));
  }
  team_->follow_first(row);
  return row;
}

template <class T>
bool TrainerRun<T>::finish_if_due() {
  const std::optional<std::string> reason =
      stop_reason_.empty() ? options_.stop(history_) : stop_reason_;
  if (!team_->any(reason.has_value())) return false;
  if (team_->any(!stop_reason_.empty()) && stop_reason_.empty()) {
    stop_reason_ = std::string(stopped_elsewhere);
  }
  checkpoint();
  write_metrics();  // The lines that were added one by one have not been synced.
  save_model(Folder::last_model);
  outcome_ = {Status::finished, reason.value_or(stopped_elsewhere)};
  tell(&Extension<T>::on_finish);
  team_->any(false);  // A run in which any rank has failed is not complete.
  write(Folder::complete, outcome_.reason + '\n');
  return true;
}

/// A last step can ruin a weight after a finite loss, and no checkpoint may hold that.
template <class T>
bool TrainerRun<T>::check_weights() {
  std::string name = "a weight on another rank";
  double sum = 0;
  for (const NamedWeight<T>& named : graph_.weights()) {
    if (detail::state_of(named.weight).frozen) continue;
    sum = kernels::sum(named.weight.view().data(), named.weight.view().size());
    if (std::isfinite(sum)) continue;
    name = detail::join("the weight '", named.name, "'");
    break;
  }
  return !team_->any(!std::isfinite(sum)) || diverge(name, sum);
}

/// Always false, for its callers to return.
template <class T>
bool TrainerRun<T>::diverge(const std::string& what, double value) {
  const std::size_t epoch = epoch_ + (batch_ || position_ > 0 ? 1 : 0);
  outcome_ = {Status::diverged, detail::join(what, " is ", std::isinf(value) ? "infinite" : "NaN",
                                             " in epoch ", epoch)};
  return false;
}

template <class T>
void TrainerRun<T>::tell(void (Extension<T>::*event)(Trainer<T>&)) {
  const Phase phase(watch_, &Times::monitoring);
  for (const auto& extension : extensions_) ((*extension).*event)(trainer_);
}

template void TrainerRun<float>::advance(bool);
template double TrainerRun<float>::compute_gradient();
template void TrainerRun<float>::tell(void (Extension<float>::*)(Trainer<float>&));
template void TrainerRun<double>::advance(bool);
template double TrainerRun<double>::compute_gradient();
template void TrainerRun<double>::tell(void (Extension<double>::*)(Trainer<double>&));

}  // namespace tickgraph::train
