#include <array>

#include "graph/access.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "transform/compile/passes.hpp"
#include "transform/compile/program.hpp"
#include "transform/compile/support.hpp"

namespace tickgraph::testing {
namespace {

/// Random modules over values of shape [any, 4] or [4], with repeats, constants, ties and loops.
class RandomGraph {
 public:
  explicit RandomGraph(Seed seed) : random_(seed) {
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
        nn::Activate<double>([](double v) { return 1 / (1 + v * v); })};
    return modules[below(modules)];
  }

  void apply(Application application) {
    vars_.push_back(graph.apply(application.module, application.inputs)[0]);
    history_.push_back(std::move(application));
  }

  void grow() {
    const auto choice = random_.below(12);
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
    } else {
      apply({unary(), {pick()}});
    }
  }

  Random random_;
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
          actual.push_back(copy_of(programs[index].result(actual.size())));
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
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    const RandomGraph source(seed);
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
