#include <limits>

#include "support/allocations.hpp"
#include "train/runs.hpp"

namespace tickgraph::testing {
namespace {

using train::after_epochs;
using train::Batch;
using train::Order;
using train::Status;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The rows of each batch of two epochs over 7 rows.
std::vector<Rows> batches_of(Order order, Seed seed = 0) {
  const Level model;
  std::vector<Rows> seen;
  const auto note = [&](const Batch& batch) {
    seen.emplace_back(batch.rows.begin(), batch.rows.end());
    CHECK(numbers(model.y.view()) == numbers(batch.rows));
    CHECK(model.graph.training());
    return true;
  };
  Trainer(model.loss, model.sgd, Data{{"y", Numbers{0, 1, 2, 3, 4, 5, 6}}},
          {.batch_size = 3, .stop = after_epochs(2), .order = order, .seed = seed, .hook = note})
      .run();
  CHECK(!model.graph.training());
  return seen;
}

train::History history_of(const std::string& channel, const Numbers& values) {
  train::History history({channel});
  for (const double& value : values) history.add({&value, 1});
  return history;
}

TEST_CASE("an epoch has every row once, in a new order, and ends with the short batch") {
  const std::vector<Rows> seen = batches_of(Order::shuffled);
  REQUIRE(seen.size() == 6);
  for (const std::size_t first : {0, 3}) {
    Rows all;
    for (std::size_t i = first; i < first + 3; ++i) {
      all.insert(all.end(), seen[i].begin(), seen[i].end());
    }
    CHECK(seen[first + 2].size() == 1);
    CHECK(std::ranges::is_permutation(all, Rows{0, 1, 2, 3, 4, 5, 6}));
  }
  CHECK(seen[0] != seen[3]);
  CHECK(seen == batches_of(Order::shuffled));
  CHECK(seen != batches_of(Order::shuffled, 1));
  CHECK(batches_of(Order::sequential)[4] == Rows{3, 4, 5});
  CHECK(batches_of(Order::streams) ==
        std::vector<Rows>{{0, 3, 5}, {1, 4, 6}, {2}, {0, 3, 5}, {1, 4, 6}, {2}});
}

TEST_CASE("the trainer gives the bits of a bare loop, whatever it monitors") {
  const Data data = blobs(20);
  const Classifier trained(true);
  std::vector<Rows> seen;
  Trainer(trained.loss, optim::Adam<double>(trained.graph.flatten()), data,
          {.batch_size = 8,
           .stop = after_epochs(3),
           .monitored = {{"all", data}},
           .channels = {train::gradient_norm(trained.loss)},
           .hook =
               [&](const Batch& batch) {
                 seen.emplace_back(batch.rows.begin(), batch.rows.end());
                 return true;
               }})
      .run();

  const Classifier bare(true);
  const optim::Adam<double> adam(bare.graph.flatten());
  bare.graph.set_training(true);
  for (const Rows& rows : seen) {
    bare.x.set(numbers(data["x"].select(rows)));
    bare.label.set(numbers(data["label"].select(rows)));
    bare.graph.backward(bare.loss);
    adam.step();
  }
  CHECK(adam.steps() == 9);
  CHECK(weights_of(trained.graph) == weights_of(bare.graph));
}

TEST_CASE("the monitor measures before the first epoch and after each") {
  // Each step takes w half of the way to 4: 0, 2, 3.
  const Level model;
  const Data data{{"y", Numbers{3, 5}}};
  const auto w = [&] { return model.w.item(); };
  Trainer trainer(model.loss, model.sgd, data,
                  {.batch_size = 2,
                   .stop = after_epochs(2),
                   .monitored = {{"own", data}, {"other", Data{{"y", Numbers{0, 0, 3}}}}},
                   .channels = {train::gradient_norm(model.loss), train::gauge("w", w),
                                train::mean("y", model.y)}});
  CHECK(trainer.run_epoch());
  CHECK(trainer.epoch() == 1);
  CHECK(!trainer.run_epoch());
  CHECK(!trainer.run_epoch());
  CHECK(trainer.outcome().reason == "reached 2 epochs");

  const train::History& history = trainer.history();
  CHECK(history.channels() == Words{"own.loss", "own.gradient_norm", "own.y", "other.loss",
                                    "other.gradient_norm", "other.y", "w", "batch_loss",
                                    "learning_rate", "seconds"});
  check_near(column_of(history, "w"), {0, 2, 3});
  check_near(column_of(history, "own.loss"), {17, 5, 2});
  check_near(column_of(history, "other.loss"), {3, 3, 6});
  check_near(column_of(history, "other.gradient_norm"), {2, 2, 4});
  check_near(column_of(history, "other.y"), {1, 1, 1});
  check_near(column_of(history, "learning_rate"), {0.25, 0.25, 0.25});
  CHECK(std::isnan(history.at(0, "batch_loss")));
  CHECK(history.at(1, "batch_loss") == 17);
  CHECK(history.at(2, "batch_loss") == 5);
  CHECK(history.at(2, "seconds") > history.at(0, "seconds"));
}

TEST_CASE("accuracy takes labels, one-hot targets and single scores") {
  const auto measure = [](const Array& scores, const Array& targets) {
    const Graph<double> g;
    const auto open = [](Shape shape) { return shape[0] = any, shape; };
    const auto s = g.input("s", open(scores.shape()));
    const auto t = g.input("t", open(targets.shape()));
    return train::evaluate(g, Data{{"s", scores}, {"t", targets}},
                           {train::accuracy(s, t), train::error_rate(s, t)}, {.batch_size = 3});
  };
  const Array scores({1, 2, 4, 3, 5, 6, not_a_number, 0}, {4, 2});
  CHECK(measure(scores, Array({1, 0, 1, 0}, {4})) == Numbers{0.75, 0.25});
  CHECK(measure(scores, Array({0, 1, 0, 1, 1, 0, 1, 0}, {4, 2})) == Numbers{0.25, 0.75});
  CHECK(measure(Array({-1, 0.2, 3, -2}, {4, 1}), Array({0, 1, 1, 1}, {4})) == Numbers{0.75, 0.25});
  check_error([&] { measure(scores, Array(Numbers(12), {4, 3})); }, {"accuracy", "[3, 3]"});
}

TEST_CASE("accuracy leaves out the rows with an ignored label") {
  const Graph<double> g;
  const auto s = g.input("s", {any, 2});
  const auto t = g.input("t", {any});
  const Data data{{"s", Array({1, 2, 1, 2, 1, 2, 1, 2, 1, 2}, {5, 2})},
                  {"t", Array({1, -100, 0, 1, 1}, {5})}};
  CHECK(train::evaluate(
            g, data, {train::accuracy(s, t, 0, {-100}), train::error_rate(s, t, 0, {-100, 0})}) ==
        Numbers{0.75, 0});
}

TEST_CASE("a hook alters one batch and skips another") {
  const Level model;
  Trainer trainer(model.loss, model.sgd, Data{{"y", Numbers{100, 100, 4}}},
                  {.batch_size = 1, .order = Order::sequential, .hook = [&](const Batch& batch) {
                     if (batch.index == 0) model.y.set({8});
                     return batch.index != 1;
                   }});
  trainer.run_epoch();
  CHECK(model.sgd.steps() == 2);
  CHECK(model.w.item() == 4);
  CHECK(trainer.history().last("batch_loss") == 32);
}

TEST_CASE("a user's algorithm replaces the step, and ends the run within an epoch") {
  struct Signs : train::Algorithm<double> {
    double learn(Trainer& trainer, const Batch& /*batch*/) override {
      const double loss = trainer.compute_gradient();
      const Flat<double>& flat = trainer.optimizer().flat();
      flat.edit()[0] -= std::copysign(1, flat.gradients()[0]);
      if (flat.values()[0] == 5) trainer.stop("arrived");
      return loss;
    }
  };
  const Level model;
  Trainer trainer(model.loss, model.sgd, Data{{"y", Numbers{9, 9, 9}}},
                  {.batch_size = 1, .algorithm = std::make_shared<Signs>()});
  CHECK(trainer.run().reason == "arrived");
  CHECK(model.w.item() == 5);
  CHECK(model.sgd.steps() == 0);
  CHECK(trainer.history().size() == 3);
  check_error([&] { trainer.compute_gradient(); }, {"needs a batch"});
}

TEST_CASE("streams carry their delays from batch to batch, into the short last one too") {
  const Graph<double> g;
  const auto y = g.input("y", {any});
  const auto total = g.delay({any}, 0, {.steps = 2});
  total.feed(total + y);
  const auto loss = nn::MSE<double>()(total * g.parameter("w", 0), y);
  const Data data{{"y", Numbers{1, 2, 3, 4, 10, 20, 30}}};
  std::vector<Numbers> seen;
  Trainer trainer(loss, optim::SGD<double>(g.flatten()), data,
                  {.batch_size = 2,
                   .stop = after_epochs(2),
                   .monitored = {{"all", data}},
                   .channels = {train::mean("total", total)},
                   .order = Order::streams,
                   .hook = [&](const Batch& /*batch*/) {
                     seen.push_back(numbers(total.view()));
                     return true;
                   }});
  trainer.run();
  const std::vector<Numbers> epoch{{0, 0}, {0, 0}, {1, 10}, {2}};
  CHECK(std::vector(seen.begin() + 4, seen.end()) == epoch);
  CHECK(trainer.history().last("all.total") == doctest::Approx(13.0 / 7));
  CHECK(numbers(total.view()) == Numbers{0});
}

TEST_CASE("stopping rules hold when they should, and combine") {
  const train::History history = history_of("loss", {5, 3, 2.95, not_a_number, 4});
  CHECK(after_epochs(4)(history) == "reached 4 epochs");
  CHECK(!after_epochs(5)(history));
  CHECK(train::on_reaching("loss", 4)(history));
  CHECK(!train::on_reaching("loss", 3.9)(history));
  CHECK(train::on_reaching("loss", 3.9, train::Goal::highest)(history));
  CHECK(train::on_reaching("a.accuracy", 0.8)(history_of("a.accuracy", {0.9})));
  CHECK(train::no_improvement({"loss"}, 2)(history));
  CHECK(!train::no_improvement({"loss"}, 3)(history));
  CHECK(train::no_improvement({.channel = "loss", .margin = 0.1}, 3)(history));
  CHECK(!train::no_improvement({.channel = "loss", .from_epoch = 9}, 1)(history));
  CHECK(train::after_seconds(2)(history_of("seconds", {0, 2})));
  CHECK(!train::after_seconds(3)(history_of("seconds", {0, 2})));

  const train::Stop own("own", [](const train::History& h) { return h.size() == 5; });
  CHECK((after_epochs(9) || own)(history) == "own");
  CHECK(!(after_epochs(9) && own)(history));
  CHECK((train::Stop() && after_epochs(1) && own)(history) == "reached 1 epoch, and own");
  check_error([&] { (own || train::on_reaching("los", 1))(history); }, {"one of loss", "'los'"});
}

TEST_CASE("a history reads back from its CSV exactly") {
  train::History history({"a, \"b\"", "größe"});
  history.add(Numbers{not_a_number, 0.1 + 0.2});
  history.add(Numbers{-std::numeric_limits<double>::infinity(), 1e-300});
  const Folder temporary;
  const train::Folder folder(temporary / "run");
  folder.write("m.csv", history.csv());
  CHECK(train::History::read(folder.path() / "m.csv").csv() == history.csv());
  folder.write("m.csv", "epoch,loss\n0,1\n2,1\n");
  check_error([&] { train::History::read(folder.path() / "m.csv"); }, {"m.csv", "count from 0"});
  check_error([] { train::History({"=1+1"}); }, {"must not start with"});
  check_error([] { train::History({"a", "a"}); }, {"'a' twice"});
}

TEST_CASE("the best model is kept from a given epoch on, the lowest or the highest") {
  const Level model;
  const Data near{{"y", Numbers{2}}};
  Trainer trainer(model.loss, model.sgd, Data{{"y", Numbers{4}}},
                  {.stop = after_epochs(4), .monitored = {{"near", near}}});
  using Best = train::KeepBest<double>;
  const Best& lowest = trainer.add(Best({"near.loss"}));
  const Best& late = trainer.add(Best({.channel = "near.loss", .from_epoch = 2}));
  const Best& highest = trainer.add(Best({"near.loss", train::Goal::highest}));
  check_error([&] { lowest.restore(model.graph); }, {"no epoch"});
  trainer.run();
  for (const auto& [best, epoch, w] :
       {std::tuple{&lowest, 1U, 2}, {&late, 2U, 3}, {&highest, 0U, 0}}) {
    CHECK(best->epoch() == epoch);
    best->restore(model.graph);
    CHECK(model.w.item() == w);
  }
}

TEST_CASE("the rate falls on a plateau, down to its floor, and the momentum follows a line") {
  const Level model(1);
  Trainer trainer(model.loss, model.sgd, Data{{"y", Numbers{0}}}, {.stop = after_epochs(7)});
  trainer.add(train::LowerRateOnPlateau<double>({"batch_loss"}, {2, 0.5, 0.2}));
  trainer.add(train::AnnealMomentum<double>({.momentum = 0.8, .from_epoch = 1, .to_epoch = 5}));
  Numbers rates;
  Numbers momenta;
  trainer.add(OnMonitor([&](Trainer& /*trainer*/) {
    rates.push_back(model.sgd.learning_rate());
    momenta.push_back(model.sgd.momentum());
  }));
  trainer.run();
  CHECK(rates == Numbers{1, 1, 1, 0.5, 0.5, 0.25, 0.25, 0.2});
  check_near(momenta, {0, 0, 0.2, 0.4, 0.6, 0.8, 0.8, 0.8});
}

TEST_CASE("batches allocate nothing") {
  const Classifier model(true);
  std::vector<std::size_t> counts;
  counts.reserve(10);
  Trainer trainer(model.loss, optim::Adam<double>(model.graph.flatten()), blobs(18),
                  {.batch_size = 4, .stop = after_epochs(2), .progress = [&](const auto& /*now*/) {
                     counts.push_back(allocations());
                   }});
  trainer.run();
  CHECK(counts.at(5) == counts.at(9));
}

TEST_CASE("mistakes are refused before any training") {
  const Level model;
  const Data data{{"y", Numbers{1}}};
  const auto run = [&](const Options& options) {
    Trainer(model.loss, model.sgd, data, options).run_epoch();
  };
  check_error([&] { run({.batch_size = 0}); }, {"batch_size", "at least 1"});
  check_error([&] { run({.checkpoint_every = 0}); }, {"checkpoint_every"});
  check_error([&] { run({.stop = train::no_improvement({"test.loss"}, 3)}); }, {"'test.loss'"});
  check_error([&] { run({.channels = {train::mean("y", model.y)}}); }, {"needs a data set"});
  check_error([&] { Trainer(model.loss, Level().sgd, data); }, {"the optimizer must hold"});
  check_error([&] { Trainer(Classifier().logits, model.sgd, data); }, {"Trainer"});

  Trainer trainer(model.loss, optim::Adagrad<double>(model.graph.flatten()), data);
  trainer.add(train::AnnealMomentum<double>());
  check_error([&] { trainer.run(); }, {"Adagrad", "momentum"});
  check_error([&] { trainer.run(); }, {"cannot go on"});
  CHECK(model.w.item() == 0);
}

}  // namespace
}  // namespace tickgraph::testing
