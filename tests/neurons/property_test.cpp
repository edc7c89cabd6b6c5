// Random cyclic networks, edited between ticks, against a simulator that shares no code with them.

#include <array>
#include <map>

#include "neurons/support.hpp"

namespace tickgraph::testing {
namespace {

using neurons::Kind;
using Formula = double (*)(double);

double identity_formula(double x) { return x; }
double sine_formula(double x) { return std::sin(x); }

const std::array<std::pair<nn::Activation, Formula>, 6> formulas{{
    {"none", identity_formula},
    {"sigmoid", logistic},
    {"tanh", [](double x) { return std::tanh(x); }},
    {"clamp(-1, 0.5)", [](double x) { return std::clamp(x, -1.0, 0.5); }},
    {"clamp(0, 2)", [](double x) { return std::clamp(x, 0.0, 2.0); }},
    {sine_formula, sine_formula},
}};

struct NaiveUnit {
  Unit twin = {};
  Kind kind = Kind::node;
  Formula formula = nullptr;
  double value = 0;
  double bias = 0;
  std::map<int, double> weights = {};
  Numbers data = {};
  std::size_t position = 0;
  bool loop = false;
  long cap = -1;

  double read() {
    if (cap == 0) return 0;
    if (loop && position == data.size()) position = 0;
    if (position == data.size()) return 0;
    if (cap > 0) --cap;
    return data[position++];
  }
};

class Twins {
 public:
  explicit Twins(Seed seed) : random_(seed) {}

  void add() {
    const auto& [activation, formula] = formulas[random_.below(formulas.size())];
    NaiveUnit unit{.kind = static_cast<Kind>(std::min<std::uint64_t>(random_.below(5), 2)),
                   .formula = formula,
                   .value = number()};
    if (unit.kind == Kind::node) unit.twin = net_.add_node({unit.value, activation});
    if (unit.kind == Kind::input) {
      unit.data = draw_numbers(random_.below(6), random_);
      unit.loop = random_.below(2) == 0;
      unit.twin = net_.add_input(unit.data, {unit.loop, any, activation, unit.value});
    }
    if (unit.kind == Kind::neuron) {
      unit.bias = number();
      unit.twin = net_.add_neuron({activation, unit.bias, unit.value});
    }
    units_[next_id_++] = unit;
  }

  void connect() {
    NaiveUnit& unit = pick()->second;
    const auto& [id, parent] = *pick();
    if (unit.kind != Kind::neuron) return;
    const double change = 0.5 * number();
    unit.weights[id] += change;
    unit.twin.add_weight(parent.twin, change);
  }

  void edit() {
    const auto chosen = pick();
    NaiveUnit& unit = chosen->second;
    const std::uint64_t choice = random_.below(10);
    if (choice == 0) return add();
    if (choice == 1) return remove(chosen);
    if (choice == 2) return unit.twin.set_value(unit.value = number());
    if (choice == 3) {
      const auto& [activation, formula] = formulas[random_.below(formulas.size())];
      unit.formula = formula;
      return unit.twin.set_activation(activation);
    }
    if (choice == 4) return go_on_with_a_clone();
    if (unit.kind == Kind::input) {
      if (choice % 2 == 0) return unit.twin.push(unit.data.emplace_back(number()));
      return unit.twin.set_cap(unit.cap = static_cast<long>(random_.below(5)) - 1);
    }
    if (unit.kind == Kind::node || choice < 7) return connect();
    if (choice == 7 || unit.weights.empty()) return unit.twin.set_bias(unit.bias = number());
    const Unit parent = units_.at(unit.weights.begin()->first).twin;
    if (choice == 8) return unit.twin.set_weight(parent, unit.weights.begin()->second = number());
    unit.twin.disconnect(parent);
    unit.weights.erase(unit.weights.begin());
  }

  void tick_and_compare() {
    Numbers next;
    Units twins;
    for (auto& [id, unit] : units_) {
      double sum = unit.bias;
      for (const auto& [parent, weight] : unit.weights) sum += weight * units_.at(parent).value;
      if (unit.kind == Kind::node) sum = unit.value;
      if (unit.kind == Kind::input) sum = unit.read();
      next.push_back(unit.formula(sum));
      twins.push_back(unit.twin);
    }
    auto value = next.begin();
    for (auto& [id, unit] : units_) unit.value = *value++;
    check_near(net_.run_values(1, twins), next, 1e-10);
  }

 private:
  using Place = std::map<int, NaiveUnit>::iterator;

  double number() { return random_.uniform(-1, 1); }
  Place pick() {
    return std::next(units_.begin(), static_cast<long>(random_.below(units_.size())));
  }

  void remove(Place chosen) {
    if (units_.size() == 1) return;
    net_.remove(chosen->second.twin);
    for (auto& [id, unit] : units_) unit.weights.erase(chosen->first);
    units_.erase(chosen);
  }

  void go_on_with_a_clone() {
    const Network source = std::exchange(net_, net_.clone());
    for (auto& [id, unit] : units_) unit.twin = net_.unit(unit.twin.index());
    source.tick();
  }

  Random random_;
  Network net_;
  std::map<int, NaiveUnit> units_;
  int next_id_ = 0;
};

}  // namespace

TEST_CASE("random cyclic networks match a naive simulator, through edits between ticks") {
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Twins twins(seed);
    const int size = 1 + seed % 30;
    for (int i = 0; i < size; ++i) twins.add();
    for (int i = 0; i < size * (1 + seed % 17); ++i) twins.connect();
    for (int tick = 0; tick < 30; ++tick) {
      twins.tick_and_compare();
      if (seed % 4 != 0) twins.edit();
    }
  }
}

}  // namespace tickgraph::testing
