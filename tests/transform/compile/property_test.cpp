#include <array>
#include <deque>
#include <functional>

#include "graph/access.hpp"
#include "nn/schedule/passes.hpp"
#include "nn/stream/taps.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/optim/rules.hpp"
#include "transform/compile/program.hpp"
#include "transform/compile/support.hpp"

namespace tickgraph::testing {
namespace {

/// Random modules over values of shape [any, 4] or [4], with repeats, constants, ties and loops.
class RandomGraph {
 public:
  /// A Scan's body must not hold a window.
  enum class Windows : std::uint8_t { none, some };

  explicit RandomGraph(Seed seed, Windows windows = Windows::none)
      : random_(seed), windows_(windows) {
    inputs = {graph.input("x", {any, 4}), graph.input("y", {any, 4})};
    const std::array delays{graph.delay({any, 4}, 0.5), graph.delay({any, 4}, -1, {.steps = 2})};
    vars_ = {graph.parameter("w", {1, 2, 3, 4}),
             graph.constant({1, -1, 2, 0}),
             delays[0],
             delays[1],
             inputs[0],
             inputs[1]};
    for (auto count = 5 + random_.below(30); count > 0; --count) grow();
    for (const auto& delay : delays) delay.feed(random_.below(4) == 0 ? delays[0] : feedback());
    outputs = {vars_.back(), pick(), pick()};
    randomize_weights(graph, seed);
  }

  Graph<double> graph;
  std::vector<Var<double>> inputs;
  std::vector<Var<double>> outputs;

 private:
  struct Application {
    AnyModule<double> module;
    std::vector<Var<double>> inputs;
  };

  /// Often the newest, which makes chains that can be fused.
  Var<double> pick() { return vars_[random_.below(2) == 0 ? vars_.size() - 1 : below(vars_)]; }
  std::size_t below(const auto& list) { return random_.below(list.size()); }
  Var<double> feedback() { return nn::tanh(pick() + inputs[0]); }

  AnyModule<double> unary() {
    const std::vector<AnyModule<double>> modules{
        nn::Linear<double>(4),
        nn::Linear<double>(4, {.bias = false, .transposed = true}),
        nn::Linear<double>(4, {.activation = "silu"}),
        nn::BatchNorm<double>(),
        nn::BatchNorm<double>({.activation = "tanh"}),
        nn::ReLU<double>(),
        nn::GELU<double>(),
        nn::Softmax<double>(),
        nn::Dropout<double>(0.5),
        nn::Activate<double>(
            {[](double v) { return std::atan(v); }, [](double v) { return 1 / (1 + v * v); }})};
    return modules[below(modules)];
  }

  void apply(Application application) {
    vars_.push_back(graph.apply(application.module, application.inputs)[0]);
    history_.push_back(std::move(application));
  }

  /// A convolution of x's last three values, as a stream wires it.
  Var<double> streamed_convolution(const Var<double>& x) const {
    const Var<double> block = nn::reshape(x, {any, 1, 4});
    const Var<double> history = graph.delay({any, 4}, 0, {.steps = 2, .window = true});
    history.feed(block);
    detail::Taps<double> taps;
    taps.kernel = 3;
    return nn::reshape(nn::Conv1d<double>(4, 3, {.padding = 0})(taps(block, history)), {any, 4});
  }

  void grow() {
    const auto choice = random_.below(16);
    if (choice == 0) {
      apply({nn::Add<double>(), {pick(), pick()}});
    } else if (choice == 1) {
      apply({nn::Sub<double>(), {pick(), pick()}});
    } else if (choice == 2) {
      apply({nn::Mul<double>(), {nn::sigmoid(pick()), pick()}});
    } else if (choice == 3) {
      const auto halves = nn::split(pick(), 2);
      vars_.push_back(nn::concatenate({nn::tanh(halves[1]), halves[0]}));
    } else if (choice == 4 && !history_.empty()) {
      const Var<double> last = vars_.back();
      apply(history_[below(history_)]);
      vars_.push_back(vars_.back() - last);
    } else if (choice == 5 && !history_.empty()) {
      Application again = history_[below(history_)];
      again.inputs[0] = pick();
      apply(std::move(again));
    } else if (choice == 6) {
      apply({unary(), {nn::BatchNorm<double>()(nn::Linear<double>(4)(pick()))}});
    } else if (choice == 7) {
      const Var<double> rows = pick() + inputs[1];
      vars_.push_back(random_.below(2) == 0 ? nn::LSTM<double>(4)(rows) : nn::GRU<double>(4)(rows));
    } else if (choice == 8) {
      const Var<double> residual = pick();
      apply({unary(), {nn::Linear<double>(4)(pick()) + residual}});
    } else if (choice == 9) {
      vars_.push_back(nn::maximum(nn::sin(pick()) * 0.5, -0.3));
    } else if (choice == 10 && windows_ == Windows::some) {
      vars_.push_back(streamed_convolution(feedback()));
    } else {
      apply({unary(), {pick()}});
    }
  }

