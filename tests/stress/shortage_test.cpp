#include "stress/shortage.hpp"

#include <array>
#include <optional>
#include <vector>

#include "modules/table/rig.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/neurons/network.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/nn/sequential.hpp"
#include "tickgraph/optim/lbfgs.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/cut.hpp"
#include "tickgraph/transform/derivatives.hpp"
#include "tickgraph/transform/edit.hpp"

namespace tickgraph::testing {
namespace {

constexpr std::array<float, 12> twelve{1, -2, 3, 0.5, 4, -1, 2, 0, -3, 1.5, 1, -0.5};

/// A tied layer, a statistic and a delay. Nothing has run yet.
struct Model {
  Graph<> g;
  Var<> x = g.input("x", {any, 3});
  nn::Linear<> twice{3, {.name = "twice", .activation = "tanh"}};
  Var<> hidden = nn::BatchNorm({.name = "norm"})(twice(twice(x))).named("hidden");
  Var<> still = nn::mean(hidden * hidden);
  Var<> loss = still + nn::sum(nn::GRU(2, {.name = "gru"})(hidden));

  Model() { x.set({0.5, -1, 2}); }
  std::string results() const { return behaviour_of(g, loss); }
};

/// The same after it has run, so that a failure meets memory that is in use.
struct WarmModel : Model {
  WarmModel() { results(); }
};

void check_model(const std::string& name, const std::function<void(Model&)>& operation,
                 Leaves leaves = Leaves::all_as_it_was) {
  check_every_failure<Model>(name, operation, leaves);
}

void check_warm_model(const std::string& name, const std::function<void(Model&)>& operation,
                      Leaves leaves = Leaves::all_as_it_was) {
  check_every_failure<WarmModel>(name, operation, leaves);
}

/// A Scan with steps before, in and after its loop, and with `nested` a Scan in that loop.
struct Sequences {
  Graph<> g;
  Var<> x = g.input("x", {any, any, 2});
  Var<> y;

  explicit Sequences(bool nested) {
    const Graph<> body = g.child();
    const Var<> u = body.input("u", {any, 2});
    Var<> h = nn::LSTM(2)(u);
    if (nested) {
      const Graph<> inner = body.child();
      const Var<> v = inner.input("v", {any, 1});
      const Var<> memory = body.delay({any, 2});
      const Var<> steps = nn::reshape(h + memory, {any, 2, 1});
      h = nn::flatten(nn::Scan(v, nn::RNN(1)(v))(steps));
      memory.feed(h);
    }
    y = nn::Scan(u, nn::Linear(1)(h))(x);
    x.set(std::span(twelve).first(4), {1, 2, 2});
  }
  std::string results() const { return behaviour_of(g, y); }
};

/// A compiled function that has not run, with an input for it and a larger one.
struct Function {
  enum Kind : std::uint8_t { with_delays, with_scan, with_nested_scan };

  static Compiled<> compiled(Kind kind) {
    if (kind == with_delays) {
      const Model m;
      return compile(m.g, {m.x}, {m.loss});
    }
    const Sequences s(kind == with_nested_scan);
    return compile(s.g, {s.x}, {s.y});
  }

  explicit Function(Kind kind)
      : f(compiled(kind)),
        small(kind == with_delays ? Shape{1, 3} : Shape{1, 2, 2}),
        large(kind == with_delays ? Shape{4, 3} : Shape{2, 3, 2}) {}

  View<const float> call(const Shape& shape) const {
    return f({std::span(twelve).first(shape.size()), shape}).view(0);
  }

  std::string results() const {
    std::string text;
    for (const Shape& shape : {small, large}) {
      f.reset(shape[0]);
      text += exactly(call(shape));
      f.tick();
      text += exactly(call(shape));
    }
    f.reset(small[0]);
    return text;
  }

  Compiled<> f;
  Shape small;
  Shape large;
};

/// A row of the module table that has run at its smallest batch, in a graph and compiled.
struct Tabled {
  explicit Tabled(const Row& row) : rig(row), larger(draw(row.inputs, usual_batch + 2)) {
    rig.loss();
    for (const Array& array : larger) values.emplace_back(array.values, array.shape);
  }

