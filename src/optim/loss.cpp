#include "optim/loss.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "graph/access.hpp"
#include "graph/order.hpp"
#include "kernels/reduce.hpp"
#include "optim/checks.hpp"
#include "optim/chunk_check.hpp"
#include "optim/coordinates.hpp"

namespace tickgraph::detail {
namespace {

[[noreturn]] void refuse_loss(const Shape& shape) {
  throw Error("Objective: the loss must be one number, got shape ", shape,
              "; reduce it, or use Objective::least_squares");
}

template <class T>
std::vector<Node<T>*> needed_by(const Var<T>& output) {
  return in_order_from<T>(std::array{output_of(output).node}, present_producer<T>);
}

template <class T>
void refuse_delays(const Var<T>& output) {
  for (Node<T>* node : needed_by(output)) {
    if (node->kind != NodeKind::delay) continue;
    throw Error("Objective: the loss reads ", engine_of(output).names.place({node}),
                ", where gradients stop; fit a sequence through nn::Scan, or hold the state "
                "still with {.hold_state = true}");
  }
}

template <class T>
class GraphLoss final : public Loss, LossDefinition<T> {
  using LossDefinition<T>::graph;
  using LossDefinition<T>::output;
  using LossDefinition<T>::squares;
  using LossDefinition<T>::samples;
  using LossDefinition<T>::options;

 public:
  GraphLoss(const LossDefinition<T>& definition, const std::vector<std::string>& names)
      : LossDefinition<T>(definition),
        evaluator_(engine_of(graph).evaluator),
        coordinates_(engine_of(graph), names),
        check_chunks_(definition, needed_by(output)) {}

  std::unique_ptr<Loss> clone() const override {
    coordinates_.check();
    const Graph<T> copy = graph.clone();
    std::vector<std::string> names;
    for (const Objective::Entry& entry : layout()) names.push_back(entry.name);
    return std::make_unique<GraphLoss>(
        LossDefinition<T>{copy, copy.var(output), squares, samples, options}, names);
  }

  std::size_t size() const override { return coordinates_.size(); }
  const std::vector<Objective::Entry>& layout() const override { return coordinates_.layout(); }
  std::size_t sample_count() const override { return samples ? samples->size() : 0; }
  double epsilon() const override { return std::numeric_limits<T>::epsilon(); }

  std::uint64_t version() override {
    coordinates_.check();
    if (coordinates_.others_changed()) ++weight_changes_;
    return evaluator_.changes - own_changes_ + weight_changes_;
  }

  void read(double* point) const override {
    coordinates_.check();
    coordinates_.read(point);
  }

  void write(const double* point) override {
    if (point == nullptr) throw Error("Objective: the point is null");
    evaluator_.check_idle();
    coordinates_.check();
    coordinates_.write(point);
  }

  double evaluate(Rows rows, const double* point, double* gradient) override {
    // The caller's gradient may be the graph's own, which each chunk overwrites.
    if (gradient != nullptr) gradient_.assign(size(), 0);
    double value = 0;
    at(point, [&] {
      for_each_chunk(rows, [&](std::size_t chunk) {
        const double weight = weight_of(chunk, rows.size());
        value += weight * chunk_value();
        if (gradient == nullptr) return;
        squares ? graph.backward(output, output.view()) : graph.backward(output);
        coordinates_.add_gradient(weight, gradient_.data());
      });
    });
    if (gradient != nullptr) std::ranges::copy(gradient_, gradient);
    return value;
  }

  std::size_t residual_count() override {
    require_squares();
    coordinates_.check();
    std::size_t count = 0;
    for_each_chunk({}, [&](std::size_t /*chunk*/) { count += output.view().size(); });
    return count;
  }

  double residuals(const double* point, std::span<double> residuals, double* jacobian) override {
    require_squares();
    double value = 0;
    std::size_t count = 0;
    at(point, [&] {
      for_each_chunk({}, [&](std::size_t /*chunk*/) {
        const View<const T> part = output.view();
        const std::size_t first = std::exchange(count, count + part.size());
        if (count > residuals.size()) return;
        value += chunk_value();
        std::ranges::copy(part, residuals.data() + first);
        if (jacobian != nullptr) differentiate(part, jacobian + first * size());
      });
      if (count != residuals.size()) {
        throw Error("Objective: there are ", count, " residuals, got room for ", residuals.size());
      }
    });
    return value;
  }

 private:
  void require_squares() const {
    if (!squares) throw Error("Objective: only one from Objective::least_squares has residuals");
  }

