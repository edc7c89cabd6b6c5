#include <array>

#include "neurons/support.hpp"

namespace tickgraph::testing {
namespace {

/// A 3-4-2 sigmoid perceptron with textbook backpropagation, in the order of `numbers_of`.
struct Perceptron {
  /// Returns the sum of squared errors.
  double add_gradient(const double* x, const double* target, Numbers& gradient) {
    std::array<double, 4> hidden{};
    std::array<double, 4> hidden_error{};
    for (std::size_t j = 0; j < 4; ++j) {
      double sum = p[20 + j];
      for (std::size_t i = 0; i < 3; ++i) sum += p[3 * j + i] * x[i];
      hidden[j] = logistic(sum);
    }
    double squares = 0;
    std::array<double, 2> y{};
    for (std::size_t k = 0; k < 2; ++k) {
      double sum = p[24 + k];
      for (std::size_t j = 0; j < 4; ++j) sum += p[12 + 4 * k + j] * hidden[j];
      y[k] = logistic(sum);
      squares += (y[k] - target[k]) * (y[k] - target[k]);
      const double delta = (y[k] - target[k]) * y[k] * (1 - y[k]);
      gradient[24 + k] += delta;
      for (std::size_t j = 0; j < 4; ++j) {
        gradient[12 + 4 * k + j] += delta * hidden[j];
        hidden_error[j] += delta * p[12 + 4 * k + j];
      }
    }
    for (std::size_t j = 0; j < 4; ++j) {
      const double delta = hidden_error[j] * hidden[j] * (1 - hidden[j]);
      gradient[20 + j] += delta;
      for (std::size_t i = 0; i < 3; ++i) gradient[3 * j + i] += delta * x[i];
    }
    if ((y[1] > y[0]) == (target[1] > target[0])) ++right;
    return squares;
  }

  /// Batches of 4, at a rate of 3 and a decay of 0.1. Returns the costs.
  Numbers epoch(const Numbers& data, const Numbers& targets) {
    Numbers costs;
    const std::size_t rows = data.size() / 3;
    for (std::size_t first = 0; first < rows; first += 4) {
      Numbers gradient(p.size());
      double& cost = costs.emplace_back();
      for (std::size_t row = first; row < std::min(first + 4, rows); ++row) {
        cost += add_gradient(&data[3 * row], &targets[2 * row], gradient) / 8;
      }
      for (std::size_t i = 0; i < p.size(); ++i)
        p[i] -= 0.75 * (gradient[i] + (i < 20 ? 0.1 * p[i] : 0));
    }
    return costs;
  }

  Numbers p;
  double right = 0;
};

/// By central differences: the gradient of half the squared error at tick `depth` + 1 from now.
Numbers row_gradient(const Network& net, const double* expected, std::size_t depth) {
  const auto error = [&](std::size_t i, double change) {
    const Network moved = net.clone();
    moved.flatten().edit()[i] += change;
    moved.run_values(depth);
    double sum = 0;
    const double* target = expected;
    for (const double y : moved.run_values(1)) sum += std::pow(y - *target++, 2) / 2;
    return sum;
  };
  Numbers gradient(numbers_of(net).size());
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    gradient[i] = (error(i, 1e-6) - error(i, -1e-6)) / 2e-6;
  }
  return gradient;
}

/// Trains on one batch of 3, and compares the update and the state with those of plain ticks.
void check_one_batch(const Network& net, std::size_t depth, Size option) {
  Random random(5);
  const std::size_t outputs = net.outputs().size();
  const Numbers expected = draw_numbers(3 * outputs, random);
  const Network plain = net.clone();
  Numbers numbers = numbers_of(net);
  for (std::size_t row = 0; row < 3; ++row) {
    const Numbers gradient = row_gradient(plain, &expected[row * outputs], depth);
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] -= gradient[i] / 3;
    plain.tick();
  }
  net.train(expected, {.batch = 3, .depth = option});
  check_near(numbers_of(net), numbers, 1e-7);
  for (const Unit& unit : net.units())
    check_near({unit.value()}, {plain.unit(unit.index()).value()});
}

/// Paths of 1, 2 and 3 connections, an output that feeds another, and a neuron without parents.
Network uneven_network(const nn::Activation& activation) {
  const Network net;
  const auto halve = [](double x) { return x / 2; };
  const Unit x = net.add_input({1.8, 0.6, 1.4, 1.2, 0.8}, {.loop = true, .activation = halve});
  const Unit fading = net.add_node({.initial = 1, .activation = halve});
  const Unit lone = net.add_neuron({.bias = 0.2});
  const Unit a = net.add_neuron({{x, 0.8}, {fading, 0.3}, {lone, 2.1}}, {.activation = activation});
  const Unit b = net.add_neuron({{a, 0.5}, {x, -0.6}}, {.activation = "tanh"});
  const Unit c = net.add_neuron({{b, 0.9}, {a, -0.2}, {x, 0.4}}, {.bias = 0.1});
  net.set_outputs({c, b, c});
  return net;
}

}  // namespace

