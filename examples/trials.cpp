// Cuts a recording into trials by a table of onsets, and learns to tell their tasks apart from
// windows of them. It makes both files' content up, so that it needs no data.

#include "tickgraph/train/trials.hpp"

#include <unistd.h>

#include <cmath>
#include <fstream>
#include <iostream>
#include <vector>

#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/train/trainer.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
namespace train = tickgraph::train;

namespace {

constexpr double rate = 100;  // Rows in a second.
constexpr std::size_t window = 20;

/// One channel, with a fast rhythm while the subject moves and a slow one at rest.
train::Array<> record(const std::filesystem::path& table) {
  std::ofstream events(table);
  events << "onset\ttask\n";
  tg::Random random;
  std::vector<float> values;
  for (int trial = 0; trial < 20; ++trial) {
    const bool moves = trial % 2 == 1;
    events << static_cast<double>(values.size()) / rate << (moves ? "\tmove\n" : "\trest\n");
    for (auto left = 100 + random.below(100); left > 0; --left) {
      const double phase = (moves ? 1.3 : 0.6) * static_cast<double>(left);
      values.push_back(static_cast<float>(std::sin(phase) + 0.5 * random.normal()));
    }
  }
  return train::Array(values, {values.size()});
}

train::Data<> windows_of(std::span<const train::Trial<>> trials) {
  std::vector<float> values;
  std::vector<float> labels;
  for (const auto& trial : trials) {
    const auto windows = trial.rows.windows({.length = window, .stride = 3, .horizon = 0});
    for (std::size_t i = 0; i < windows.rows(); ++i) {
      values.insert(values.end(), windows[i].begin(), windows[i].end());
      labels.push_back(static_cast<float>(trial.label));
    }
  }
  return {{"x", train::Array(values, {labels.size(), window})}, {"label", labels}};
}

}  // namespace

int main() {
  const auto table =
      std::filesystem::temp_directory_path() / ("events-" + std::to_string(::getpid()) + ".tsv");
  const auto trials = train::cut_trials(
      record(table), table, {.rate = rate, .max_length = 150, .onset = "onset", .label = "task"});
  std::filesystem::remove(table);
  for (const auto& trial : std::span(trials).first(3)) {
    std::cout << trial.word << ": " << trial.rows.rows() << " rows from " << trial.first << '\n';
  }

  // Whole trials are held out, since windows of one trial overlap.
  const auto training = windows_of(std::span(trials).first(14));
  const auto test = windows_of(std::span(trials).last(6));

  const tg::Graph g;
  const auto hidden = nn::Linear(16, {.activation = "relu"})(g.input("x", {tg::any, window}));
  const auto logits = nn::Linear(2)(hidden);
  const auto label = g.input("label", {tg::any});
  train::Trainer trainer(nn::cross_entropy(logits, label),
                         tg::optim::Adam(g.flatten(), {.learning_rate = 1e-2}), training,
                         {.stop = train::after_epochs(20),
                          .monitored = {{"test", test}},
                          .channels = {train::accuracy(logits, label)}});
  trainer.run();
  const double accuracy = trainer.history().last("test.accuracy");
  std::cout << "test accuracy " << accuracy << '\n';
  return accuracy > 0.95 ? 0 : 1;
}
