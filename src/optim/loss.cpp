#include "optim/loss.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/access.hpp"
#include "kernels/reduce.hpp"
#include "optim/chunk_check.hpp"
#include "optim/coordinates.hpp"
#include "optim/loss_checks.hpp"
#include "optim/shadow.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
class GraphLoss final : public Loss, LossDefinition<T> {
  using LossDefinition<T>::graph;
  using LossDefinition<T>::output;
  using LossDefinition<T>::squares;
  using LossDefinition<T>::samples;
  using LossDefinition<T>::options;

 public:
  GraphLoss(const LossDefinition<T>& definition, const std::vector<Variable>& variables)
      : LossDefinition<T>(definition),
        evaluator_(engine_of(graph).evaluator),
        coordinates_(engine_of(graph), variables),
        check_chunks_(definition, needed_by(output), variables),
        bounds_(make_box(engine_of(graph), coordinates_, options.bounds)),
        outputs_{output} {
    for (const Bound& constraint : options.constraints) {
      const typename Evaluator<T>::Hold hold(evaluator_, options.seed);
      const Var<T>& var = outputs_.emplace_back(graph.var(constraint.name));
      const std::size_t count = var.shape().known() ? var.shape().size() : var.view().size();
      constrained_.push_back(add_constraint(constraint, count, constraint_bounds_));
      multipliers_.emplace_back(count);
    }
  }

  std::unique_ptr<Loss> clone() const override {
    coordinates_.check();
    const Graph<T> copy = graph.clone();
    return std::make_unique<GraphLoss>(
        LossDefinition<T>{copy, copy.var(output), squares, samples, options},
        coordinates_.variables());
  }

  std::size_t size() const override { return coordinates_.size(); }
  const std::vector<Objective::Entry>& layout() const override { return coordinates_.layout(); }
  std::size_t sample_count() const override { return samples ? samples->size() : 0; }
  double epsilon() const override { return std::numeric_limits<T>::epsilon(); }

  const Box& bounds() const override { return bounds_; }
  const Box& constraint_bounds() const override { return constraint_bounds_; }

