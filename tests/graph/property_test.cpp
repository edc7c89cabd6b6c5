// Random graphs under random changes, beside a naive model of their values and their validity.

#include "graph/fixture.hpp"
#include "tickgraph/graph/check_gradient.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

namespace {

class Experiment {
 public:
  explicit Experiment(Seed seed) : random_(seed) {
    for (int i = 0; i < 3; ++i) {
      add({.kind = Kind::input, .var = g_.input("", {1}), .held = 1});
      nodes_.back().var.set(1);
      add({.kind = Kind::delay, .var = g_.delay({1}, i), .held = static_cast<double>(i)});
      scales_[i].gain.set({gains_[i]});
      add({.kind = Kind::parameter, .var = g_.parameter(scales_[i].gain)});
      nodes_.back().gain = i;
    }
    for (int i = 0; i < 25; ++i) grow();
    for (Node& node : nodes_) {
      if (node.kind != Kind::delay) continue;
      node.feed = pick(nodes_.size());
      node.var.feed(nodes_[node.feed].var);
    }
  }

  void act() {
    const std::uint64_t before = g_.evaluations();
    expected_runs_ = 0;
    const std::size_t action = pick(10);
    if (action < 2) set_source();
    if (action == 2) write_parameter();
    if (action == 3) tick();
    if (action == 4) grow();
    if (action == 5) update_all();
    if (action > 5) read();
    REQUIRE(g_.evaluations() - before == expected_runs_);
    for (const Node& node : nodes_) REQUIRE(node.var.valid() == node.valid);
  }

  GradientCheck gradients() const { return check_gradient(g_, nodes_.back().var); }

 private:
  enum class Kind { input, delay, parameter, scale, plus, sine, cosine };

  struct Node {
    Kind kind;
    Var<double> var;
    std::vector<std::size_t> inputs = {};
    std::size_t gain = any;
    std::size_t feed = 0;
    double held = 0;
    bool valid = true;
  };

  std::size_t pick(std::size_t count) { return random_.below(count); }

  void add(Node node) {
    node.valid = node.inputs.empty();
    nodes_.push_back(std::move(node));
  }

  void grow() {
    const std::size_t a = pick(nodes_.size());
    const std::size_t b = pick(nodes_.size());
    const std::size_t choice = pick(3);
    if (choice == 0) {
      add({Kind::scale, scales_[b % 3](nodes_[a].var), {a}, b % 3});
    } else if (choice == 1) {
      add({Kind::plus, Plus()(nodes_[a].var, nodes_[b].var), {a, b}});
    } else {
      const auto [sine, cosine] = SinCos()(nodes_[a].var);
      add({Kind::sine, sine, {a}});
      add({Kind::cosine, cosine, {a}});
    }
  }

  Numbers fresh_values() const {
    Numbers values;
    for (const Node& node : nodes_) {
      const double x = node.inputs.empty() ? 0 : values[node.inputs[0]];
      double value = node.held;
      if (node.kind == Kind::parameter) value = gains_[node.gain];
      if (node.kind == Kind::scale) value = gains_[node.gain] * x;
      if (node.kind == Kind::plus) value = x + values[node.inputs[1]];
      if (node.kind == Kind::sine) value = std::sin(x);
      if (node.kind == Kind::cosine) value = std::cos(x);
      values.push_back(value);
    }
    return values;
  }

  template <class Changed>
  void expect_change(Changed&& changed) {
    std::vector<bool> reached;
    for (Node& node : nodes_) {
      bool hit = changed(node);
      for (const std::size_t input : node.inputs) hit = hit || reached[input];
      reached.push_back(hit);
      if (hit && !node.inputs.empty()) node.valid = false;
    }
  }

  void expect_update(std::size_t target) {
    std::vector<bool> needed(nodes_.size());
    needed[target] = true;
    for (std::size_t i = target + 1; i-- > 0;) {
      Node& node = nodes_[i];
      if (!needed[i] || node.valid) continue;
      ++expected_runs_;
      node.valid = true;
      if (node.kind == Kind::sine) nodes_[i + 1].valid = true;
      if (node.kind == Kind::cosine) nodes_[i - 1].valid = true;
      for (const std::size_t input : node.inputs) needed[input] = true;
    }
  }

  void set_source() {
    Node& source = nodes_[3 * pick(3) + pick(2)];
    source.held = random_.uniform(-1, 1);
    source.var.set(source.held);
    expect_change([&](const Node& node) { return &node == &source; });
  }

  void write_parameter() {
    const std::size_t gain = pick(3);
    gains_[gain] = random_.uniform(-1, 1);
    if (pick(2) == 0) {
      scales_[gain].gain.set(gains_[gain]);
    } else {
      g_.flatten().assign(gains_);
    }
    expect_change([&](const Node& node) { return node.gain == gain; });
  }

  void tick() {
    const Numbers values = fresh_values();
    g_.tick();
    for (Node& node : nodes_) {
      if (node.kind != Kind::delay) continue;
      expect_update(node.feed);
      node.held = values[node.feed];
    }
    expect_change([](const Node& node) { return node.kind == Kind::delay; });
  }

  void update_all() {
    g_.update();
    for (std::size_t i = 0; i < nodes_.size(); ++i) expect_update(i);
  }

  void read() {
    const std::size_t target = pick(nodes_.size());
    REQUIRE(nodes_[target].var.item() == fresh_values()[target]);
    expect_update(target);
  }

  Random random_;
  Graph<double> g_;
  std::array<Scale<double>, 3> scales_;
  Numbers gains_{0.5, -0.75, 0.25};
  std::vector<Node> nodes_;
  std::uint64_t expected_runs_ = 0;
};

}  // namespace

TEST_CASE("random graphs always equal a fresh evaluation, and run exactly what is stale") {
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Experiment experiment(seed);
    for (int step = 0; step < 150; ++step) experiment.act();
  }
}

TEST_CASE("the gradients of random graphs agree with differences") {
  for (int seed = 0; seed < 200; ++seed) {
    const GradientCheck check = Experiment(seed).gradients();
    CHECK_MESSAGE(check.ok, "seed ", seed, ": ", check);
  }
}
