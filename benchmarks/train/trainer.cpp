// What the trainer adds to the bare loop of the workload `mlp`, on 60,000 random images. Under
// mpirun: the time of an epoch, and the part of it spent communicating.
//
//   bench_trainer [BATCH_SIZE]

#include "tickgraph/train/trainer.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "tickgraph/modules/cross_entropy.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/mpi/world.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/train/data.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
namespace train = tickgraph::train;

namespace {

constexpr std::size_t rows = 60'000;
constexpr std::size_t pixels = 784;
constexpr std::size_t rounds = 7;

struct Perceptron {
  tg::Graph<> g;
  tg::Var<> x = g.input("x", {tg::any, pixels});
  tg::Var<> label = g.input("label", {tg::any});
  tg::Var<> first = nn::Linear(256, {.activation = "relu"})(x);
  tg::Var<> second = nn::Linear(128, {.activation = "relu"})(first);
  tg::Var<> loss = nn::CrossEntropy()(nn::Linear(10)(second), label);
  tg::optim::Adam<> adam{g.flatten()};

  void step(std::span<const float> images, std::span<const float> labels) const {
    x.set(images);
    label.set(labels);
    g.backward(loss);
    adam.step();
  }
};

train::Data<> random_images() {
  tg::Random random;
  std::vector<float> images(rows * pixels);
  std::vector<float> labels(rows);
  for (float& pixel : images) pixel = static_cast<float>(random.uniform());
  for (float& label : labels) label = static_cast<float>(random.below(10));
  return {{"x", train::Array(std::move(images), {rows, pixels})}, {"label", labels}};
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void report(const char* name, std::vector<double> values, const char* unit) {
  std::sort(values.begin(), values.end());
  std::printf("%-52s %8.3f %s  (quartiles %.3f to %.3f)\n", name, values[values.size() / 2], unit,
              values[values.size() / 4], values[values.size() * 3 / 4]);
}

/// The loop that a user would write, a batch at a time.
class BareLoop {
 public:
  BareLoop(const Perceptron& model, const train::Data<>& data, std::size_t batch_size,
           bool shuffles)
      : model_(model),
        data_(data),
        shuffles_(shuffles),
        images_(batch_size * pixels),
        labels_(batch_size) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  void step(std::size_t batch) {
    const std::size_t first = batch * labels_.size();
    const std::size_t count = std::min(labels_.size(), rows - first);
    const float* images = data_["x"][0].data();
    const float* labels = data_["label"][0].data();
    if (!shuffles_) {
      model_.step({images + first * pixels, count * pixels}, {labels + first, count});
      return;
    }
    if (batch == 0) std::shuffle(order_.begin(), order_.end(), random_);
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(images + order_[first + i] * pixels, pixels, images_.data() + i * pixels);
      labels_[i] = labels[order_[first + i]];
    }
    model_.step({images_.data(), count * pixels}, {labels_.data(), count});
  }

 private:
  const Perceptron& model_;
  const train::Data<>& data_;
  bool shuffles_;
  std::vector<float> images_;
  std::vector<float> labels_;
  std::vector<std::size_t> order_ = std::vector<std::size_t>(rows);
  tg::Random random_{1};
};

/// A machine's speed drifts by more than the difference that is sought. So the two train one model
/// and take turns within each epoch: after every 16 batches, the bare loop catches up.
void compare(const char* name, const train::Data<>& data, train::TrainerOptions<> options,
             bool bare_shuffles) {
  const Perceptron model;
  BareLoop bare(model, data, options.batch_size, bare_shuffles);
  std::size_t done = 0;
  double bare_seconds = 0;
  options.progress = [&](const train::Progress& now) {
    if (now.batch % 16 != 0 && now.batch != now.batches) return;
    bare_seconds += seconds_of([&] {
      while (done < now.batch) bare.step(done++);
    });
  };
  train::Trainer trainer(model.loss, model.adam, data, options);
  trainer.run_epoch();
  std::vector<double> added;
  for (std::size_t round = 0; round < rounds; ++round) {
    done = 0;
    bare_seconds = 0;
    const double both = seconds_of([&] { trainer.run_epoch(); });
    added.push_back(100 * ((both - bare_seconds) / bare_seconds - 1));
  }
  report(name, added, "%");
}

void compare_with_loops(const train::Data<>& data, std::size_t batch_size) {
  const auto path =
      std::filesystem::temp_directory_path() / ("bench_trainer-" + std::to_string(::getpid()));
  compare("The trainer adds", data, {.batch_size = batch_size}, true);
  compare("With a checkpoint every epoch", data,
          {.batch_size = batch_size, .folder = train::Folder(path)}, true);
  compare("To a loop that neither shuffles nor gathers", data, {.batch_size = batch_size}, false);
  std::filesystem::remove_all(path);
}

[[maybe_unused]] void time_ranks(const train::Data<>& data, std::size_t batch_size,
                                 const std::shared_ptr<tg::Communicator>& ranks) {
  const Perceptron model;
  train::Trainer trainer(model.loss, model.adam, data,
                         {.batch_size = batch_size, .communicator = ranks});
  trainer.run_epoch();
  std::vector<double> epochs;
  std::vector<double> shares;
  for (std::size_t round = 0; round < rounds; ++round) {
    const double before = trainer.times().communication;
    epochs.push_back(seconds_of([&] { trainer.run_epoch(); }));
    shares.push_back(100 * (trainer.times().communication - before) / epochs.back());
  }
  if (ranks->rank() != 0) return;
  report("An epoch", epochs, "s");
  report("Communicating and waiting, on rank 0", shares, "%");
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t batch_size = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 128;
  if (batch_size == 0 || batch_size > rows) {
    std::fprintf(stderr, "The batch size must be from 1 to %zu.\n", rows);
    return 2;
  }
#ifdef WITH_MPI
  if (tg::mpi::launched()) {
    time_ranks(random_images(), batch_size, tg::mpi::world());
    return 0;
  }
#endif
  compare_with_loops(random_images(), batch_size);
}
