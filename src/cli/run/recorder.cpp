#include "cli/run/recorder.hpp"

#include "cli/run/files.hpp"
#include "cli/text.hpp"
#include "cli/yaml/file.hpp"
#include "cli/yaml/parameters.hpp"
#include "core/report.hpp"
#include "core/text.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/transform/show.hpp"

namespace tickgraph::cli {
namespace {

using detail::join;

std::string in_seconds(double seconds) { return detail::fixed(seconds, 3) + " s"; }

std::string counted(std::size_t count, const std::string& thing) {
  return join(count, ' ', thing, count == 1 ? "" : "s");
}

std::string phases(const train::Times& now, const train::Times& before = {}) {
  return join("batching ", in_seconds(now.data - before.data), ", learning ",
              in_seconds(now.learning - before.learning), ", communicating ",
              in_seconds(now.communication - before.communication), ", monitoring ",
              in_seconds(now.monitoring - before.monitoring), ", saving ",
              in_seconds(now.saving - before.saving));
}

std::string machine(const train::Trainer<>& trainer) {
  const auto& ranks = trainer.options().communicator;
  return join("tickgraph " TICKGRAPH_VERSION ", ", instruction_set(), ", ",
              counted(static_cast<std::size_t>(threads()), "thread"),
              ranks ? " on each of " + counted(ranks->size(), "rank") : "");
}

}  // namespace

Recorder::Recorder(const Experiment& experiment, std::string title, std::string original,
                   const train::KeepBest<>& best, Log& log)
    : experiment_(experiment),
      best_(best),
      log_(log),
      original_(std::move(original)),
      report_{.title = std::move(title),
              .model = summary(experiment.ends.loss.graph()),
              .settings = yaml::to_text(yaml::escaped(experiment.settings))} {}

void Recorder::on_start(train::Trainer<>& trainer) {
  const train::Folder& folder = *trainer.options().folder;
  if (!folder.writes()) return;
  // Going on from the resolved settings must not replace the original by them.
  if (!trainer.resumed()) folder.write(run_files::original, original_);
  folder.write(run_files::resolved, report_.settings);
  log_.open(folder.path() / run_files::log);

  const std::string data = detail::listed(experiment_.sets, [](const DataSet& set) {
    return join(set.name, ' ', set.rows.inputs.shape());
  });
  report_.facts = {{"Data", data}, {"Machine", machine(trainer)}};
  log_.say(machine(trainer));
  if (!folder.backup().empty()) log_.say("the earlier run is now in " + folder.backup().string());
  log_.say(join("data: ", data, ", read in ", in_seconds(experiment_.reading_seconds)));
  log_.say(join("model: ", counted(trainer.optimizer().flat().size(), "parameter"), ", built in ",
                in_seconds(experiment_.building_seconds)));
  if (trainer.resumed()) log_.say(join("resumed after epoch ", trainer.epoch()));
}

void Recorder::on_monitor(train::Trainer<>& trainer) {
  const train::History& history = trainer.history();
  const std::string epoch = join("epoch ", history.size() - 1);
  const auto value = [&](const std::string& channel) {
    return channel + ' ' + rounded(history.last(channel));
  };
  log_.say(epoch + ": " + detail::listed(history.channels(), value));
  log_.note(epoch + " took: " + phases(trainer.times(), logged_));
  logged_ = trainer.times();
}

void Recorder::on_finish(train::Trainer<>& trainer) {
  const train::Folder& folder = *trainer.options().folder;
  if (!folder.writes()) return;
  const Stopwatch stopwatch;
  const std::string& channel = experiment_.best.channel;
  Report report = report_;
  report.history = trainer.history();
  report.best_epoch = best_.epoch();
  report.confusion = confusion(trainer);
  const std::string best = report.best_epoch
                               ? join("epoch ", *report.best_epoch, ", with ", channel, ' ',
                                      rounded(report.history.at(*report.best_epoch, channel)))
                               : "no epoch counts";
  report.facts.insert(report.facts.begin(),
                      {{"Outcome", describe(trainer.outcome())}, {"Best", best}});
  report.facts.emplace_back(trainer.resumed() ? "Time since resuming" : "Time",
                            phases(trainer.times()));
  if (report.history.size() > 0) folder.write(run_files::report, report.to_html());
  log_.say("time: " + phases(trainer.times()) + ", reporting " + in_seconds(stopwatch.seconds()));
  log_.say("best: " + best);
  log_.say(describe(trainer.outcome()));
}

std::optional<Confusion> Recorder::confusion(const train::Trainer<>& trainer) const {
  // A run that was told to end should not go through its data once more.
  const bool interrupted = trainer.outcome().status == train::Status::interrupted;
  if (!experiment_.classifies || !best_.epoch() || interrupted) return std::nullopt;
  const Graph<> graph = trainer.graph().clone();
  best_.restore(graph);
  const Ends ends = ends_of({graph, {}, {}}, {});
  const DataSet& set = experiment_.sets.back();
  Confusion confusion{join("The model of epoch ", *best_.epoch(), " on the ", set.name, " set.")};
  for (std::size_t label = 0; label < ends.classes(); ++label) {
    confusion.classes.push_back(experiment_.recipe.class_name(label));
  }
  const std::vector<std::int64_t> ignored = ends.ignored_labels();
  const auto count = [&](std::span<const std::size_t> /*rows*/) {
    const View<const float> scores = ends.output.view();
    const View<const float> targets = ends.target.view();
    const auto predicted = ends.predicted({scores.data(), scores.size()});
    const auto truth = ends.true_classes({targets.data(), targets.size()}, predicted.size());
    for (std::size_t i = 0; i < truth.size(); ++i) {
      if (contains(ignored, truth[i])) continue;
      ++confusion.counts[{static_cast<std::size_t>(truth[i]), predicted[i]}];
    }
  };
  const train::TrainerOptions<>& options = trainer.options();
  train::for_each_batch(graph, data_for(ends, set.rows), count,
                        {.batch_size = options.batch_size, .order = options.order});
  return confusion;
}

std::string to_string(train::Status status) {
  return Words{"running", "finished", "interrupted", "diverged"}[static_cast<std::size_t>(status)];
}

std::string describe(const train::Outcome& outcome) {
  const bool interrupted = outcome.status == train::Status::interrupted;
  return join(to_string(outcome.status), ": ", outcome.reason,
              interrupted ? "; continue with --resume" : "");
}

}  // namespace tickgraph::cli
