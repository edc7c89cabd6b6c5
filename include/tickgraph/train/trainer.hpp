#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickgraph/nn/registry.hpp"
#include "tickgraph/optim/optimizer.hpp"
#include "tickgraph/train/extension.hpp"
#include "tickgraph/train/folder.hpp"
#include "tickgraph/train/monitor.hpp"
#include "tickgraph/train/stop.hpp"

namespace tickgraph::train {

template <class T>
class TrainerRun;  // Internal.

/// How far an epoch has come.
struct Progress {
  std::size_t epoch = 0;    ///< The one under way, from 1.
  std::size_t batch = 0;    ///< How many are done.
  std::size_t batches = 0;  ///< In an epoch.
  double loss = 0;          ///< The mean over the epoch's batches so far.
};

/// Seconds that this trainer has spent on each phase. No second is counted twice.
struct Times {
  double data = 0;           ///< Shuffling, loading and the hook.
  double learning = 0;       ///< Forward, backward and steps.
  double communication = 0;  ///< With the time spent waiting for other ranks.
  double monitoring = 0;     ///< Channels and extensions.
  double saving = 0;         ///< Models, metrics and checkpoints.
};

enum class Status : std::uint8_t {
  running,
  finished,     ///< By a stopping rule or `stop`.
  interrupted,  ///< By a signal or `interrupt`. A checkpoint holds the very place.
  diverged,     ///< A loss or a weight was not finite. The last good checkpoint stays.
};

struct Outcome {
  Status status = Status::running;
  std::string reason = {};
  int signal = 0;  ///< The one that interrupted it, if any.
};

/// A data set under the name that its channels start with.
template <class T = float>
struct Monitored {
  std::string name;
  Samples<T> samples;
};

template <class T = float>
struct TrainerOptions {
  Size batch_size = 32;  ///< Over all ranks together.
  Stop stop = {};

  /// The history has "NAME.loss" and "NAME.CHANNEL" for each of these, then the gauges, then
  /// "batch_loss" (the mean over the epoch's batches), "learning_rate" and "seconds".
  std::vector<Monitored<T>> monitored = {};
  std::vector<Channel> channels = {};

  std::optional<Folder> folder = {};  ///< Without one, nothing is written.
  Size checkpoint_every = 1;          ///< In epochs. There is also one at the start and the end.

  /// While `run` or `run_epoch` works, SIGINT and SIGTERM act as `interrupt`, unless the program
  /// ignores them. A second signal goes to the program's own handler, so by default it ends it.
  bool catch_signals = false;

  Order order = Order::shuffled;
  Seed seed = 0;  ///< Of the shuffling, and of `Batch::seed`.

  /// Is called with each batch in the graph. It may set inputs anew, or skip it by returning false.
  std::function<bool(const Batch&)> hook = {};

  /// Is called after each batch.
  std::function<void(const Progress&)> progress = {};

  std::shared_ptr<Algorithm<T>> algorithm = {};
  std::shared_ptr<Communicator> communicator = {};  ///< Shards each batch over its ranks.
  nn::Registry<T> registry = {};                    ///< For saving a user's modules.
};

/// Runs epochs of mini-batches, measures the model after each, and keeps the run on disk.
///
///     train::Trainer trainer(loss, adam, training, {.stop = train::after_epochs(10)});
///     trainer.run();
///
/// The loss is a mean over the batch. The graph trains only during an epoch's batches. At the same
/// count of threads and of ranks, and on the same instruction set, a run that is resumed ends with
/// the same bits as one that never paused, wherever it was interrupted or killed.
template <class T>
class Trainer {
 public:
  /// Throws if an option is out of range, or if there is a folder and the model cannot be saved.
  Trainer(const Var<T>& loss, const optim::Optimizer<T>& optimizer,
          const std::type_identity_t<Samples<T>>& samples,
          std::type_identity_t<TrainerOptions<T>> options = {});
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer();

  /// Adds an extension, and returns the trainer's copy. Throws once the run has started.
  template <std::derived_from<Extension<T>> E>
  E& add(E extension) {
    const auto copy = std::make_shared<E>(std::move(extension));
    add(copy);
    return *copy;
  }
  void add(std::shared_ptr<Extension<T>> extension);

  /// Runs epochs until the run finishes, is interrupted or diverges.
  Outcome run();

  /// Runs one epoch, or the rest of an interrupted one, and returns whether the run goes on.
  ///
  /// The first call restores the folder's checkpoint, and throws if that is damaged or of another
  /// model, optimizer, batching or monitor. Without one it measures epoch 0. After any exception
  /// the last checkpoint stays, the other ranks throw too, and this trainer refuses to go on.
  bool run_epoch();

  /// Finishes the run after the present batch, with a last row in the history.
  void stop(std::string reason);

  /// Pauses the run after the present batch. Any thread may call it.
  void interrupt();

  /// For an `Algorithm`: gives the flat vector the gradient of the batch's loss over all ranks,
  /// and returns that loss.
  double compute_gradient();

  /// Writes the model into the folder, if there is one and this rank writes.
  void save_model(const std::filesystem::path& name) const;

  const Outcome& outcome() const;
  const History& history() const;
  Progress progress() const;
  const Times& times() const;

  /// How many epochs are done.
  std::size_t epoch() const;

  /// Whether the run went on from a checkpoint.
  bool resumed() const;

  Graph<T> graph() const;
  const Var<T>& loss() const;
  const optim::Optimizer<T>& optimizer() const;
  const TrainerOptions<T>& options() const;

 private:
  std::unique_ptr<TrainerRun<T>> run_;
};

}  // namespace tickgraph::train
