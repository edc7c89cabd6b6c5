#include <sys/wait.h>

#include <csignal>
#include <limits>

#include "formats/atomic_file.hpp"
#include "tickgraph/formats/model.hpp"
#include "train/runs.hpp"

namespace tickgraph::testing {
namespace {

namespace fs = std::filesystem;
using train::Existing;
using train::Status;
using RunFolder = train::Folder;

/// Scales the inputs by a factor from a generator of its own.
struct Jitter : train::Extension<double> {
  void state(train::Memory& memory) override { memory.keep("random", random); }
  Random random{3};
};

/// A run in which every kind of state matters: noise, statistics, a schedule, each extension, and
/// a delay that the hook ticks. It has 3 batches an epoch.
struct Experiment {
  explicit Experiment(const fs::path& path, Size epochs = 6, Size every = 1, Size units = 8)
      : model(true, 0, units) {
    const auto count = model.graph.delay({}, 1);
    count.feed(count + 0.125);
    const auto [training, validation] = blobs(30).split(0.7, {.shuffle = true});
    const auto jitter = std::make_shared<Jitter>();
    const auto hook = [this, jitter](const train::Batch& batch) {
      Numbers x = numbers(model.x.view());
      for (double& value : x)
        value *= jitter->random.uniform(0.9, 1.1) + Random(batch.seed).uniform();
      model.x.set(x);
      model.graph.tick();
      return true;
    };
    const optim::SGD<double> sgd(model.graph.flatten(),
                                 {.learning_rate = 0.3, .schedule = optim::cosine(40)});
    trainer.emplace(model.loss * count, sgd, training,
                    Options{.batch_size = 8,
                            .stop = train::after_epochs(epochs),
                            .monitored = {{"validation", validation}},
                            .folder = RunFolder(path, {Existing::resume}),
                            .checkpoint_every = every,
                            .catch_signals = true,
                            .hook = hook,
                            .progress = [this](const train::Progress& now) {
                              if (after_batch) after_batch((now.epoch - 1) * 3 + now.batch);
                            }});
    trainer->add(jitter);
    trainer->add(train::KeepBest<double>({"validation.loss"}));
    trainer->add(train::KeepEveryEpoch<double>());
    trainer->add(train::LowerRateOnPlateau<double>({"validation.loss"}, {2, 0.5}));
    trainer->add(train::AnnealMomentum<double>({0.6, 1, 4}));
  }

