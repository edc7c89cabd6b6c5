// Random graphs under row changes, trials, ticks, throws and writes, beside a naive model of their
// values and of the rows that must run.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/cumsum.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/modules/take.hpp"

namespace tickgraph::testing {
namespace {

constexpr std::size_t site_count = 12;
using Column = std::vector<double>;

/// A user's row-wise module: sin(gain x). It throws while it is told to.
struct Wave : Module<Wave, double> {
  static constexpr auto type = "Wave";
  Parameter<double> gain;
  const bool* fails = nullptr;

  void parameters(auto&& visit) { visit("gain", gain); }
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<double>& s) const {
    s.parameter(gain, {1}, "ones");
    s.output(s.input(0));
  }
  void forward(Forward<double>& c) const {
    for (std::size_t i = 0; i < c.input(0).size(); ++i)
      c.output(0)[i] = *fails ? NAN : std::sin(c.value(gain)[0] * c.input(0)[i]);
    if (*fails) throw Error("told to fail");
  }
};

class RowExperiment {
 public:
  explicit RowExperiment(Seed seed) : random_(seed) {
    wave_.fails = &fails_;
    for (int i = 0; i < 3; ++i) {
      nodes_.push_back({Kind::source, i < 2 ? g_.input("", {site_count}) : g_.delay({site_count})});
      nodes_.back().var.set(0.5);
      state_.push_back({Column(site_count, 0.5)});
    }
    for (int i = 0; i < 14; ++i) grow();
    do feed_ = pick(nodes_.size());
    while (nodes_[feed_].kind == Kind::mean);
    nodes_[2].var.feed(nodes_[feed_].var);
  }

  void act() {
    const std::uint64_t before = g_.rows_evaluated();
    expected_rows_ = 0;
    const std::size_t action = pick(20);
    if (action < 6) change_rows(action == 0);
    if (action == 6) set_whole();
    if (action == 7 && pick(3) == 0) write_gain();
    if (action == 8 && pick(3) == 0) tick();
    if (action == 9 && !trial_) grow();
    if (action >= 10 && action < 13) toggle_trial();
    if (action >= 13) read(action == 13);
    REQUIRE(g_.rows_evaluated() - before == expected_rows_);
    for (std::size_t i = 0; i < nodes_.size(); ++i)
      REQUIRE(nodes_[i].var.valid() == state_[i].valid);
  }

 private:
  enum class Kind { source, wave, plus, take, mean, cumsum };
  using RowSet = std::set<std::size_t>;

  struct Node {
    Kind kind;
    Var<double> var;
    std::vector<std::size_t> inputs = {};
    Column indices = {};
  };

  struct Held {
    Column values = {};  ///< Of a source.
    bool valid = true;
    bool whole = false;
    RowSet stale = {};
  };

  std::size_t pick(std::size_t count) { return random_.below(count); }

  void grow() {
    std::size_t a = pick(nodes_.size());
    while (nodes_[a].kind == Kind::mean) a = pick(nodes_.size());
    const std::size_t b = pick(nodes_.size());
    const Var<double> x = nodes_[a].var;
    const std::size_t choice = pick(12);
    Column indices(site_count);
    for (double& index : indices) index = static_cast<double>(pick(site_count));
    if (choice < 4)
      nodes_.push_back({Kind::wave, wave_(x), {a}});
    else if (choice < 7)
      nodes_.push_back({Kind::plus, nn::Add<double>()(x, nodes_[b].var), {a, b}});
    else if (choice < 9)
      nodes_.push_back({Kind::take, nn::Take<double>()(x, indices), {a}, indices});
    else if (choice < 11)
      nodes_.push_back({Kind::mean, nn::Mean<double>()(x), {a}});
    else
      nodes_.push_back({Kind::cumsum, nn::CumSum<double>(0)(x), {a}});
    state_.push_back({.valid = false, .whole = true});
  }

  /// A mean is repeated for each row.
  std::vector<Column> fresh_values() const {
    std::vector<Column> all;
    for (const Node& node : nodes_) {
      Column y = state_[all.size()].values;
      y.resize(site_count);
      for (std::size_t i = 0; i < site_count && node.kind != Kind::source; ++i) {
        const Column& x = all[node.inputs[0]];
        if (node.kind == Kind::wave) y[i] = std::sin(gain_ * x[i]);
        if (node.kind == Kind::plus) y[i] = x[i] + all[node.inputs[1]][i];
        if (node.kind == Kind::take) y[i] = x[static_cast<std::size_t>(node.indices[i])];
        if (node.kind == Kind::cumsum) y[i] = x[i] + (i == 0 ? 0 : y[i - 1]);
        for (std::size_t j = 0; node.kind == Kind::mean && j < site_count; ++j)
          y[i] += x[j] / site_count;
      }
      all.push_back(y);
    }
    return all;
  }

