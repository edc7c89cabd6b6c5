#include <filesystem>

#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/losses.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/train/data.hpp"
#include "tickgraph/train/extensions.hpp"
#include "tickgraph/train/trainer.hpp"

namespace {

namespace train = tg::train;

/// Fits 8 numbers to `targets`, in a run that keeps its files and watches its history in each way.
std::vector<float> fit(const std::vector<float>& targets, std::size_t epochs,
                       const std::filesystem::path& folder) {
  const tg::Graph g;
  const tg::Shape shape{1, targets.size()};
  const auto fitted = g.parameter("fitted", {std::vector<float>(targets.size()), shape});
  const auto loss = tg::nn::MSE()(fitted, g.input("targets", {tg::any, targets.size()}));
  const train::Data<> data{{"targets", train::Array<>(targets, shape)}};
  const train::Criterion best{"train.loss"};
  std::filesystem::remove_all(folder);
  train::Trainer trainer(
      loss, tg::optim::SGD(g.flatten(), {.learning_rate = 1}), data,
      {.stop = train::after_epochs(epochs) || train::no_improvement(best, epochs),
       .monitored = {{"train", data}},
       .folder = train::Folder(folder)});
  trainer.add(train::KeepBest(best));
  trainer.add(train::LowerRateOnPlateau(best));
  trainer.run();
  return {fitted.view().begin(), fitted.view().end()};
}

}  // namespace

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const std::size_t epochs = side.setting("epochs");
  const auto targets = side.array("x").values;
  const auto folder = side.file("run of " + std::to_string(epochs));
  side.result("fitted", fit(targets, epochs, folder));
  side.serve([&](std::size_t /*index*/) { fit(targets, epochs, folder); });
}