  Classifier model;
  std::optional<Trainer> trainer;
  std::function<void(std::size_t batches_done)> after_batch;
};

void check_same_run(const fs::path& found, const fs::path& expected) {
  for (const fs::path& name : {fs::path(RunFolder::last_model), fs::path(RunFolder::best_model),
                               RunFolder::epoch_model(2), fs::path(RunFolder::complete)}) {
    CAPTURE(name.string());
    CHECK((content_of(found / name) == content_of(expected / name)));
  }
  const auto ours = train::History::read(found / RunFolder::metrics);
  const auto theirs = train::History::read(expected / RunFolder::metrics);
  CHECK(column_of(ours, "validation.loss") == column_of(theirs, "validation.loss"));
  CHECK(ours.at(2, "batch_loss") == theirs.at(2, "batch_loss"));
  CHECK(std::ranges::is_sorted(column_of(ours, "seconds")));
}

TEST_CASE("a run that is interrupted after every batch ends with the same bits") {
  const Folder temporary;
  Experiment(temporary / "whole").trainer->run();
  std::size_t parts = 0;
  for (bool finished = false; !finished; ++parts) {
    Experiment part(temporary / "parts");
    part.after_batch = [&](std::size_t /*done*/) { part.trainer->interrupt(); };
    finished = part.trainer->run().status == Status::finished;
    CHECK(part.trainer->resumed() == (parts > 0));
    CHECK(fs::exists(temporary / "parts/complete") == finished);
  }
  CHECK(parts == 18);
  check_same_run(temporary / "parts", temporary / "whole");
}

// The fixture is the checkpoint of an Experiment that was interrupted after its eighth batch.
TEST_CASE("a checkpoint of version 1 still resumes, and ends as a run that never paused") {
  const Folder temporary;
  Experiment whole(temporary / "whole");
  whole.trainer->run();
  Experiment(temporary / "old", 1).trainer->run();
  fs::copy_file(fixture("version_1_checkpoint.safetensors"),
                temporary / "old" / RunFolder::checkpoint, fs::copy_options::overwrite_existing);
  Experiment old(temporary / "old");
  std::size_t batches = 0;
  old.after_batch = [&](std::size_t /*done*/) { ++batches; };
  old.trainer->run();
  CHECK(batches == 18 - 8);
  check_near(weights_of(old.model.graph), weights_of(whole.model.graph), 1e-9);
}

TEST_CASE("streams resume within an epoch, with what their delays held") {
  const Folder temporary;
  const auto run = [&](std::string_view name, bool pauses) {
    const Graph<double> g;
    const auto y = g.input("y", {any});
    const auto earlier = g.delay({any});
    const auto guess = earlier * g.parameter("w", 0.5);
    earlier.feed(guess + y);
    const auto loss = nn::MSE<double>()(guess, y);
    std::optional<Trainer> trainer;
    trainer.emplace(loss, optim::Adam<double>(g.flatten()), Data{{"y", {3, 1, 4, 1, 5, 9, 2}}},
                    Options{.batch_size = 2,
                            .stop = train::after_epochs(2),
                            .folder = RunFolder(temporary / name, {Existing::resume}),
                            .order = train::Order::streams,
                            .progress = [&](const train::Progress& /*now*/) {
                              if (pauses) trainer->interrupt();
                            }});
    return trainer->run().status;
  };
  run("whole", false);
  std::size_t pauses = 0;
  while (run("parts", true) == Status::interrupted) ++pauses;
  CHECK(pauses == 7);
  CHECK((content_of(temporary / "parts/last.safetensors") ==
         content_of(temporary / "whole/last.safetensors")));
}

TEST_CASE("a finished run can be moved, and resumed for more epochs") {
  const Folder temporary;
  Experiment(temporary / "whole").trainer->run();
  Experiment(temporary / "short", 2).trainer->run();
  fs::rename(temporary / "short", temporary / "moved");
  for (int round = 0; round < 2; ++round) {
    Experiment longer(temporary / "moved");
    longer.after_batch = [&](std::size_t done) {
      CHECK((round == 0 && done > 6));
      CHECK(!fs::exists(temporary / "moved/complete"));
    };
    CHECK(longer.trainer->run().status == Status::finished);
    check_same_run(temporary / "moved", temporary / "whole");
    CHECK(weights_of(load<double>(temporary / "moved/last.safetensors")) ==
          weights_of(longer.model.graph));
  }
}

TEST_CASE("a run that is killed at random moments ends with the same bits") {
  const Folder temporary;
  Experiment(temporary / "whole", 12).trainer->run();
  Random random(5);
  std::size_t kills = 0;
  for (std::size_t round = 0; round < 6; ++round) {
    const fs::path path = temporary / std::to_string(round);
    // The waits grow, so that a run gets through on a machine of any speed.
    for (double longest = 2000;; longest *= 1.15, ++kills) {
      const pid_t child = ::fork();
      REQUIRE(child >= 0);
      if (child == 0) {
        try {
          Experiment(path, 12, 1 + round % 3).trainer->run();
        } catch (...) {
          ::_exit(1);
        }
        ::_exit(0);
      }
      ::usleep(static_cast<useconds_t>(random.uniform(0, longest)));
      ::kill(child, SIGKILL);
      int status = 0;
      ::waitpid(child, &status, 0);
      if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) continue;
      REQUIRE(status == 0);
      break;
    }
    check_same_run(path, temporary / "whole");
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      CHECK(entry.path().extension() != ".tmp");
    }
  }
  CHECK(kills >= 6);
}

volatile std::sig_atomic_t signals_of_host = 0;
void count_signal(int /*signal*/) { signals_of_host = signals_of_host + 1; }

TEST_CASE("a signal leaves a checkpoint at its batch, and the program gets its handler back") {
  for (const int signal : {SIGINT, SIGTERM}) {
    const Folder temporary;
    const auto earlier = std::signal(signal, count_signal);
    {
      Experiment first(temporary / "run", 6, 100);
      first.after_batch = [&](std::size_t done) { CHECK((done != 5 || std::raise(signal) == 0)); };
      const train::Outcome outcome = first.trainer->run();
      CHECK(outcome.status == Status::interrupted);
      CHECK(outcome.signal == signal);
    }
    CHECK((std::signal(signal, earlier) == count_signal));
    Experiment second(temporary / "run");
    Rows done;
    second.after_batch = [&](std::size_t count) { done.push_back(count); };
    second.trainer->run_epoch();
    CHECK(done == Rows{6});
  }
}

TEST_CASE("a signal that the program ignores does not pause a run") {
  const Folder temporary;
  const auto earlier = std::signal(SIGINT, SIG_IGN);
  Experiment run(temporary / "run", 2);
  run.after_batch = [](std::size_t /*done*/) { std::raise(SIGINT); };
  CHECK(run.trainer->run().status == Status::finished);
  CHECK((std::signal(SIGINT, earlier) == SIG_IGN));
}

