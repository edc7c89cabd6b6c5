// A batch is one backward through a Scan of the network's graph. Where no path is longer than the
// depth, all its rows share one sequence. Otherwise each row is a sequence of its own, which is
// what cuts every row's gradient at the same depth, whatever the batch.

#include <algorithm>
#include <cmath>

#include "neurons/depth.hpp"
#include "neurons/lowering.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::neurons {
namespace {

class Trainer {
 public:
  Trainer(detail::NetworkState& network, const TrainOptions& options)
      : network_(network),
        options_(options),
        units_(network.units.size()),
        inputs_(network.inputs.size()),
        outputs_(network.outputs.size()) {
    const detail::LongestPath path = detail::longest_path(network, network.outputs);
    depth_ = options.depth == automatic ? path.or_throw() : std::size_t{options.depth};
    truncates_ = depth_ < path.length;
    if (!network.graphs.trajectories) build_scan();
  }

  /// Learns from these rows, advances by as many ticks, and returns the cost.
  double learn(std::span<const double> expected) {
    const std::size_t rows = expected.size() / outputs_;
    network_.reserve_histories(rows);
    const bool apart = truncates_ && rows > 1;
    network_.look_ahead(rows + depth_, ahead_);
    View<const double> values = scan(ahead_, network_.values, 1, apart ? rows : rows + depth_);
    passed_.assign(values.begin(), values.begin() + rows * units_);
    if (apart) values = scan_each_row(rows);

    seed_.assign(values.size(), 0);
    double squares = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t start = (row * (apart ? depth_ + 1 : 1) + depth_) * units_;
      squares += compare(&values[start], expected.subspan(row * outputs_, outputs_), &seed_[start]);
    }
    if (network_.parameters && options_.rate != 0) {
      // Nothing may fail once the weights have moved.
      moved_.reserve(network_.parameters->bias.view().size());
      const Var<double>& trajectories = network_.graphs.trajectories;
      trajectories.graph().backward(trajectories, {seed_, values.shape()});
      descend(network_.parameters->weight, options_.decay);
      descend(network_.parameters->bias, 0);
    }
    for (std::size_t row = 0; row < rows; ++row) network_.advance(&passed_[row * units_]);
    return squares / (2 * static_cast<double>(options_.batch));
  }

  std::size_t right_rows() const { return right_rows_; }

 private:
  void build_scan() {
    const detail::Lowered& body = detail::ticking(network_);
    const Graph<double> graph;
    auto& graphs = network_.graphs;
    graphs.sequences = graph.input("sequences", {any, any, inputs_});
    graphs.starts = graph.input("starts", {any, units_});
    graphs.trajectories = nn::Scan<double>(body.inputs, body.next, {.initial_state = true})(
        graphs.sequences, graphs.starts);
  }

  /// Every unit's value after each tick of each sequence.
  View<const double> scan(std::span<const double> sequences, std::span<const double> starts,
                          std::size_t count, std::size_t ticks) const {
    const Shape shape{count, ticks, inputs_};
    network_.graphs.sequences.set(sequences.first(shape.size()), shape);
    network_.graphs.starts.set(starts, {count, units_});
    return network_.graphs.trajectories.view();
  }

  View<const double> scan_each_row(std::size_t rows) const {
    std::vector<double> sequences;
    for (std::size_t row = 0; row < rows; ++row) {
      const auto read = std::span(ahead_).subspan(row * inputs_, (depth_ + 1) * inputs_);
      sequences.insert(sequences.end(), read.begin(), read.end());
    }
    std::vector<double> starts = network_.values;
    starts.insert(starts.end(), passed_.data(), passed_.data() + (rows - 1) * units_);
    return scan(sequences, starts, rows, depth_ + 1);
  }

  /// Adds each output's error to `gradient`, and returns the sum of their squares.
  double compare(const double* values, std::span<const double> expected, double* gradient) {
    const auto output = [&](std::size_t i) { return values[network_.outputs[i]->index]; };
    double squares = 0;
    std::size_t largest = 0;
    for (std::size_t i = 0; i < outputs_; ++i) {
      const double error = output(i) - expected[i];
      gradient[network_.outputs[i]->index] += error;
      squares += error * error;
      if (output(i) > output(largest)) largest = i;
    }
    if (!std::isnan(squares) && &*std::ranges::max_element(expected) == &expected[largest]) {
      ++right_rows_;
    }
    return squares;
  }

  void descend(const Parameter<double>& parameter, double decay) {
    if (parameter.frozen()) return;
    const View<const double> values = parameter.view();
    const View<const double> gradient = parameter.grad_view();
    const double step = options_.rate / static_cast<double>(options_.batch);
    moved_.resize(values.size());
    for (std::size_t i = 0; i < moved_.size(); ++i) {
      moved_[i] = values[i] - step * (gradient[i] + decay * values[i]);
    }
    parameter.set(moved_);
  }

  detail::NetworkState& network_;
  const TrainOptions& options_;
  std::size_t units_;
  std::size_t inputs_;
  std::size_t outputs_;
  std::size_t depth_ = 0;
  bool truncates_ = false;
  std::size_t right_rows_ = 0;
  std::vector<double> ahead_;   ///< What the inputs read, up to the depth beyond the batch.
  std::vector<double> passed_;  ///< The units' values after each tick of the batch.
  std::vector<double> seed_;
  std::vector<double> moved_;
};

void check_training(const TrainOptions& options, const detail::Feed::Table& expected) {
  // Beyond any use, and low enough that no size overflows.
  constexpr std::size_t most_depth = std::size_t{1} << 24U;
  if (options.batch == 0 || options.batch == any) {
    throw Error("batch must be at least 1, got ", options.batch);
  }
  if (options.depth != automatic && options.depth > most_depth) {
    throw Error("depth must be at most ", most_depth, ", got ", options.depth);
  }
  if (!std::isfinite(options.rate) || !std::isfinite(options.decay)) {
    throw Error("rate and decay must be finite, got ", options.rate, " and ", options.decay);
  }
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (std::isfinite(expected.values[i])) continue;
    throw Error("the expected values must be finite, got ", expected.values[i], " in row ",
                i / expected.columns);
  }
}

}  // namespace

TrainReport Network::train(const ArrayRef<double>& expected, const TrainOptions& options) const
    try {
  const std::size_t outputs = detail::NetworkAccess::state(*this).outputs.size();
  if (outputs == 0) throw Error("the network has no outputs; call add_output");
  const detail::Feed::Table table =
      detail::table_of("the expected values, with a column for each output,", expected, outputs);
  check_training(options, table);

  Trainer trainer(*state_, options);
  TrainReport report;
  report.costs.reserve(table.rows / options.batch + 1);
  for (std::size_t row = 0; row < table.rows;) {
    const std::size_t rows = std::min<std::size_t>(options.batch, table.rows - row);
    report.costs.push_back(trainer.learn({&table.values[row * outputs], rows * outputs}));
    row += rows;
  }
  if (table.rows != 0) {
    report.accuracy = static_cast<double>(trainer.right_rows()) / static_cast<double>(table.rows);
  }
  return report;
} catch (const Error& error) {
  throw Error("train: ", error.what());
}

}  // namespace tickgraph::neurons