  /// Runs `work` with the model at `point`, and puts the model back if that throws.
  template <class Work>
  void at(const double* point, const Work& work) {
    write(point);
    try {
      work();
    } catch (...) {
      coordinates_.undo();
      throw;
    }
    coordinates_.note_evaluated();
  }

  /// Calls `visit(size)` with each chunk of `rows`, or of all samples, in the graph and held still.
  template <class Visit>
  void for_each_chunk(Rows rows, const Visit& visit) {
    const std::size_t total = rows.empty() ? sample_count() : rows.size();
    std::size_t first = 0;
    do {
      chunk_.resize(std::min<std::size_t>(options.chunk, total - first));
      Seed draw = options.seed;
      for (std::size_t& row : chunk_) {
        row = rows.empty() ? first : rows[first];
        draw = draw.derive(row);
        ++first;
      }
      const typename Evaluator<T>::Hold hold(evaluator_, draw);
      if (samples) load_chunk();
      visit(chunk_.size());
      if (first == chunk_.size() && first < total) as_own([&] { check_chunks_(first, sets_); });
    } while (first < total);
  }

  /// Samples that are still in the graph stay there, and so does what was computed from them.
  void load_chunk() {
    if (chunk_ == loaded_ && loaded_at_ == evaluator_.changes) return;
    loaded_.clear();
    sets_ = as_own([&] { samples->load(graph, chunk_); });
    loaded_ = chunk_;
    loaded_at_ = evaluator_.changes;
  }

  /// Returns how many changes `work` made to the graph. They do not make this another function.
  template <class Work>
  std::uint64_t as_own(const Work& work) {
    const std::uint64_t before = evaluator_.changes;
    try {
      work();
    } catch (...) {
      own_changes_ += evaluator_.changes - before;
      throw;
    }
    own_changes_ += evaluator_.changes - before;
    return evaluator_.changes - before;
  }

  /// The share of a chunk's loss in the mean over a batch, or with no batch in the whole.
  double weight_of(std::size_t chunk, std::size_t batch) const {
    const bool summed = squares || options.summed;
    if (!samples || (summed && batch == 0)) return 1;
    return static_cast<double>(summed ? 1 : chunk) /
           static_cast<double>(batch == 0 ? sample_count() : batch);
  }

  double chunk_value() const {
    const View<const T> values = output.view();
    if (squares) return kernels::squared_norm(values.data(), values.size()) / 2;
    if (values.size() != 1) refuse_loss(values.shape());
    return values[0];
  }

  void differentiate(View<const T> residuals, double* jacobian) {
    std::fill_n(jacobian, residuals.size() * size(), 0);
    seed_.assign(residuals.size(), 0);
    for (std::size_t i = 0; i < seed_.size(); ++i) {
      seed_[i] = 1;
      graph.backward(output, ArrayRef<T>(seed_, residuals.shape()));
      coordinates_.add_gradient(1, jacobian + i * size());
      seed_[i] = 0;
    }
  }

  Evaluator<T>& evaluator_;
  Coordinates<T> coordinates_;
  ChunkCheck<T> check_chunks_;
  std::uint64_t sets_ = 0;         ///< How many changes the last load made.
  std::uint64_t own_changes_ = 0;  ///< Those of the graph's changes that were loads of samples.
  std::uint64_t weight_changes_ = 0;
  std::uint64_t loaded_at_ = 0;
  std::vector<std::size_t> loaded_;
  std::vector<std::size_t> chunk_;
  std::vector<double> gradient_;
  std::vector<T> seed_;
};

}  // namespace

template <class T>
std::unique_ptr<Loss> make_loss(const LossDefinition<T>& definition) {
  const Engine<T>& engine = engine_of(definition.graph);
  output_of(engine, definition.output);  // Throws for a Var of another graph.
  const Shape shape = definition.output.shape();
  if (!definition.squares && std::ranges::any_of(shape, [](auto n) { return !matches(n, 1); })) {
    refuse_loss(shape);
  }
  if (definition.options.chunk != any) Checks{"Objective"}.count("chunk", definition.options.chunk);
  if (!definition.options.hold_state) refuse_delays(definition.output);
  auto loss = std::make_unique<GraphLoss<T>>(definition, unfrozen_names(engine));
  if (loss->size() == 0) throw Error("Objective: the graph has no unfrozen parameter");
  return loss;
}

template std::unique_ptr<Loss> make_loss(const LossDefinition<float>&);
template std::unique_ptr<Loss> make_loss(const LossDefinition<double>&);

}  // namespace tickgraph::detail
