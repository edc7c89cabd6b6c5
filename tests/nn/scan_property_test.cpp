// Random bodies under random options, against the same steps unrolled for each sequence alone.

#include <deque>

#include "nn/time.hpp"

namespace tickgraph::testing {
namespace {

using Value = Var<double>;
using Values = std::vector<Value>;

constexpr std::size_t width = 2;

/// Steps on values of [batch, width], of which the first is the input and the next are delays.
struct Recipe {
  struct Operation {
    std::size_t kind, left, right;
  };
  struct Delay {
    std::size_t steps, source;
    double initial;
  };

  explicit Recipe(Random& random) {
    delays.resize(random.below(4));
    std::size_t count = 1 + delays.size();
    for (const std::size_t end = count + 2 + random.below(7); count < end; ++count) {
      operations.push_back({random.below(7), random.below(count), random.below(count)});
    }
    for (Delay& delay : delays)
      delay = {1 + random.below(3), random.below(count), random.uniform()};
    outputs = {count - 1, random.below(count)};
    gain.set({0.7, -0.4});
  }

  Value operate(const Operation& operation, const Value& a, const Value& b) const {
    switch (operation.kind) {
      case 0:
        return a - b;
      case 1:
        return nn::tanh(a * b);
      case 2:
        return linear(a);
      case 3:
        return a * nn::tanh(a.graph().parameter(gain));
      case 4:
        return a + nn::stop_gradient(b);
      case 5:
        return cell(nn::concatenate({a, b, b, a}), a, b)[operation.left % 2];
      default:
        return a - nn::mean(b, {1}, {.keep_dims = true});
    }
  }

  /// Appends the operations' results.
  void apply(Values& values) const {
    for (const Operation& operation : operations) {
      values.push_back(operate(operation, values[operation.left], values[operation.right]));
    }
  }

  nn::Scan<double> scan(const nn::ScanOptions& options) const {
    const Graph<double> body;
    Values values{body.input("u", {any, width})};
    for (const Delay& delay : delays) {
      values.push_back(body.delay({any, width}, delay.initial, {.steps = delay.steps}));
    }
    apply(values);
    // Every delay must be needed, so that the states are the recipe's.
    Value first = values[outputs[0]];
    for (std::size_t i = 0; i < delays.size(); ++i) {
      values[1 + i].feed(values[delays[i].source]);
      first = first + 0 * nn::stop_gradient(values[1 + i]);
    }
    return {values[0], {first, values[outputs[1]]}, options};
  }

  std::vector<Delay> delays;
  std::vector<Operation> operations;
  std::vector<std::size_t> outputs;
  nn::Linear<double> linear{width, {.name = "linear", .activation = "gelu"}};
  nn::LSTMCell<double> cell{width, {.name = "cell"}};
  Parameter<double> gain;
};

Value row_of(const Value& x, int axis, std::size_t index) {
  const auto begin = static_cast<std::ptrdiff_t>(index);
  return nn::slice(x, axis, begin, begin + 1);
}

struct Trial {
  explicit Trial(Random random) : recipe(random) {
    const auto coin = [&] { return random.below(2) == 0; };
    options = {"scan", coin(), coin() ? 0 : random.below(4), coin(), coin(), coin()};
    batch = 1 + random.below(3);
    time = 1 + random.below(6);
    for (std::size_t row = 0; row < batch; ++row) {
      lengths.push_back(options.lengths ? random.below(time + 1) : time);
    }
    const auto add_source = [&](const Shape& shape) {
      sources.push_back(g.input("", shape));
      assign(sources.back(), random_array(shape, random()));
      if (coin()) tracked.push_back(sources.back());
      return sources.back();
    };
    inputs.push_back(add_source({batch, time, width}));
    if (options.lengths) inputs.push_back(g.constant(lengths));
    for (std::size_t i = 0; options.initial_state && i < recipe.delays.size(); ++i) {
      const std::size_t steps = recipe.delays[i].steps;
      const Value state = add_source({steps, coin() ? 1 : batch, width});
      inputs.push_back(steps > 1 ? state : nn::reshape(state, {any, width}));
    }
    for (const Value& source : tracked) source.track_gradient();
    if (coin()) recipe.linear.weight().freeze();
    if (coin()) recipe.gain.freeze();
  }