  /// Spreads staleness from the nodes that have been marked. A mean with any row stale changes all.
  void spread(std::vector<Held> news) {
    for (std::size_t i = 3; i < nodes_.size(); ++i) {
      const Node& node = nodes_[i];
      Held& own = news[i];
      for (const std::size_t input : node.inputs) {
        own.valid = own.valid && news[input].valid;
        own.whole = own.whole || news[input].whole;
        for (std::size_t row = 0; row < site_count; ++row) {
          const auto read =
              node.kind == Kind::take ? static_cast<std::size_t>(node.indices[row]) : row;
          if (news[input].stale.contains(read)) own.stale.insert(row);
        }
      }
      Held& held = state_[i];
      held.valid = held.valid && own.valid;
      held.stale.insert(own.stale.begin(), own.stale.end());
      const bool mixes = node.kind == Kind::cumsum || node.kind == Kind::mean;
      own.whole = own.whole || (mixes && !own.stale.empty());
      held.whole = held.whole || own.whole;
    }
  }

  void spread_from(std::size_t source, const RowSet& rows, bool whole) {
    std::vector<Held> news(nodes_.size());
    news[source] = {{}, false, whole, rows};
    spread(news);
  }

  void spread_gain() {
    std::vector<Held> news(nodes_.size());
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      if (nodes_[i].kind == Kind::wave) news[i] = {{}, false, true};
    }
    spread(news);
  }

  void change_rows(bool by_assign) {
    const std::size_t source = pick(3);
    Column& values = state_[source].values;
    RowSet rows;
    for (std::size_t count = 1 + pick(2); count > 0; --count) {
      const std::size_t row = pick(site_count);
      values[row] = random_.uniform(-1, 1);
      rows.insert(row);
      if (!by_assign) nodes_[source].var.set_rows(row, values[row]);
    }
    if (by_assign) nodes_[source].var.assign(values);
    spread_from(source, rows, false);
  }

  void set_whole() {
    const std::size_t source = pick(3);
    for (double& value : state_[source].values) value = random_.uniform(-1, 1);
    nodes_[source].var.set(state_[source].values);
    spread_from(source, {}, true);
  }

  void write_gain() {
    if (!wave_.gain.ready()) return;
    wave_.gain.set(gain_ = random_.uniform(-1, 1));
    wrote_ = true;
    spread_gain();
  }

  void expect_update(std::size_t target) {
    std::vector<bool> needed(nodes_.size());
    needed[target] = true;
    for (std::size_t i = target + 1; i-- > 0;) {
      Held& held = state_[i];
      if (!needed[i] || held.valid) continue;
      const std::size_t all = nodes_[i].kind == Kind::mean ? 1 : site_count;
      expected_rows_ += held.whole ? all : held.stale.size();
      held = {};
      for (const std::size_t input : nodes_[i].inputs) needed[input] = true;
    }
  }

  void tick() {
    const Column next = fresh_values()[feed_];
    if (std::ranges::any_of(next, [](double value) { return std::abs(value) > 100; })) return;
    g_.tick();
    expect_update(feed_);
    state_[2].values.assign(nodes_[2].var.view().begin(), nodes_[2].var.view().end());
    for (std::size_t i = 0; i < site_count; ++i)
      REQUIRE(state_[2].values[i] == doctest::Approx(next[i]));
    spread_from(2, {}, true);
  }

  void toggle_trial() {
    if (!trial_) {
      trial_.emplace(g_.trial());
      before_trial_ = state_;
      wrote_ = false;
      return;
    }
    if (pick(3) == 0) {
      trial_->keep();
    } else {
      state_ = before_trial_;
      if (wrote_) spread_gain();
    }
    trial_.reset();
  }

  void read(bool first_fails) {
    const std::size_t target = pick(nodes_.size());
    const Node& node = nodes_[target];
    if (first_fails && node.kind == Kind::wave &&
        (state_[target].whole || !state_[target].stale.empty())) {
      g_.update(nodes_[node.inputs[0]].var);
      expect_update(node.inputs[0]);
      fails_ = true;
      REQUIRE_THROWS_AS(g_.update(node.var), Error);
      fails_ = false;
      return;
    }
    const Column expected = fresh_values()[target];
    const View<const double> found = node.var.view();
    for (std::size_t i = 0; i < found.size(); ++i)
      REQUIRE(found[i] == doctest::Approx(expected[i]).epsilon(1e-9));
    expect_update(target);
  }

  Random random_;
  Graph<double> g_;
  Wave wave_;
  double gain_ = 1;
  bool fails_ = false;
  bool wrote_ = false;
  std::size_t feed_ = 0;
  std::vector<Node> nodes_;
  std::vector<Held> state_;
  std::vector<Held> before_trial_;
  std::optional<Graph<double>::Trial> trial_;
  std::uint64_t expected_rows_ = 0;
};

TEST_CASE(
    "random graphs equal a fresh evaluation under row changes, and run exactly the stale rows") {
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    RowExperiment experiment(seed);
    for (int step = 0; step < 300; ++step) {
      CAPTURE(step);
      experiment.act();
    }
  }
}

}  // namespace
}  // namespace tickgraph::testing
