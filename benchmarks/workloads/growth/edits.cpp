// Each case makes a model of some size, and reports the processor time of changing or saving it.

#include <ctime>
#include <vector>

#include "harness/tickgraph_side.hpp"
#include "tickgraph/formats/weights.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/neurons/network.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/transform/cut.hpp"
#include "tickgraph/transform/derivatives.hpp"
#include "tickgraph/transform/edit.hpp"

namespace {

namespace nn = tg::nn;

class Cases {
 public:
  explicit Cases(const harness::Side& side) : side_(side), count_(side.setting("count")) {}

  void run() const {
    swaps();
    substitutions();
    pruning();
    grafts();
    neurons();
    saving();
    derivatives();
  }

 private:
  struct Model {
    tg::Graph<> g;
    tg::Var<> x = g.input("x", {tg::any, 8});
  };

  void derivatives() const {
    const Model model;
    tg::Var<> y = model.x;
    for (std::size_t i = 0; i < count_ / 4; ++i) y = nn::tanh(y) + y;
    time("nodes under a Hessian", [&] { tg::hessian(nn::sum(y), model.x); });
  }

  template <class Work>
  void time(const std::string& name, const Work& work) const {
    const std::clock_t start = std::clock();
    work();
    side_.figure(name, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }

  template <class Make>
  auto many(const Make& make) const {
    std::vector<decltype(make())> made;
    made.reserve(count_);
    while (made.size() < count_) made.push_back(make());
    return made;
  }

  void swaps() const {
    const Model small;
    const auto middle = nn::tanh(small.x);
    nn::relu(middle);
    time("swaps of one node", [&] {
      for (std::size_t i = 0; i < count_; ++i) tg::swap_module(middle, nn::Sigmoid());
    });
    tg::Var<> end = Model().x;
    const auto chain = many([&] { return end = nn::tanh(end); });
    time("swaps along a chain", [&] {
      for (const auto& var : chain) tg::swap_module(var, nn::ReLU());
    });
  }

  void substitutions() const {
    const Model m;
    const auto readers = many([&] { return nn::tanh(m.x); });
    time("substituted readers",
         [&] { tg::substitute<nn::Tanh<>>(m.g, [](auto&) { return nn::ReLU(); }); });
    for (const auto& reader : readers) m.g.delay({tg::any, 8}).feed(reader);
    time("substitutions beside delays",
         [&] { tg::substitute<nn::ReLU<>>(m.g, [](auto&) { return nn::Tanh(); }); });
    time("refused substitutions",
         [&] { tg::substitute<nn::Tanh<>>(m.g, [](auto&) { return nn::Linear(1); }); });
  }

  void pruning() const {
    const Model m;
    tg::Var<> end = m.x;
    many([&] {
      const auto memory = m.g.delay({tg::any, 8});
      end = nn::Linear(8)(end) + memory;
      memory.feed(end);
      return end;
    });
    time("pruned weights and delays", [&] { tg::replace(end, m.x); });
  }

  void grafts() const {
    const Model m;
    const auto y = nn::Linear(1)(m.x).named("y");
    time("grafts", [&] { many([&] { return tg::graft(m.g, {m.x}, {y}, {m.x}); }); });
  }

  void neurons() const {
    const tg::neurons::Network net;
    tg::neurons::Unit last = net.add_node();
    const auto removed = many([&] {
      for (int i = 0; i < 10; ++i) last = net.add_neuron({{last, 1}});
      return last;
    });
    time("removed neurons", [&] {
      for (const auto& unit : removed) net.remove(unit);
      net.connection_count();
    });
  }

  void saving() const {
    const Model body;
    tg::Var<> end = body.x;
    for (std::size_t i = 0; i < count_ / 10; ++i) end = nn::Linear(8)(end);
    const tg::Graph g;
    nn::Scan(body.x, end)(g.input("x", {tg::any, tg::any, 8}));
    time("saved layers of a Scan", [&] {
      tg::save_weights(g, side_.file("weights"), {.layout = tg::WeightLayout::pytorch});
    });
  }

  const harness::Side& side_;
  std::size_t count_;
};

}  // namespace

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  const auto y = nn::tanh(g.constant(side.array("x").values));
  tg::swap_module(y, nn::ReLU());
  side.result("y", y.view());
  side.serve([&](std::size_t /*index*/) { Cases(side).run(); });
}
