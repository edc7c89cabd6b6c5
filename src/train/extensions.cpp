#include "tickgraph/train/extensions.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "optim/checks.hpp"
#include "tickgraph/train/trainer.hpp"
#include "train/memory.hpp"

namespace tickgraph::train {
namespace {

template <class T>
detail::Variables model_of(const Graph<T>& graph) {
  return [graph](Memory& memory) { detail::keep_model(memory, graph); };
}

}  // namespace

template <class T>
KeepBest<T>::KeepBest(Criterion criterion, KeepBestOptions options)
    : criterion_(std::move(criterion)), options_(std::move(options)) {
  detail::Checks{"KeepBest"}.not_negative("margin", criterion_.margin);
}

template <class T>
std::optional<std::size_t> KeepBest<T>::epoch() const {
  return model_.empty() ? std::nullopt : std::optional<std::size_t>(epoch_);
}

template <class T>
void KeepBest<T>::restore(const Graph<T>& graph) const {
  if (model_.empty()) throw Error("KeepBest: no epoch has counted yet");
  formats::at_place("KeepBest: cannot restore the best model",
                    [&] { detail::recall(model_, model_of(graph)); });
}

template <class T>
void KeepBest<T>::on_monitor(Trainer<T>& trainer) {
  if (trainer.history().best_epoch(criterion_) != trainer.epoch()) return;
  model_ = detail::capture(model_of(trainer.graph()));
  epoch_ = trainer.epoch();
  if (!options_.file.empty()) trainer.save_model(options_.file);
  written_ = true;
}

// After a kill, the file may be of an epoch that the checkpoint has never seen.
template <class T>
void KeepBest<T>::on_save(Trainer<T>& trainer) {
  if (written_ || model_.empty() || options_.file.empty()) return;
  const detail::Variables model = model_of(trainer.graph());
  const std::string present = detail::capture(model);
  detail::recall(model_, model);
  try {
    trainer.save_model(options_.file);
  } catch (...) {
    detail::recall(present, model);
    throw;
  }
  detail::recall(present, model);
  written_ = true;
}

template <class T>
void KeepBest<T>::state(Memory& memory) {
  detail::expect(memory, "channel of the best model", criterion_.channel);
  memory.keep("KeepBest.model", model_);
  memory.keep("KeepBest.epoch", epoch_);
}

template <class T>
void KeepEveryEpoch<T>::on_start(Trainer<T>& trainer) {
  const TrainerOptions<T>& options = trainer.options();
  if (options.folder || (options.communicator && options.communicator->rank() != 0)) return;
  throw Error("KeepEveryEpoch: the run must have a folder");
}

template <class T>
void KeepEveryEpoch<T>::on_monitor(Trainer<T>& trainer) {
  trainer.save_model(Folder::epoch_model(trainer.epoch()));
}

template <class T>
LowerRateOnPlateau<T>::LowerRateOnPlateau(Criterion criterion, const PlateauOptions& options)
    : criterion_(std::move(criterion)), options_(options) {
  const detail::Checks check{"LowerRateOnPlateau"};
  check.not_negative("margin", criterion_.margin);
  check.count("patience", options.patience);
  check.fraction("factor", check.positive("factor", options.factor));
  check.not_negative("floor", options.floor);
}

template <class T>
void LowerRateOnPlateau<T>::on_monitor(Trainer<T>& trainer) {
  const std::size_t improved =
      trainer.history().best_epoch(criterion_).value_or(criterion_.from_epoch);
  const std::size_t since = std::max<std::size_t>(improved, lowered_at_);
  if (trainer.epoch() < since || trainer.epoch() - since < options_.patience) return;
  const double rate = trainer.optimizer().learning_rate();
  trainer.optimizer().set_learning_rate(
      std::min(rate, std::max(rate * options_.factor, options_.floor)));
  lowered_at_ = trainer.epoch();
}

template <class T>
void LowerRateOnPlateau<T>::state(Memory& memory) {
  memory.keep("LowerRateOnPlateau.lowered_at", lowered_at_);
}

template <class T>
AnnealMomentum<T>::AnnealMomentum(const AnnealOptions& options) : options_(options) {
  const detail::Checks check{"AnnealMomentum"};
  check.fraction("momentum", options.momentum);
  check.count("to_epoch", options.to_epoch, check.count("from_epoch", options.from_epoch, 0) + 1);
}

template <class T>
void AnnealMomentum<T>::on_start(Trainer<T>& trainer) {
  if (trainer.resumed()) return;
  // An optimizer without momentum refuses now, and not after some epochs.
  const optim::OptimizerState<T> before = trainer.optimizer().state();
  trainer.optimizer().set_momentum(options_.momentum);
  trainer.optimizer().restore(before);
  initial_ = before.momentum;
}

template <class T>
void AnnealMomentum<T>::on_monitor(Trainer<T>& trainer) {
  if (trainer.epoch() <= options_.from_epoch) return;
  const double way = static_cast<double>(trainer.epoch() - options_.from_epoch) /
                     static_cast<double>(options_.to_epoch - options_.from_epoch);
  trainer.optimizer().set_momentum(std::lerp(initial_, options_.momentum, std::min(way, 1.0)));
}

template <class T>
void AnnealMomentum<T>::state(Memory& memory) {
  memory.keep("AnnealMomentum.initial", initial_);
}

template class KeepBest<float>;
template class KeepBest<double>;
template class KeepEveryEpoch<float>;
template class KeepEveryEpoch<double>;
template class LowerRateOnPlateau<float>;
template class LowerRateOnPlateau<double>;
template class AnnealMomentum<float>;
template class AnnealMomentum<double>;

}  // namespace tickgraph::train