  std::string results() {
    rig.set_inputs(larger);
    std::string text;
    // A draw of noise depends on how often the node has run.
    if (rig.draws_noise()) return exactly(rig.outputs[0].view().shape());
    for (const Array& array : rig.gradients()) text += exactly(array.values);
    for (const Array& array : rig.output_values()) text += exactly(array.values);
    return text + exactly(function.call(values).view(0));
  }

  Rig<double> rig;
  Arrays larger;
  std::vector<ArrayRef<double>> values;
  Compiled<double> function = compile(rig.graph, rig.inputs, rig.outputs);
};

/// Least squares over five samples, two at a time.
struct Fit {
  Graph<> g;
  Var<> x = g.input("x", {any, 2});
  Var<> residuals = nn::Linear(1, {.name = "line"})(x) - g.input("y", {any, 1});
  Samples<> samples{{"x", {std::span(twelve).first(10), {5, 2}}}, {"y", std::span(twelve).last(5)}};
  Objective f = make();
  std::vector<double> point{0.5, -1, 2};
  std::vector<double> room = std::vector<double>(20);

  Objective make() const {
    return Objective::least_squares(g, residuals, samples,
                                    {.bounds = {{"line", -9, 9}}, .chunk = 2});
  }

  std::string results() const {
    const std::vector<double> here = f.point();
    std::vector<double> gradient(f.size());
    const double value = f(here.data(), gradient.data());
    return exactly(here) + exactly(gradient) + exactly(std::array{value, f.best_value()});
  }
};

struct Learner : WarmModel {
  optim::SGD<> sgd{g.flatten()};
  optim::OptimizerState<> saved = optim::SGD(g.flatten(), {.momentum = 0.5}).state();

  /// Two steps, which are then taken back.
  std::string results() const {
    const std::vector<float> values(sgd.flat().values().begin(), sgd.flat().values().end());
    const optim::OptimizerState<> state = sgd.state();
    std::string text;
    for (int step = 0; step < 2; ++step) {
      text += Model::results();
      sgd.step();
    }
    text += exactly(sgd.flat().values());
    sgd.flat().assign(values);
    sgd.restore(state);
    return text;
  }
};

/// Two inputs, two layers of neurons and a recorded past. It has ticked once.
struct Net {
  neurons::Network net = neurons::layered({2, 1}, {std::span(data), {2, 2}}, {.loop = true});
  std::vector<neurons::Unit> units = net.units();

  static constexpr std::array<double, 4> data{1, -1, 0.5, 2};

  Net() {
    units[2].record(9);
    units[4].record(9);
    net.tick();
  }