  Random random_;
  Windows windows_;
  std::vector<Var<double>> vars_;
  std::vector<Application> history_;
};

std::size_t work_in(const detail::Draft<double>& draft) {
  std::size_t work = draft.blueprint.steps.size();
  for (const auto& step : draft.blueprint.steps) work += step.inputs.size();
  return work;
}

/// Runs the graph and the programs side by side through ticks, new weights and new batch sizes.
void check_programs(const RandomGraph& source, std::deque<detail::Program<double>>& programs) {
  const Inputs inputs{reals({any, 4}), reals({any, 4})};
  int time = 0;
  for (const std::size_t batch : {3, 5, 1}) {
    source.graph.reset(batch);
    for (auto& program : programs) program.reset(batch);
    for (int tick = 0; tick < 3; ++tick) {
      const Arrays values = draw(inputs, batch, ++time);
      for (std::size_t i = 0; i < values.size(); ++i) assign(source.inputs[i], values[i]);
      Arrays expected;
      for (const auto& output : source.outputs) expected.push_back(copy_of(output.view()));
      for (std::size_t index = 0; index < programs.size(); ++index) {
        programs[index].call(std::array{given(values[0]), given(values[1])});
        Arrays actual;
        while (actual.size() < expected.size()) {
          actual.push_back(copy_of<double>(programs[index].slots[actual.size()]->view()));
        }
        check_close(detail::join("program ", index), actual, expected, tolerance<double>);
      }
      if (tick == 1) randomize_weights(source.graph, time);
      source.graph.tick();
      for (auto& program : programs) program.tick();
    }
  }
}

TEST_CASE("random graphs give the same results with no pass, each alone, and each in turn") {
  constexpr auto& passes = detail::passes<double>;
  std::array<int, passes.size()> improved{};
  for (int seed = 0; seed < 250; ++seed) {
    CAPTURE(seed);
    const RandomGraph source(seed, RandomGraph::Windows::some);
    const auto& engine = detail::engine_of(source.graph);
    const auto describe = [&] {
      return detail::Draft<double>{detail::describe<double>(
          engine, outputs_of(engine, source.inputs), outputs_of(engine, source.outputs))};
    };
    std::deque<detail::Program<double>> programs;
    detail::Draft<double> draft = describe();
    programs.emplace_back(source.graph, draft);
    for (std::size_t i = 0; i < passes.size(); ++i) {
      detail::Draft<double> alone = describe();
      passes[i](alone);
      programs.emplace_back(source.graph, std::move(alone));
      const std::size_t before = work_in(draft);
      passes[i](draft);
      improved[i] += static_cast<int>(work_in(draft) < before);
      programs.emplace_back(source.graph, draft);
    }
    check_programs(source, programs);
  }
  // Otherwise the graphs would prove nothing about that pass.
  for (const int count : improved) CHECK(count >= 10);
}

/// Every way in which a graph's weights, or the way to read them, can change.
std::vector<std::function<void()>> weight_routes(const Graph<double>& graph,
                                                 const Var<double>& loss) {
  const auto shrink = [](std::span<double> values) {
    for (double& value : values) value = 0.9 * value + 0.01;
  };
  return {[=] { randomize_weights(graph, 7); },
          [=] {
            for (const auto& parameter : graph.parameters())
              parameter.initialize("glorot_uniform", 3);
          },
          [=] {
            for (const auto& parameter : graph.parameters()) {
              const Parameter<double> other;
              assign(other, random_array(parameter.shape(), parameter.name().size()));
              parameter.tie(other);
            }
          },
          [=] { graph.flatten().assign(random_array({graph.flatten().size()}).values); },
          [=] { shrink(graph.flatten().edit()); },
          [=] {
            const Flat<double> flat = graph.flatten();
            shrink({flat.data(), flat.size()});
            flat.touch();
          },
          [=] {
            optim::Adam<double> adam(graph.flatten(), {.learning_rate = 0.05});
            loss.graph().backward(loss, 1);
            adam.step();
          },
          [=] {
            loss.graph().set_training(true);  // This moves the running statistics.
            loss.view();
            loss.graph().set_training(false);
          },
          [] { set_instruction_set(instruction_sets().back()); },
          [] { set_instruction_set(instruction_sets().front()); }};
}

TEST_CASE("lazy, compiled and scanned results agree after every route that changes a weight") {
  constexpr std::size_t time = 3;
  const std::string usual = instruction_set();
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const RandomGraph source(seed);
    const Graph<double>& graph = source.graph;
    const Var<double> y =
        source.outputs[0] + source.outputs[1] * source.inputs[0] + source.inputs[1];
    const Graph<double> outer;
    const std::vector sequences{outer.input("xs", {any, time, 4}),
                                outer.input("ys", {any, time, 4})};
    const Var<double> scanned = nn::Scan(source.inputs, y)(sequences)[0];
    const auto ticking = compile(graph, source.inputs, {y});
    const auto scanning = compile(outer, sequences, {scanned});

    const std::size_t batch = 1 + seed % 3;
    const Arrays values = draw({reals({any, time, 4}), reals({any, time, 4})}, batch, seed);
    for (std::size_t i = 0; i < 2; ++i) assign(sequences[i], values[i]);
    const auto step_of = [&](const Array& sequence, std::size_t t) {
      Array step{{batch, 4}};
      for (std::size_t i = 0; i < batch * 4; ++i)
        step.values.push_back(sequence.values[(i / 4 * time + t) * 4 + i % 4]);
      return step;
    };
    const auto check = [&] {
      const Array whole = copy_of(scanned.view());
      check_close("compiled Scan", copy_of(scanning(given(values[0]), given(values[1])).view(0)),
                  whole, tolerance<double>);
      graph.reset(batch);
      ticking.reset(batch);
      for (std::size_t t = 0; t < time; ++t) {
        const Arrays now{step_of(values[0], t), step_of(values[1], t)};
        for (std::size_t i = 0; i < 2; ++i) assign(source.inputs[i], now[i]);
        check_close("lazy", copy_of(y.view()), step_of(whole, t), tolerance<double>);
        check_close("compiled", copy_of(ticking(given(now[0]), given(now[1])).view(0)),
                    step_of(whole, t), tolerance<double>);
        graph.tick();
        ticking.tick();
      }
      // A clone has never derived anything, so it shows if all four have gone stale together.
      check_close("fresh", copy_of(outer.clone().var(scanned).view()), whole, tolerance<double>);
    };
    check();
    if (outer.parameters().empty()) continue;
    for (int route = 0; const auto& change : weight_routes(outer, scanned)) {
      CAPTURE(route);
      change();
      check();
      ++route;
    }
  }
  set_instruction_set(usual);
}

template <class T>
void check_row(const Row& row) {
  const Rig<T> rig(row);
  // Computed inputs, which a module may overwrite.
  const Graph<T> g;
  std::vector<Var<T>> inputs;
  std::vector<Var<T>> copies;
  for (const Var<T>& input : rig.inputs) {
    inputs.push_back(g.input(input.name(), input.shape()));
    copies.push_back(nn::stop_gradient(inputs.back()));
  }
  const std::vector<Var<T>> outputs = g.apply(rig.module, copies);
  if (row.training) outputs[0].pin(Mode::training);
  const auto f = compile(g, inputs, outputs);

  bool first = true;
  for (const std::size_t batch : {usual_batch, row.least_batch, usual_batch}) {
    rig.set_inputs(draw(row.inputs, batch));
    std::vector<ArrayRef<T>> arguments;
    for (const Var<T>& input : rig.inputs) arguments.emplace_back(input.view());
    std::optional<Results<T>> results;
    const std::size_t allocated = allocations_in([&] { results = f.call(arguments); });
    if (!std::exchange(first, false)) CHECK(allocated == 0);
    Arrays actual;
    for (std::size_t i = 0; i < outputs.size(); ++i) actual.push_back(copy_of(results->view(i)));
    check_close("outputs", actual, rig.output_values(), tolerance<T>);
  }
}

TEST_CASE("every module gives the same results when compiled, and allocates only at first") {
  for_each_row([](const Row& row) {
    check_row<float>(row);
    check_row<double>(row);
  });
}

}  // namespace
}  // namespace tickgraph::testing
