#include <nlohmann/json.hpp>

#include "cli/commands/commands.hpp"
#include "cli/cores.hpp"
#include "cli/experiment/experiment.hpp"
#include "cli/experiment/settings.hpp"
#include "cli/run/files.hpp"
#include "cli/run/recorder.hpp"
#include "cli/run/summary.hpp"
#include "cli/text.hpp"
#include "cli/yaml/file.hpp"
#include "tickgraph/transform/show.hpp"
#if TICKGRAPH_WITH_MPI
#include "tickgraph/mpi/world.hpp"
#endif

namespace tickgraph::cli {
namespace {

namespace fs = std::filesystem;
using Ranks = std::shared_ptr<Communicator>;

Ranks join_ranks() {
#if TICKGRAPH_WITH_MPI
  return mpi::launched() ? mpi::world() : nullptr;
#else
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMI_SIZE") != nullptr) {
    throw Error("this program was built without MPI, so it cannot share a run between ranks");
  }
  return nullptr;
#endif
}

train::Folder open_folder(const Arguments& arguments, const Experiment& experiment,
                          const Ranks& ranks) {
  const fs::path path = arguments.out;
  const bool leads = !ranks || ranks->rank() == 0;
  const bool has_run = leads && fs::exists(path / train::Folder::checkpoint);
  if (has_run && !arguments.resume && !arguments.overwrite) {
    throw Error(arguments.out, " holds a run already; continue it with --resume, or move it to a ",
                "backup with --overwrite");
  }
  if (has_run && arguments.resume) check_resumable(experiment.settings, settings_of_run(path));
  const train::Existing existing = arguments.resume      ? train::Existing::resume
                                   : arguments.overwrite ? train::Existing::overwrite
                                                         : train::Existing::refuse;
  return train::Folder(path, {.existing = existing, .communicator = ranks});
}

int train_on(const Ranks& ranks, const Arguments& arguments) {
  const bool leads = !ranks || ranks->rank() == 0;
  const std::string original = yaml::read_bytes(arguments.file);
  Log log(leads && !arguments.quiet);
  const Experiment experiment(
      read_settings(original, arguments.file, arguments.assignments),
      [&](const std::string& message) {
        if (leads) warn(message);
        log.note("warning: " + message);
      },
      arguments.resume ? older_run_in(arguments.out, ranks.get()) : std::nullopt);
  if (arguments.check) {
    if (leads) print(summary(experiment.ends.loss.graph()));
    return 0;
  }

  train::TrainerOptions<> options = experiment.options;
  options.communicator = ranks;
  options.folder = open_folder(arguments, experiment, ranks);
  options.catch_signals = true;
  options.progress = [&](const train::Progress& progress) { log.show(progress); };
  train::Trainer<> trainer(experiment.ends.loss, *experiment.optimizer,
                           data_for(experiment.ends, experiment.sets[0].rows), options);
  for (const auto& extension : experiment.extensions) trainer.add(extension);
  const auto& best = trainer.add(train::KeepBest<>(experiment.best));
  Recorder& recorder = trainer.add(
      Recorder(experiment, fs::path(arguments.file).stem().string(), original, best, log));
  try {
    trainer.run();
  } catch (const std::exception& error) {
    log.note(std::string("failed: ") + error.what());
    throw;
  }

  const train::Outcome outcome = trainer.outcome();
  if (outcome.status != train::Status::finished) recorder.on_finish(trainer);
  if (leads && arguments.json) {
    RunSummary run(arguments.out, trainer.history(), experiment.best);
    run.status = to_string(outcome.status);
    print_json(run.to_json());
  }
  if (outcome.status == train::Status::finished) return 0;
  if (leads && arguments.quiet) tell("tickgraph: " + describe(outcome));
  constexpr int after_signal = 128;
  return outcome.signal != 0 ? after_signal + outcome.signal : 1;
}

}  // namespace

int run_train(const Arguments& arguments) {
  use_threads(arguments.threads);
  const Ranks ranks = join_ranks();
  if (!ranks) return train_on(ranks, arguments);
  try {
    return train_on(ranks, arguments);
  } catch (const std::exception& error) {
    // Said now, since the launcher ends every rank as soon as one has left with a failure.
    tell(detail::join("tickgraph, rank ", ranks->rank(), ": ", error.what()));
    ranks->fail(error.what());
    return 1;
  }
}

}  // namespace tickgraph::cli
