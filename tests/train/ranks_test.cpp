// Every rank runs every test, so a test must make the same collective calls on all of them.

#include <csignal>

#include "formats/dtype.hpp"
#include "tickgraph/mpi/world.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/optim/lbfgs.hpp"
#include "train/runs.hpp"

namespace tickgraph::testing {
namespace {

namespace fs = std::filesystem;
using Ranks = std::shared_ptr<Communicator>;
using train::Status;

/// A new communicator, since a failure spoils one. The first keeps MPI alive until the end.
Ranks new_ranks() {
  static const Ranks first = mpi::world();
  REQUIRE(mpi::launched());
  REQUIRE(first->size() > 1);
  return mpi::world();
}

bool is_last(const Ranks& ranks) { return ranks->rank() + 1 == ranks->size(); }

void check_alike(const Ranks& ranks, const Numbers& own) {
  std::string bytes(formats::bytes_of<double>(own));
  ranks->broadcast(bytes);
  CHECK((bytes == formats::bytes_of<double>(own)));
}

/// Three epochs in batches of 8, 8 and 1, so that some ranks get nothing of the last.
struct Job {
  Job(const Ranks& ranks, bool noisy, Options options = {})
      : model(noisy, ranks ? ranks->rank() : 0) {
    options.batch_size = 8;
    options.stop = train::after_epochs(3);
    options.monitored = {{"all", blobs(30)}};
    options.channels = {train::accuracy(model.logits, model.label),
                        train::gradient_norm(model.loss)};
    options.communicator = ranks;
    trainer.emplace(
        model.loss,
        optim::SGD<double>(model.graph.flatten(), {.learning_rate = 0.1, .momentum = 0.5}),
        blobs(17), options);
  }

