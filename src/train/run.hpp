#pragma once

// What a Trainer is a handle to. Its loop is in epochs.cpp, and its files in checkpoints.cpp.

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "train/batches.hpp"
#include "train/signals.hpp"
#include "train/team.hpp"

namespace tickgraph::train {

template <class T>
class TrainerRun {
 public:
  TrainerRun(Trainer<T>& trainer, const Var<T>& loss, const optim::Optimizer<T>& optimizer,
             const Samples<T>& samples, TrainerOptions<T> options);

  /// Runs one epoch, or all.
  void advance(bool to_the_end);

  double compute_gradient();
  void save_model(const std::filesystem::path& name);
  Progress progress() const;

 private:
  friend class Trainer<T>;
  using Phase = detail::Stopwatch::Phase;

  void start();
  void run_epoch();
  bool run_batches();
  bool load_batch();
  double learn();
  void share_requests();
  bool monitor();
  std::vector<double> measure();
  bool finish_if_due();
  bool check_weights();
  bool diverge(const std::string& what, double value);
  void tell(void (Extension<T>::*event)(Trainer<T>&));

  void variables(Memory& memory);
  void restore();
  bool checkpoint_is_due();
  void checkpoint();
  void write_metrics();
  void extend_metrics();
  void write(const char* name, std::string_view bytes);
  void unmark();
  bool writes() const { return options_.folder && options_.folder->writes(); }
  double seconds() { return earlier_seconds_ + watch_.total(); }

  Trainer<T>& trainer_;
  const Graph<T> graph_;
  const Var<T> loss_;
  const optim::Optimizer<T> optimizer_;
  Samples<T> samples_;
  const TrainerOptions<T> options_;
  std::vector<std::shared_ptr<Extension<T>>> extensions_;  ///< The algorithm is the first.
  std::vector<Channel> set_channels_;
  std::vector<Channel> gauges_;
  std::vector<NamedWeight<T>> outside_weights_;  ///< The optimizer's, but not the graph's.
  detail::Batches batches_;
  detail::Stopwatch watch_;
  const std::shared_ptr<detail::Team> team_;
  std::optional<detail::Replica<T>> replica_;  ///< With several ranks.
  std::optional<detail::SignalWatch> signals_;

  // With the model, the optimizer and the extensions, these are what a checkpoint holds.
  std::uint64_t epoch_ = 0;
  std::uint64_t position_ = 0;  ///< The batches that are done in the epoch under way.
  std::uint64_t rows_learned_ = 0;
  double loss_sum_ = 0;  ///< Over those rows.
  double earlier_seconds_ = 0;
  std::string stop_reason_;  ///< Empty unless `stop` has been called.
  History history_;

  std::optional<Batch> batch_;          ///< While the algorithm learns.
  std::uint64_t checkpoint_epoch_ = 0;  ///< When this process last wrote one.
  double checkpoint_seconds_ = 0;
  std::size_t metrics_bytes_ = 0;  ///< The size of that file as this process left it.
  Outcome outcome_;
  std::atomic<bool> interrupt_ = false;
  int signal_ = 0;  ///< Caught, and not yet acted on.
  bool started_ = false;
  bool resumed_ = false;
  bool busy_ = false;
  bool failed_ = false;
};

}  // namespace tickgraph::train
