#include "tickgraph/train/trainer.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "core/weight_state.hpp"
#include "formats/model/model.hpp"
#include "optim/checks.hpp"
#include "optim/ranks.hpp"
#include "train/run.hpp"

namespace tickgraph::train {
namespace {

template <class T>
TrainerOptions<T> checked_options(TrainerOptions<T> options) {
  detail::check_batching("Trainer", options.batch_size, options.order, options.communicator.get());
  detail::Checks{"Trainer"}.count("checkpoint_every", options.checkpoint_every);
  for (const Channel& channel : options.channels) {
    if (!channel.add && !channel.finish) {
      throw Error("Trainer: the channel '", channel.name, "' has no function");
    }
    if (channel.add && options.monitored.empty()) {
      throw Error("Trainer: the channel '", channel.name, "' needs a data set in `monitored`");
    }
  }
  return options;
}

/// The parameters of the flat vector that are not the graph's.
template <class T>
std::vector<NamedWeight<T>> weights_outside(const Graph<T>& graph, const Flat<T>& flat) {
  std::unordered_set<const void*> own;
  for (const Parameter<T>& parameter : graph.parameters()) own.insert(&detail::state_of(parameter));
  std::vector<NamedWeight<T>> outside;
  for (const auto& entry : flat.layout()) {
    if (!own.contains(&detail::state_of(entry.parameter))) {
      outside.push_back({entry.name, entry.parameter});
    }
  }
  if (outside.size() == flat.layout().size()) {
    throw Error("Trainer: the optimizer must hold a parameter of the loss's graph, got none");
  }
  return outside;
}

}  // namespace

template <class T>
TrainerRun<T>::TrainerRun(Trainer<T>& trainer, const Var<T>& loss,
                          const optim::Optimizer<T>& optimizer, const Samples<T>& samples,
                          TrainerOptions<T> options)
    : trainer_(trainer),
      graph_(loss.graph()),
      loss_(loss),
      optimizer_(optimizer),
      samples_(samples),
      options_(checked_options(std::move(options))),
      set_channels_{mean("loss", loss)},
      outside_weights_(weights_outside(graph_, optimizer.flat())),
      batches_(samples.size(), options_.batch_size, options_.order),
      team_(std::make_shared<detail::Team>(options_.communicator, watch_)) {
  if (std::ranges::any_of(loss.shape(), [](std::size_t size) { return !matches(size, 1); })) {
    throw Error("Trainer: the loss must be one number, got shape ", loss.shape());
  }
  if (options_.folder) {
    formats::at_place("Trainer: a run with a folder must be able to save its model",
                      [&] { formats::model::archive_of(graph_, options_.registry); });
  }
  if (options_.algorithm) extensions_.push_back(options_.algorithm);
  for (const Channel& channel : options_.channels) {
    (channel.add ? set_channels_ : gauges_).push_back(channel);
  }
  gauges_.push_back(gauge("batch_loss", [this] { return progress().loss; }));
  gauges_.push_back(gauge("learning_rate", [this] { return optimizer_.scheduled_rate(); }));
  gauges_.push_back(gauge("seconds", [this] { return seconds(); }));

  std::vector<std::string> names;
  for (const Monitored<T>& set : options_.monitored) {
    for (const Channel& channel : set_channels_) names.push_back(set.name + '.' + channel.name);
  }
  for (const Channel& channel : gauges_) names.push_back(channel.name);
  history_ = History(std::move(names));
}

template <class T>
Progress TrainerRun<T>::progress() const {
  const double loss = rows_learned_ == 0 ? std::numeric_limits<double>::quiet_NaN()
                                         : loss_sum_ / static_cast<double>(rows_learned_);
  return {epoch_ + 1, position_, batches_.size(), loss};
}

template <class T>
Trainer<T>::Trainer(const Var<T>& loss, const optim::Optimizer<T>& optimizer,
                    const std::type_identity_t<Samples<T>>& samples,
                    std::type_identity_t<TrainerOptions<T>> options) {
  const std::shared_ptr<Communicator> ranks = options.communicator;
  detail::as_one_of(ranks.get(), [&] {
    run_ = std::make_unique<TrainerRun<T>>(*this, loss, optimizer, samples, std::move(options));
  });
}

template <class T>
Trainer<T>::~Trainer() = default;

template <class T>
void Trainer<T>::add(std::shared_ptr<Extension<T>> extension) {
  if (!extension) throw Error("Trainer: the extension is null");
  if (run_->started_) throw Error("Trainer: extensions must be added before the run starts");
  run_->extensions_.push_back(std::move(extension));
}

template <class T>
Outcome Trainer<T>::run() {
  run_->advance(true);
  return outcome();
}

template <class T>
bool Trainer<T>::run_epoch() {
  run_->advance(false);
  return outcome().status == Status::running;
}

template <class T>
void Trainer<T>::stop(std::string reason) {
  run_->stop_reason_ = reason.empty() ? "stopped" : std::move(reason);
}

template <class T>
void Trainer<T>::interrupt() {
  run_->interrupt_ = true;
}

template <class T>
double Trainer<T>::compute_gradient() {
  return run_->compute_gradient();
}

template <class T>
void Trainer<T>::save_model(const std::filesystem::path& name) const {
  run_->save_model(name);
}

template <class T>
const Outcome& Trainer<T>::outcome() const {
  return run_->outcome_;
}

template <class T>
const History& Trainer<T>::history() const {
  return run_->history_;
}

template <class T>
Progress Trainer<T>::progress() const {
  return run_->progress();
}

template <class T>
const Times& Trainer<T>::times() const {
  return run_->watch_.times();
}

template <class T>
std::size_t Trainer<T>::epoch() const {
  return run_->epoch_;
}

template <class T>
bool Trainer<T>::resumed() const {
  return run_->resumed_;
}

template <class T>
Graph<T> Trainer<T>::graph() const {
  return run_->graph_;
}

template <class T>
const Var<T>& Trainer<T>::loss() const {
  return run_->loss_;
}

template <class T>
const optim::Optimizer<T>& Trainer<T>::optimizer() const {
  return run_->optimizer_;
}

template <class T>
const TrainerOptions<T>& Trainer<T>::options() const {
  return run_->options_;
}

template Progress TrainerRun<float>::progress() const;
template Progress TrainerRun<double>::progress() const;
template class Trainer<float>;
template class Trainer<double>;

}  // namespace tickgraph::train