TEST_CASE("a second signal reaches the program within the batch, unless it echoes the first") {
  const Folder temporary;
  const auto earlier = std::signal(SIGTERM, count_signal);
  signals_of_host = 0;
  Experiment run(temporary / "run");
  run.after_batch = [](std::size_t /*done*/) {
    std::raise(SIGTERM);
    std::raise(SIGTERM);
    CHECK(int{signals_of_host} == 0);
    ::usleep(150'000);
    std::raise(SIGTERM);
    CHECK(int{signals_of_host} == 1);
  };
  CHECK(run.trainer->run().status == Status::interrupted);
  std::signal(SIGTERM, earlier);
}

/// Adds up the rows of history that the checkpoints hold.
struct SavedRows : train::Extension<double> {
  void on_save(Trainer& trainer) override {
    rows += trainer.history().size();
    epochs.push_back(trainer.epoch());
  }
  std::size_t rows = 0;
  Rows epochs;
};

TEST_CASE("what a run writes is linear in its epochs") {
  constexpr std::size_t epochs = 1000;
  const Folder temporary;
  const fs::path metrics = temporary / "run/metrics.csv";
  const Level model;
  Trainer trainer(model.loss, model.sgd, Data{{"y", {1, 2}}},
                  {.stop = train::after_epochs(epochs), .folder = RunFolder(temporary / "run")});
  const SavedRows& saved = trainer.add(SavedRows());
  trainer.add(OnMonitor([&](Trainer& /*trainer*/) {
    // A link keeps to the file that it was made for, and so tells whether that was ever replaced.
    if (trainer.epoch() == 0) fs::create_hard_link(metrics, temporary / "first.csv");
  }));
  trainer.run();
  CHECK((content_of(temporary / "first.csv") == trainer.history().csv()));
  CHECK((content_of(metrics) == trainer.history().csv()));
  CHECK(saved.epochs.at(100) == 100);
  CHECK(saved.epochs.back() == epochs);
  CHECK(saved.rows < 150 * epochs);  // A checkpoint after every epoch would make it 500 an epoch.
}

TEST_CASE("the metrics are whole again after their file is changed under a run") {
  const Folder temporary;
  const fs::path metrics = temporary / "run/metrics.csv";
  Experiment run(temporary / "run");
  run.trainer->run_epoch();
  SUBCASE("removed") { fs::remove(metrics); }
  SUBCASE("cut") { fs::resize_file(metrics, 9); }
  run.trainer->run_epoch();
  CHECK(content_of(metrics) == run.trainer->history().csv());
}

TEST_CASE("metrics are read without a line that is half written, and with infinities") {
  const Folder temporary;
  const auto read = [&](std::string_view last_line) {
    formats::replace_file(temporary / "metrics.csv", {"epoch,a,b\n0,inf,nan\n", last_line});
    return column_of(train::History::read(temporary / "metrics.csv"), "a");
  };
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK(read("1,0.2") == Numbers{infinity});
  CHECK(read("1,0.25,3") == Numbers{infinity, 0.25});
}

TEST_CASE("the best epoch follows new rows, in each copy of a history and for each criterion") {
  train::History history({"loss"});
  CHECK(!history.best_epoch({"loss"}));
  for (const double loss : {3.0, 2.0}) history.add({&loss, 1});
  CHECK(history.best_epoch({"loss"}) == 1);
  train::History copy = history;
  history.add(Numbers{1.5});
  copy.add(Numbers{4});
  CHECK(history.best_epoch({"loss"}) == 2);
  CHECK(copy.best_epoch({"loss"}) == 1);
  CHECK(history.best_epoch({.channel = "loss", .margin = 0.75}) == 1);
  CHECK(copy.best_epoch({.channel = "loss", .goal = train::Goal::highest}) == 2);
  CHECK(copy.best_epoch({.channel = "loss", .from_epoch = 2}) == 2);
  history.add(Numbers{1});
  CHECK(history.best_epoch({.channel = "loss", .margin = 0.75}) == 3);
}

TEST_CASE("the best file follows the checkpoint, not what a lost epoch wrote") {
  const Folder temporary;
  Experiment(temporary / "run", 2).trainer->run();
  const std::string best = content_of(temporary / "run/best.safetensors");
  formats::replace_file(temporary / "run/best.safetensors", {"of a later epoch"});
  Experiment(temporary / "run", 2).trainer->run();
  CHECK((content_of(temporary / "run/best.safetensors") == best));
}

TEST_CASE("a loss or a weight that is not finite stops the run, and the checkpoint stays") {
  const Folder temporary;
  const fs::path file = temporary / "run/checkpoint.safetensors";
  std::string good;
  Experiment run(temporary / "run");
  std::size_t ruined_after = 0;
  std::string reason;
  SUBCASE("within an epoch") {
    ruined_after = 7, reason = std::string("batch 2 is NaN in epoch 3");
  }
  SUBCASE("at its end") { ruined_after = 9, reason = std::string("'out.bias' is NaN in epoch 3"); }
  run.after_batch = [&](std::size_t done) {
    if (done != ruined_after) return;
    good = content_of(file);
    run.model.graph.parameter("out.bias").set(std::numeric_limits<double>::quiet_NaN());
  };
  const train::Outcome outcome = run.trainer->run();
  CHECK(outcome.status == Status::diverged);
  CHECK_MESSAGE(outcome.reason.ends_with(reason), outcome.reason);
  CHECK((content_of(file) == good));
  CHECK(!fs::exists(temporary / "run/last.safetensors"));
  CHECK(!fs::exists(temporary / "run/complete"));
}

TEST_CASE("a checkpoint that is damaged, or of another model, is refused and changes nothing") {
  const Folder temporary;
  const fs::path file = temporary / "run/checkpoint.safetensors";
  Experiment(temporary / "run", 1).trainer->run();
  const std::string whole = content_of(file);
  const auto check_resuming = [&](const std::string& bytes, Size units, std::string_view part,
                                  bool more_state = false) {
    formats::replace_file(file, {bytes});
    Experiment run(temporary / "run", 2, 1, units);
    if (more_state) run.trainer->add(Jitter());
    const Numbers before = weights_of(run.model.graph);
    check_error([&] { run.trainer->run(); }, {"cannot resume", "checkpoint.safetensors", part});
    CHECK(weights_of(run.model.graph) == before);
    CHECK((content_of(file) == bytes));
  };
  check_resuming(whole, 9, "'hidden.weight [2, 8]', but this run's is 'hidden.weight [2, 9]'");
  check_resuming(whole, 8, "lacks 'random#1'", true);
  check_resuming(content_of(temporary / "run/last.safetensors"), 8, "no checkpoint");
  std::string flipped = whole;
  flipped.back() ^= 1;
  check_resuming(flipped, 8, "damaged");
  for (std::size_t size = 0; size < whole.size(); size += whole.size() / 7) {
    check_resuming(whole.substr(0, size), 8, "");
  }
}

TEST_CASE("a run's folder is locked, and is overwritten only on request, into a backup") {
  const Folder temporary;
  const fs::path path = temporary / "a/run";
  {
    const RunFolder first(path);
    first.write("notes/first.txt", "one");
    for (const Existing existing : {Existing::refuse, Existing::resume, Existing::overwrite}) {
      check_error([&] { RunFolder(path, {existing}); }, {"a/run", "another run is using"});
    }
    check_error([&] { first.write("../out.txt", ""); }, {"within it"});
  }
  check_error([&] { RunFolder{path}; }, {"holds a run already"});
  CHECK(RunFolder(path, {Existing::resume}).backup().empty());
  RunFolder(path, {Existing::overwrite}).write("second.txt", "two");
  CHECK(RunFolder(path, {Existing::overwrite}).backup() == path / "backups/2");
  CHECK(content_of(path / "backups/1/notes/first.txt") == "one");
  CHECK(content_of(path / "backups/2/second.txt") == "two");

  // As a kill leaves it in the middle of a backup.
  RunFolder{path}.write("backups/unfinished/moved.txt", "");
  formats::replace_file(path / "waiting.txt", {""});
  CHECK(RunFolder(path, {Existing::resume}).backup() == path / "backups/3");
  CHECK(fs::exists(path / "backups/3/moved.txt"));
  CHECK(fs::exists(path / "backups/3/waiting.txt"));
}

TEST_CASE("a folder of other files, and a model that cannot be saved, are refused") {
  const Folder temporary;
  formats::replace_file(temporary / "thesis.tex", {"text"});
  check_error([&] { RunFolder(temporary / "", {Existing::overwrite}); }, {"'thesis.tex'"});
  check_error([&] { RunFolder{temporary / "thesis.tex"}; }, {"thesis.tex", "cannot use it"});
  CHECK(temporary.files() == 1);

  const Classifier model;
  nn::Linear<double>(1, {.name = "own", .activation = [](double x) { return x; }})(model.x);
  const optim::SGD<double> sgd(model.graph.flatten());
  check_error([&] { Trainer(model.loss, sgd, blobs(3), {.folder = RunFolder(temporary / "run")}); },
              {"able to save", "own"});
}

}  // namespace
}  // namespace tickgraph::testing