  Classifier model;
  std::optional<Trainer> trainer;
};

Options resuming(const Ranks& ranks, const fs::path& path) {
  return {.folder = train::Folder(path, {train::Existing::resume, ranks}), .catch_signals = true};
}

TEST_CASE("sharded batches give the one-process result, from rank 0's initial weights") {
  const Ranks ranks = new_ranks();
  Job alone(nullptr, false);
  Job together(ranks, false);
  alone.trainer->run();
  together.trainer->run();
  check_near(weights_of(together.model.graph), weights_of(alone.model.graph));
  check_alike(ranks, weights_of(together.model.graph));
  for (const char* channel : {"all.loss", "all.accuracy", "all.gradient_norm"}) {
    check_near(column_of(together.trainer->history(), channel),
               column_of(alone.trainer->history(), channel));
  }
  check_near({together.trainer->history().last("batch_loss")},
             {alone.trainer->history().last("batch_loss")});
  CHECK(together.trainer->times().communication > 0);
  CHECK(alone.trainer->times().communication == 0);
}

TEST_CASE("batch norm sees one shard, and its running statistics are the shards' weighted means") {
  const Ranks ranks = new_ranks();
  const Graph<float> g;
  const nn::BatchNorm<float> norm({.momentum = 0});
  const auto x = g.input("x", {any, 1});
  const auto loss = nn::MSE<float>()(norm(x), x);
  train::Trainer(loss, optim::SGD(g.flatten()), train::Data<>{{"x", {0, 1, 2, 3, 4}}},
                 {.order = train::Order::sequential, .communicator = ranks})
      .run_epoch();
  // The shards are {0 1 2} {3 4}, or {0 1} {2 3} {4}. The whole batch has a variance of 2.
  const double variance = ranks->size() == 2 ? (3 * 2.0 / 3 + 2 * 0.25) / 5 : 4 * 0.25 / 5;
  CHECK(norm.running_mean().view()[0] == doctest::Approx(2));
  CHECK(norm.running_variance().view()[0] == doctest::Approx(variance));
}

TEST_CASE("each rank has noise of its own") {
  const Ranks ranks = new_ranks();
  const Graph<double> g;
  const auto x = g.input("x", {any, 64});
  const auto kept = nn::Dropout<double>(0.5)(x);
  Numbers mask;
  const auto loss = nn::MSE<double>()(kept * g.parameter("w", 1), x);
  Trainer(loss, optim::SGD<double>(g.flatten()),
          Data{{"x", Array(Numbers(ranks->size() * 64, 1), {ranks->size(), 64})}},
          {.hook = [&](const auto& /*batch*/) { return mask = numbers(kept.view()), true; },
           .communicator = ranks})
      .run_epoch();
  std::string first(formats::bytes_of<double>(mask));
  ranks->broadcast(first);
  CHECK((first == formats::bytes_of<double>(mask)) == (ranks->rank() == 0));
}

TEST_CASE("a skip or a stop on one rank is that of all") {
  const Ranks ranks = new_ranks();
  const auto hook = [&](const train::Batch& batch) { return !is_last(ranks) || batch.index != 1; };
  Job job(ranks, false, {.hook = hook});
  job.trainer->add(OnMonitor([&](Trainer& trainer) {
    if (is_last(ranks) && trainer.epoch() == 2) trainer.stop("enough");
  }));
  CHECK(job.trainer->run().status == Status::finished);
  CHECK(job.trainer->optimizer().steps() == 4);
}

TEST_CASE("after a signal or a failure on one rank, the job resumes to the same bits") {
  const Folder temporary;  // Each rank has another, and only rank 0 may use its own.
  Numbers expected;
  {
    Job whole(new_ranks(), true);
    whole.trainer->run();
    expected = weights_of(whole.model.graph);
  }
  for (const bool fails : {false, true}) {
    const Ranks ranks = new_ranks();
    Options options = resuming(ranks, temporary / "run");
    options.hook = [&](const train::Batch& batch) {
      if (!is_last(ranks) || batch.index != 1) return true;
      if (batch.epoch == 2 && !fails) CHECK(std::raise(SIGTERM) == 0);
      if (batch.epoch == 3) throw Error("the disk is gone");
      return true;
    };
    Job part(ranks, true, options);
    if (fails) {
      const std::string blame = detail::join("rank ", ranks->size() - 1, " failed");
      check_error([&] { part.trainer->run(); }, {"the disk is gone", is_last(ranks) ? "" : blame});
    } else {
      CHECK(part.trainer->run().signal == SIGTERM);
    }
  }
  const Ranks ranks = new_ranks();
  Job rest(ranks, true, resuming(ranks, temporary / "run"));
  CHECK(!rest.trainer->run_epoch());
  CHECK(weights_of(rest.model.graph) == expected);
  check_alike(ranks, expected);
  CHECK(temporary.files() == (ranks->rank() == 0 ? 1 : 0));
}

TEST_CASE("no rank waits for one that has left, cannot open the folder, or does something else") {
  Numbers values(3);
  if (const Ranks ranks = new_ranks(); !is_last(ranks)) {
    check_error([&] { ranks->sum(values); }, {"ended while the others"});
    check_error([&] { ranks->sum(values); }, {"ended while the others"});
  }
  const Folder temporary;
  const train::Folder taken(temporary / "run");
  const Ranks ranks = new_ranks();
  check_error([&] { Job(ranks, false, resuming(ranks, temporary / "run")).trainer->run(); },
              {"another run is using"});

  const Ranks others = new_ranks();
  values.resize(others->rank());
  check_error([&] { others->sum(values); }, {"the same calls"});
  check_error([] { Job(new_ranks(), false, {.order = train::Order::streams}); }, {"single rank"});
}

TEST_CASE("an objective over unequal parts is the one over all the samples") {
  const Ranks ranks = new_ranks();
  const Data all = blobs(40);
  const std::size_t rank = ranks->rank();
  const Data own = all.slice(3 * rank, is_last(ranks) ? 40 : 3 * (rank + 1));
  const Classifier alone;
  const Classifier part(false, rank);
  const auto check_same = [](const Objective& sharded, const Objective& whole) {
    Numbers found(whole.size());
    Numbers expected(whole.size());
    const Numbers point = sharded.point();
    CHECK(point == whole.point());
    check_near({sharded(point.data(), found.data()), sharded(point.data())},
               Numbers(2, whole(point.data(), expected.data())));
    check_near(found, expected);
    CHECK(sharded.sample_count() == 40);
    sharded.hessian_product(point.data(), point.data(), found.data());
    whole.hessian_product(point.data(), point.data(), expected.data());
    check_near(found, expected);
  };
  const Objective whole(alone.graph, alone.loss, all);
  const Objective sharded(part.graph, part.loss, own, {.chunk = 8, .communicator = ranks});
  check_same(sharded, whole);
  check_same(Objective::least_squares(part.graph, part.logits, own, {.communicator = ranks}),
             Objective::least_squares(alone.graph, alone.logits, all));

  const auto lagrangian_of = [](const Classifier& model, const Data& data, const Ranks& among) {
    const Var<double> weight = model.graph.parameter(model.graph.parameters().front());
    nn::sum(weight * weight * weight).named("cubes");
    const Objective f(model.graph, model.loss, data,
                      {.communicator = among, .constraints = {{"cubes", 0, 1}}});
    Numbers hessian(f.size() * f.size());
    f.lagrangian_hessian(f.point().data(), 2, Numbers{3}.data(), hessian.data());
    return hessian;
  };
  check_near(lagrangian_of(part, own, ranks), lagrangian_of(alone, all, nullptr));

  optim::lbfgs(whole, {.max_iterations = 8});
  CHECK(optim::lbfgs(sharded, {.max_iterations = 8}).iterations == 8);
  check_near(sharded.point(), whole.point(), 1e-8);
  check_alike(ranks, sharded.point());
  check_error([&] { sharded.batch(Rows{0}, sharded.point().data()); }, {"no batches"});

  const Samples<double> broken(1, [&](const Graph<double>& graph, auto rows) {
    if (is_last(ranks)) throw Error("unreadable");
    Samples<double>(own).load(graph, rows);
  });
  check_error(
      [&] { optim::lbfgs(Objective(part.graph, part.loss, broken, {.communicator = ranks})); },
      {"unreadable"});
}

}  // namespace
}  // namespace tickgraph::testing