  std::deque<Value> initial_state(std::size_t delay, std::size_t row) const {
    std::deque<Value> queue;
    for (std::size_t step = 0; step < recipe.delays[delay].steps; ++step) {
      if (!options.initial_state) {
        queue.push_back(g.constant({{1, 1}}) * recipe.delays[delay].initial);
        continue;
      }
      const Value state = row_of(sources[1 + delay], 0, step);
      queue.push_back(nn::reshape(row_of(state, 1, row % state.shape()[1]), {1, width}));
    }
    return queue;
  }

  /// One sequence's part of each of the Scan's outputs, as [time or steps, 1, width].
  Values unroll(std::size_t row) const {
    const std::size_t length = lengths[row];
    std::vector<std::deque<Value>> queues;
    for (std::size_t i = 0; i < recipe.delays.size(); ++i) queues.push_back(initial_state(i, row));
    std::vector<Values> results(2, Values(time, g.constant({{0, 0}})));
    for (std::size_t step = 0; step < length; ++step) {
      const std::size_t t = options.reverse ? length - 1 - step : step;
      const bool cut = step > 0 && options.truncate != 0 && (length - step) % options.truncate == 0;
      Values values{nn::reshape(row_of(row_of(sources[0], 0, row), 1, t), {1, width})};
      for (auto& queue : queues) {
        for (Value& waiting : queue) waiting = cut ? nn::stop_gradient(waiting) : waiting;
        values.push_back(queue.front());
        queue.pop_front();
      }
      recipe.apply(values);
      for (std::size_t i = 0; i < queues.size(); ++i) {
        queues[i].push_back(values[recipe.delays[i].source]);
      }
      for (std::size_t i = 0; i < 2; ++i) results[i][t] = values[recipe.outputs[i]];
    }
    for (const auto& queue : queues) results.emplace_back(queue.begin(), queue.end());
    Values joined;
    for (const Values& parts : results) {
      joined.push_back(nn::reshape(nn::concatenate(parts, 0), {any, 1, width}));
    }
    return joined;
  }

  Values unrolled() const {
    std::vector<Values> parts(2 + (options.final_state ? recipe.delays.size() : 0));
    for (std::size_t row = 0; row < batch; ++row) {
      const Values own = unroll(row);
      for (std::size_t i = 0; i < parts.size(); ++i) parts[i].push_back(own[i]);
    }
    Values outputs;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Value all = nn::concatenate(parts[i], 1);
      if (i < 2) {
        outputs.push_back(nn::transpose(all, {1, 0, 2}));
      } else {
        outputs.push_back(all.shape()[0] > 1 ? all : nn::reshape(all, {batch, width}));
      }
    }
    return outputs;
  }

  /// The outputs, then every gradient that is wanted.
  Arrays evaluate(const Values& outputs) const {
    Arrays arrays;
    for (const Value& output : outputs) arrays.push_back(copy_of(output.view()));
    g.backward(weighted_sum(outputs));
    for (const auto& parameter : g.parameters()) arrays.push_back(copy_of(parameter.grad_view()));
    for (const Value& source : tracked) arrays.push_back(copy_of(source.grad_view()));
    return arrays;
  }

  Recipe recipe;
  nn::ScanOptions options;
  std::size_t batch;
  std::size_t time;
  std::vector<std::size_t> lengths;
  Graph<double> g;
  Values sources;
  Values tracked;
  Values inputs;
};

}  // namespace

TEST_CASE("a Scan gives the values and gradients of its unrolled body") {
  for (int seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    const Trial trial{Random(seed)};
    const Values scanned = trial.recipe.scan(trial.options)(trial.inputs);
    const Values unrolled = trial.unrolled();
    check_close("result", trial.evaluate(scanned), trial.evaluate(unrolled), 1e-12);
  }
}

}  // namespace tickgraph::testing