TEST_CASE("a layered network learns as by ordinary backpropagation, call after call") {
  // Two batches of 4, and then with a short one too.
  for (const std::size_t rows : {8, 11}) {
    Random random(rows);
    const Numbers data = draw_numbers(3 * rows, random);
    const Numbers targets = draw_numbers(2 * rows, random, 0, 1);
    const Network net = neurons::layered({4, 2}, {data, Shape{rows, 3}}, {.loop = true});
    Perceptron perceptron{numbers_of(net)};
    for (int call = 0; call < 2; ++call) {
      const auto report = net.train(targets, {.batch = 4, .rate = 3, .decay = 0.1});
      check_near(report.costs, perceptron.epoch(data, targets));
      check_near(numbers_of(net), perceptron.p);
      CHECK(report.accuracy == std::exchange(perceptron.right, 0) / static_cast<double>(rows));
      CHECK(net.unit(0).position() == 0);
    }
  }
}

TEST_CASE("training starts at the inputs' position, and takes one entry and tick for each row") {
  const Network net;
  const Unit x = net.add_input({1, 2, 3, 4, 5}, {.cap = 4});
  net.add_output(net.add_neuron({{x, 1}}, linear));
  x.record(3);
  net.tick();
  CHECK(net.train({0, 0}, {.rate = 0}).costs == Numbers{2, 4.5});
  CHECK(x.position() == 3);
  CHECK(x.cap() == 1);
  CHECK(Numbers{x.past(0), x.past(1), x.past(2)} == Numbers{3, 2, 1});
}

TEST_CASE("gradients are exact for every activation, and for paths of unequal length") {
  // Before the first row arrives, log and sqrt are at 0, where their derivatives are infinite.
  for (const char* name :
       {"identity", "relu", "leaky_relu", "tanh", "sigmoid", "gelu", "gelu_tanh", "silu", "elu",
        "softplus", "exp", "log", "sqrt", "abs", "power(1.5)", "clamp(0, 1.7)"}) {
    CAPTURE(std::string(name));
    check_one_batch(uneven_network(name), 3, neurons::automatic);
  }
  const nn::Activation sine{[](double x) { return std::sin(x); },
                            [](double x) { return std::cos(x); }};
  check_one_batch(uneven_network(sine), 3, neurons::automatic);
}

TEST_CASE("with an explicit depth, each row's gradient is cut there") {
  for (const std::size_t depth : {0, 1, 2, 3, 5}) {
    CAPTURE(depth);
    const Network net = uneven_network("gelu");
    net.run_values(2);
    check_one_batch(net.clone(), depth, depth);
    net.unit(3).set_weight(net.unit(5), 0.7);
    net.unit(4).set_weight(net.unit(4), -0.5);
    check_error([&] { net.train({1, 2, 3}); }, {"train", "loop", "give a depth"});
    check_one_batch(net, depth, depth);
  }
}

TEST_CASE("60 layers of width 4 have a depth of 60, and train") {
  const Network net =
      neurons::layered(std::vector<Size>(60, 4), {{0.1, 0.2, 0.3, 0.4}}, {.loop = true});
  CHECK(net.depth() == 60);
  const Numbers costs = net.train(Numbers(400, 0.25)).costs;
  CHECK(costs.back() < costs.front() / 10);
}

TEST_CASE("training leaves a frozen parameter alone, also after rewiring") {
  const Network net;
  const Unit y = net.add_neuron({.activation = "none", .bias = 1});
  net.add_output(y);
  net.parameters()[1].freeze();
  y.set_weight(net.add_node({.initial = 2}), 3);
  net.train(0, {.rate = 0.5});
  CHECK(numbers_of(net) == Numbers{3 - 0.5 * 7 * 2, 1});
}

TEST_CASE("training that cannot be done is an error that changes nothing") {
  const Network net = uneven_network([](double x) { return x * x; });
  const Numbers before = numbers_of(net);
  check_error([&] { net.train({1, 2, 3}); }, {"train", "derivative"});
  check_error([&] { net.train({1, 2}); }, {"[any, 3]", "got [2]"});
  check_error([&] { net.train({{1, 2}, {3, 4}, {5, 6}}); }, {"[any, 3]", "got [3, 2]"});
  check_error([&] { net.train({1, 2, 3}, {.batch = 0}); }, {"batch", "got 0"});
  check_error([&] { net.train({1, 2, 3}, {.rate = NAN}); }, {"rate", "finite"});
  check_error([&] { net.train({1, 2, 3, 4, NAN, 6}); }, {"finite", "row 1"});
  check_error([&] { Network().train(1); }, {"no outputs"});
  CHECK(net.train(Numbers{}).costs.empty());
  CHECK(net.unit(0).position() == 0);
  CHECK(net.train({1, 2, 3}, {.rate = 0}).costs.size() == 1);  // Measuring needs no derivative.
  CHECK(numbers_of(net) == before);
}

}  // namespace tickgraph::testing
