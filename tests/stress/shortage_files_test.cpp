#include <fstream>

#include "formats/support.hpp"
#include "stress/shortage.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/formats/neurons.hpp"
#include "tickgraph/formats/weights.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::testing {
namespace {

const nn::Registry<>& built_ins() {
  static const nn::Registry<> registry;
  return registry;
}

Graph<> scanned(Seed seed) {
  const Graph<> g({.seed = seed});
  const Graph<> body = g.child();
  const Var<> u = body.input("u", {any, 1});
  nn::Scan(u, nn::RNN(1)(u))(g.constant({std::vector<float>{1, 2}, {1, 2, 1}})).named("y");
  return g;
}

/// The files of another model than those of `Saved`.
struct Sources {
  Sources() {
    save(scanned(1), model);
    save_weights(scanned(1), weights, {.layout = WeightLayout::pytorch});
    save_weights(scanned(1), zipped);
    neurons::save(neurons::layered({1}, {1, 2}), network);
  }

  Folder folder;
  std::filesystem::path model = folder / "model";
  std::filesystem::path weights = folder / "weights";
  std::filesystem::path zipped = folder / "weights.npz";
  std::filesystem::path network = folder / "network";
};

/// Two models, and a folder in which they have a file each.
struct Saved {
  Saved() {
    std::ofstream(path) << "older";
    std::ofstream(zipped) << "older";
  }

  std::string results() const {
    std::ostringstream text;
    text << behaviour_of(g, g.var("y")) << net << folder.files() << content_of(path)
         << content_of(zipped).size();
    return text.str();
  }

  Graph<> g = scanned(2);
  neurons::Network net = neurons::layered({1}, {3}, {.seed = 2});
  Folder folder;
  std::filesystem::path path = folder / "file";
  std::filesystem::path zipped = folder / "file.npz";
};

}  // namespace

TEST_CASE("a model and its older file survive any failed allocation in saving") {
  built_ins();
  check_every_failure<Saved>("save", [](Saved& s) { save(s.g, s.path, built_ins()); });
  check_every_failure<Saved>("save_weights", [](Saved& s) {
    save_weights(s.g, s.path, {.layout = WeightLayout::pytorch});
  });
  check_every_failure<Saved>(".npz", [](Saved& s) { save_weights(s.g, s.zipped); });
  check_every_failure<Saved>("neurons::write", [](Saved& s) { neurons::write(s.net, s.path); });
}

TEST_CASE("a model survives any failed allocation in loading") {
  built_ins();
  const Sources files;
  check_every_failure<Saved>("load", [&](Saved& s) { s.g = load(files.model, built_ins()); });
  check_every_failure<Saved>("load_weights", [&](Saved& s) {
    load_weights(s.g, files.weights, {.layout = WeightLayout::pytorch});
  });
  check_every_failure<Saved>(".npz", [&](Saved& s) { load_weights(s.g, files.zipped); });
  check_every_failure<Saved>("neurons::load",
                             [&](Saved& s) { s.net = neurons::load(files.network); });
}

}  // namespace tickgraph::testing