  std::uint64_t version() override {
    coordinates_.check();
    if (coordinates_.others_changed()) ++weight_changes_;
    return coordinates_.foreign_changes() - own_changes_ + weight_changes_;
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
        value += weight * value_of(output.view());
        if (gradient == nullptr) return;
        const typename Coordinates<T>::Focus focus(coordinates_);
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
      if (jacobian != nullptr) ready_shadow();
      for_each_chunk({}, [&](std::size_t /*chunk*/) {
        const auto take = [&](View<const T> part) {
          const std::size_t first = std::exchange(count, count + part.size());
          if (count > residuals.size()) return;
          value += value_of(part);
          std::ranges::copy(part, residuals.data() + first);
          if (jacobian != nullptr) differentiate(0, jacobian + first * size());
        };
        jacobian == nullptr ? take(output.view()) : in_shadow([&] { take(shadow_->values(0)); });
      });
      if (count != residuals.size()) {
        throw Error("Objective: there are ", count, " residuals, got room for ", residuals.size());
      }
    });
    return value;
  }

  void constraints(const double* point, double* values, double* jacobian) override {
    at(point, [&] {
      const typename Evaluator<T>::Hold hold(evaluator_, options.seed);
      for (std::size_t i = 0; i < constrained_.size(); ++i) {
        const View<const T> all = checked_values(i, outputs_[i + 1].view());
        for (const std::size_t entry : constrained_[i]) *values++ = all[entry];
        if (jacobian == nullptr) continue;
        if (i == 0) ready_shadow();
        rows_.resize(all.size() * size());
        in_shadow([&] { differentiate(i + 1, rows_.data()); });
        for (const std::size_t entry : constrained_[i])
          jacobian = std::copy_n(rows_.data() + entry * size(), size(), jacobian);
      }
    });
  }

  void curvature(const double* point, double factor, const double* multipliers, const double* v,
                 double* out) override {
    using Of = typename Shadow<T>::Of;
    const bool constrains = multipliers != nullptr && !constrained_.empty();
    for (std::size_t i = 0; constrains && i < constrained_.size(); ++i) {
      std::ranges::fill(multipliers_[i], T{0});
      for (const std::size_t entry : constrained_[i])
        multipliers_[i][entry] += static_cast<T>(*multipliers++);
    }
    // A product's vectors may be one array.
    if (v != nullptr) gradient_.assign(v, v + size());
    const double* along = v == nullptr ? nullptr : gradient_.data();
    const auto add = [&](Of of, double weight) {
      in_shadow([&] {
        for (std::size_t i = 0; of != Of::cost && i < constrained_.size(); ++i)
          checked_values(i, shadow_->values(i + 1));
        shadow_->add_curvature(of, weight, multipliers_, along, out);
      });
    };
    at(point, [&] {
      ready_shadow();
      std::fill_n(out, v == nullptr ? size() * size() : size(), 0);
      for_each_chunk({}, [&](std::size_t chunk) {
        if (!squares) in_shadow([&] { value_of(shadow_->values(0)); });
        add(constrains && !samples ? Of::both : Of::cost, factor * weight_of(chunk, 0));
      });
      if (!constrains || !samples) return;
      const typename Evaluator<T>::Hold hold(evaluator_, options.seed);
      add(Of::constraints, factor);
    });
  }

 private:
  View<const T> checked_values(std::size_t index, View<const T> values) const {
    if (values.size() == multipliers_[index].size()) return values;
    throw Error("Objective: the constrained '", options.constraints[index].name, "' must keep its ",
                multipliers_[index].size(), " entries, got shape ", values.shape());
  }

  void ready_shadow() {
    const std::uint64_t now = version();
    if (shadow_ && now != shadow_version_ && !shadow_->start_over()) shadow_.reset();
    if (!shadow_) shadow_.emplace(graph, coordinates_, outputs_, squares);
    shadow_version_ = now;
  }

  /// Runs `work` with the shadow in the graph's present state, which is held.
  template <class Work>
  void in_shadow(const Work& work) {
    const typename Evaluator<T>::Hold hold(shadow_->evaluator(), evaluator_.environment.held_draw);
    shadow_->follow();
    try {
      work();
    } catch (const MissingRule& missing) {
      throw Error("Objective: ", missing.what());
    }
  }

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
    if (chunk_ == loaded_ && loaded_at_ == coordinates_.foreign_changes()) return;
    loaded_.clear();
    if (shadow_) shadow_->note_load();
    sets_ = as_own([&] { samples->load(graph, chunk_); });
    loaded_ = chunk_;
    loaded_at_ = coordinates_.foreign_changes();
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

  double value_of(View<const T> values) const {
    if (squares) return kernels::squared_norm(values.data(), values.size()) / 2;
    if (values.size() != 1) refuse_loss(values.shape());
    return values[0];
  }

  /// Writes the Jacobian of one of the outputs.
  void differentiate(std::size_t index, double* jacobian) {
    if (shadow_->jacobian(index, jacobian)) return;
    const View<const T> values = outputs_[index].view();
    std::fill_n(jacobian, values.size() * size(), 0);
    seed_.assign(values.size(), 0);
    const typename Coordinates<T>::Focus focus(coordinates_);
    for (std::size_t i = 0; i < seed_.size(); ++i) {
      seed_[i] = 1;
      graph.backward(outputs_[index], ArrayRef<T>(seed_, values.shape()));
      coordinates_.add_gradient(1, jacobian + i * size());
      seed_[i] = 0;
    }
  }

  Evaluator<T>& evaluator_;
  Coordinates<T> coordinates_;
  ChunkCheck<T> check_chunks_;
  Box bounds_;
  Box constraint_bounds_;
  std::vector<Var<T>> outputs_;  ///< The loss or its residuals, and then each constrained Var.
  std::vector<std::vector<std::size_t>> constrained_;  ///< The entries of each that count.
  std::vector<std::vector<T>> multipliers_;            ///< For all entries of each.
  std::optional<Shadow<T>> shadow_;
  std::uint64_t shadow_version_ = 0;
  std::vector<double> rows_;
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
  auto loss = std::make_unique<GraphLoss<T>>(definition, checked_variables(definition));
  if (loss->size() == 0) {
    throw Error(definition.options.over.empty() ? "Objective: the graph has no unfrozen parameter"
                                                : "Objective: what `over` names has no entries");
  }
  return loss;
}

template std::unique_ptr<Loss> make_loss(const LossDefinition<float>&);
template std::unique_ptr<Loss> make_loss(const LossDefinition<double>&);

}  // namespace tickgraph::detail