  std::string results() const {
    std::ostringstream text;
    text << net;
    for (const neurons::Unit& unit : net.units()) {
      text << unit.recorded() << ' ';
      if (unit.kind() == neurons::Kind::input) text << exactly(unit.data());
    }
    const neurons::Network twin = net.clone();
    text << exactly(twin.run_values(3, twin.units()));
    for (const Parameter<double>& parameter : net.parameters()) text << exactly(parameter.view());
    for (const neurons::Unit& unit : twin.units()) text << unit.recorded() << ' ';
    return text.str();
  }
};

}  // namespace

TEST_CASE("a graph survives any failed allocation in evaluating") {
  check_model("update", [](Model& m) { m.g.update(); });
  check_model("backward", [](Model& m) { m.g.backward(m.loss); });
  check_model("tick", [](Model& m) { m.g.tick(); });
  check_model("track_gradient", [](Model& m) { m.hidden.track_gradient(); });
  check_warm_model("restore", [](Model& m) { m.g.restore(m.g.state()); });
  check_warm_model("check_gradient", [](Model& m) { check_gradient(m.g, m.still); });
  const auto larger_batch = [](Model& m) {
    m.g.reset(4);
    m.x.set(twelve, {4, 3});
    m.hidden.track_gradient();
    m.g.backward(m.loss);
    m.g.tick();
  };
  check_warm_model("a larger batch", larger_batch, Leaves::any_state);
}

TEST_CASE("a graph survives any failed allocation in building") {
  check_model("input", [](Model& m) { m.g.input("a name too long to lie in a string", {2}); });
  check_model("constant", [](Model& m) { m.loss = m.loss * 2; });
  check_model("parameter", [](Model& m) { m.g.parameter("new", {1, 2}); });
  check_model("named", [](Model& m) { m.hidden.named("a name too long to lie in a string"); });
  check_model("apply", [](Model& m) { m.g.apply(nn::Linear(1), {m.hidden}); });
  check_model("noise", [](Model& m) { m.loss = nn::Dropout(0.5)(m.loss); });
  check_model("a module again", [](Model& m) { m.loss = m.twice(m.hidden); });
  check_model("LSTM", [](Model& m) { m.loss = nn::LSTM(1)(m.hidden); });
  check_model("Sequential",
              [](Model& m) { m.loss = nn::Sequential(nn::Linear(2), nn::ReLU())(m.x); });
  check_model("Subgraph", [](Model& m) { m.loss = nn::Subgraph(m.x, m.loss)(m.hidden); });
  check_warm_model("tie", [](Model& m) { m.g.parameter("norm.scale").tie(m.twice.bias()); });
  check_warm_model("initialize", [](Model& m) { m.twice.bias().initialize("ones"); });
}

TEST_CASE("a graph survives any failed allocation in flattening, copying and editing") {
  check_warm_model("flatten", [](Model& m) { m.g.flatten(); });
  check_warm_model("clone", [](Model& m) { m.g.clone({.share_parameters = true}).update(); });
  check_warm_model("extract", [](Model& m) { extract(m.g, {m.x}, {m.still}).update(); });
  check_warm_model("graft", [](Model& m) { graft(m.g, {m.x}, {m.loss}); });
  check_warm_model("compile", [](Model& m) { compile(m.g, {m.x}, {m.loss}); });
  check_warm_model("swap_module", [](Model& m) { swap_module(m.hidden, nn::Linear(3)); });
  check_warm_model("replace", [](Model& m) { replace(m.hidden, m.x); });
  check_warm_model("pruning a delay", [](Model& m) {
    replace(m.loss, m.still);
    m.loss = m.still;
  });
  check_warm_model("substitute", [](Model& m) {
    const auto make = [](const auto& /*old*/) { return nn::Linear(3); };
    const Substitution<> report = substitute<nn::BatchNorm<>>(m.g, make);
    if (report.applied == 0) throw std::bad_alloc();
  });
}

TEST_CASE("a derivative survives any failed allocation") {
  struct Curve {
    Graph<> g;
    Var<> x = g.input("x", {any, 2});
    Var<> loss = nn::sum(nn::slice(nn::Linear(2, {.activation = "tanh"})(x), 1, 1));

    explicit Curve(bool derived) {
      x.set({0.5, -1});
      if (derived) loss = nn::sum(hessian(loss, x));
    }
    std::string results() const { return behaviour_of(g, loss); }
  };
  constexpr Leaves all = Leaves::all_as_it_was;
  check_every_failure<Curve>(
      "grad", [](Curve& m) { grad(m.loss, m.x); }, all, false);
  check_every_failure<Curve>(
      "backward", [](Curve& m) { m.g.backward(m.loss); }, all, true);
}

TEST_CASE("a Scan survives any failed allocation") {
  for (const bool nested : {false, true}) {
    CAPTURE(nested);
    const auto backward = [](Sequences& s) { s.g.backward(s.y, 1); };
    check_every_failure<Sequences>("backward", backward, Leaves::all_as_it_was, nested);
    const auto longer = [](Sequences& s) {
      s.g.update();
      s.x.set(twelve, {2, 3, 2});
      s.g.backward(s.y, 1);
    };
    check_every_failure<Sequences>("longer sequences", longer, Leaves::any_state, nested);
  }
  const auto building = [](Sequences& s) {
    const Graph<> body;
    const Var<> u = body.input("u", {any, 1});
    s.y = nn::Scan(u, nn::RNN(1)(u))(s.y);
  };
  check_every_failure<Sequences>("building", building, Leaves::all_as_it_was, false);
}

TEST_CASE("a compiled function survives any failed allocation") {
  for (const auto kind : {Function::with_delays, Function::with_scan, Function::with_nested_scan}) {
    CAPTURE(kind);
    const auto first_call = [](Function& f) { f.call(f.small); };
    check_every_failure<Function>("the first call", first_call, Leaves::all_as_it_was, kind);
    const auto larger_call = [](Function& f) {
      f.f.reset(f.small[0]);
      f.call(f.small);
      f.f.reset(f.large[0]);
      f.call(f.large);
      f.f.tick();
      f.f.restore(f.f.state());
    };
    check_every_failure<Function>("a larger call", larger_call, Leaves::all_as_it_was, kind);
  }
}

TEST_CASE("every module survives any failed allocation, in a graph and compiled") {
  for_each_row([](const Row& row) {
    const auto run = [](Tabled& t) {
      t.rig.graph.backward(t.rig.root);
      t.function.call(t.values);
    };
    // Statistics move in training, so there the function's results depend on the runs before.
    if (!row.training) check_every_failure<Tabled>("running", run, Leaves::any_state, row);
  });
}

TEST_CASE("an objective survives any failed allocation") {
  check_every_failure<Fit>("making", [](Fit& fit) { fit.f = fit.make(); });
  check_every_failure<Fit>("clone", [](Fit& fit) { fit.f = fit.f.clone(); });
  check_every_failure<Fit>("gradient", [](Fit& fit) { fit.f(fit.point.data(), fit.room.data()); });
  check_every_failure<Fit>("batch", [](Fit& fit) {
    fit.f.batch(std::array<std::size_t, 3>{4, 0, 2}, fit.point.data(), fit.room.data());
  });
  check_every_failure<Fit>("residuals", [](Fit& fit) {
    fit.f.residuals(fit.point.data(), std::span(fit.room).first(5), fit.room.data() + 5);
  });
  const auto minimize = [](Fit& fit) {
    fit.f.assign(fit.point);
    optim::lbfgs(fit.f, {.max_iterations = 3});
  };
  check_every_failure<Fit>("lbfgs", minimize, Leaves::any_state);
}

TEST_CASE("an optimizer survives any failed allocation") {
  check_warm_model("a first step", [](Model& m) {
    const optim::Adam adam(m.g.flatten(), {.groups = {{"*.bias", 2}}});
    m.g.backward(m.loss);
    adam.step();
  });
  check_every_failure<Learner>("set_momentum", [](Learner& l) { l.sgd.set_momentum(0.5); });
  check_every_failure<Learner>("restore", [](Learner& l) { l.sgd.restore(l.saved); });
}

TEST_CASE("a network of neurons survives any failed allocation") {
  check_every_failure<Net>("add_input", [](Net& n) { n.net.add_input({1, 2}); });
  check_every_failure<Net>("add_inputs", [](Net& n) { n.net.add_inputs({{1, 2, 3, 4, 5}}); });
  check_every_failure<Net>("add_neuron", [](Net& n) {
    n.net.add_neuron({{n.units[0], 2}, {n.units[3], 1}});
  });
  check_every_failure<Net>("connect", [](Net& n) {
    n.units[4].connect({{n.units[0], 2}, {n.units[2], 3}});
  });
  check_every_failure<Net>("remove", [](Net& n) { n.net.remove(n.units[2]); });
  check_every_failure<Net>("record", [](Net& n) { n.units[3].record(4); });
  check_every_failure<Net>("push", [](Net& n) { n.net.push({{1, 2}, {3, 4}}); });
  check_every_failure<Net>("set_data", [](Net& n) { n.units[0].set_data({1, 2, 3}); });
  check_every_failure<Net>("tick", [](Net& n) { n.net.tick(); });
  check_every_failure<Net>(
      "a tick after a change",
      [](Net& n) {
        n.units[4].set_weight(n.units[0], 2);
        n.net.tick();
      },
      Leaves::any_state);
  check_every_failure<Net>("train", [](Net& n) { n.net.train({0, 1, 1}, {.batch = 3}); });
  check_every_failure<Net>("clone", [](Net& n) { n.net = n.net.clone(); });
}

}  // namespace tickgraph::testing
