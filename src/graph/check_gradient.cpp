#include "tickgraph/graph/check_gradient.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <ostream>
#include <unordered_set>

#include "graph/access.hpp"

namespace tickgraph {
namespace {

/// An array whose gradient is checked, and the way to say that it was written.
template <class T>
struct Subject {
  std::string name;
  T* values;
  std::vector<T> analytic;
  std::function<void()> touch;
};

template <class T>
std::vector<Subject<T>> subjects_of(detail::Engine<T>& engine) {
  std::vector<Subject<T>> subjects;
  std::unordered_set<const void*> seen;
  for (const auto* use : engine.weights_in_order()) {
    const auto& state = use->state();
    if (!use->weight().trainable() || !seen.insert(&state).second) continue;
    subjects.push_back(
        {use->name, state.data, {state.gradient, state.gradient + state.size}, [&state] {
           state.notify(detail::WeightEvent::written);
         }});
  }
  for (const auto& node : engine.nodes) {
    if (!node || node->module || node->kind == detail::NodeKind::parameter) continue;
    const detail::Output<T> source{node.get()};
    if (!source.slot().tracked || !node->valid) continue;
    const View<const T> gradient = engine.differentiator.gradient(source);
    const std::string& name = engine.names.of(source);
    subjects.push_back({name.empty() ? engine.names.place(source) : name,
                        source.slot().data,
                        {gradient.begin(), gradient.end()},
                        [&engine, source] { engine.invalidate(*source.node); }});
  }
  return subjects;
}

template <class T>
double largest(const std::vector<T>& values) {
  double most = 0;
  for (const T value : values) most = std::max<double>(most, std::abs(value));
  return most;
}

/// The output, weighted and summed to one number.
template <class T>
class Projection {
 public:
  explicit Projection(const Var<T>& output) : output_(output), weights_(output.view().size(), 1) {
    if (weights_.size() == 1) return;
    Random random;
    for (T& weight : weights_) {
      const double magnitude = random.uniform(0.5, 1.5);
      weight = static_cast<T>(random.below(2) == 0 ? magnitude : -magnitude);
    }
  }

  const std::vector<T>& weights() const { return weights_; }

  /// The size of what is summed, and so of its rounding.
  double magnitude() const {
    double squares = 0;
    for (const double value : output_.view()) squares += value * value;
    return std::sqrt(squares);
  }

  double slope(const Subject<T>& subject, std::size_t index, double step) const {
    const T centre = subject.values[index];
    const auto width = static_cast<T>(step * std::max<double>(1, std::abs(centre)));
    const T above = centre + width;
    const T below = centre - width;
    return (value_with(subject, index, above) - value_with(subject, index, below)) /
           (static_cast<double>(above) - below);
  }

 private:
  double value_with(const Subject<T>& subject, std::size_t index, T value) const {
    const auto put = [&](T number) {
      subject.values[index] = number;
      subject.touch();
    };
    const T kept = subject.values[index];
    put(value);
    double sum = 0;
    try {
      const View<const T> values = output_.view();
      for (std::size_t i = 0; i < values.size(); ++i) sum += double{weights_[i]} * values[i];
    } catch (...) {
      put(kept);
      throw;
    }
    put(kept);
    return sum;
  }

  Var<T> output_;
  std::vector<T> weights_;
};

/// The slope that agrees best with `analytic`, and its error. A step may straddle a kink, such as
/// ReLU's, so `slope_at` is also asked for parts of the step.
template <class SlopeAt>
std::pair<double, double> nearest_slope(double analytic, double scale, double tolerance,
                                        SlopeAt slope_at) {
  double error = std::numeric_limits<double>::infinity();
  double numeric = std::numeric_limits<double>::quiet_NaN();
  for (const double part : {1.0, 0.25, 0.0625}) {
    const double slope = slope_at(part);
    const double gap =
        slope == analytic ? 0 : std::abs(slope - analytic) / std::max(scale, std::abs(slope));
    if (gap < error || std::isnan(numeric)) numeric = slope;
    if (gap < error) error = gap;
    if (error <= tolerance) break;
  }
  return {numeric, error};
}

/// Reports an entry that a second, accumulating backward has not doubled.
template <class T>
void check_sum(const Subject<T>& once, const Subject<T>& twice, double least_scale,
               double tolerance, GradientCheck& worst) {
  const double scale = std::max(largest(once.analytic), least_scale);
  for (std::size_t i = 0; i < once.analytic.size(); ++i) {
    const double added = twice.analytic[i] - once.analytic[i];
    const double error = std::abs(added - once.analytic[i]) / scale;
    if (!(error > std::max(tolerance, worst.error))) continue;
    worst = {false, error, detail::join(once.name, '[', i, ']'), added, once.analytic[i], true};
  }
}

}  // namespace

template <class T>
GradientCheck check_gradient(const Graph<T>& graph, const Var<T>& loss,
                             const GradientCheckOptions& options) {
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  constexpr double usual_tolerance = std::is_same_v<T, float> ? 1e-2 : 1e-6;
  if (!(options.tolerance >= 0 && options.step >= 0)) {
    throw Error("check_gradient: the tolerance and the step must not be negative, got ",
                options.tolerance, " and ", options.step);
  }
  const double tolerance = options.tolerance > 0 ? options.tolerance : usual_tolerance;
  const double step = options.step > 0 ? options.step : std::cbrt(epsilon);

  detail::Engine<T>& engine = detail::engine_of(graph);
  const typename detail::Evaluator<T>::Hold hold(engine.evaluator, Seed());
  graph.update(loss);
  const Projection<T> projection(loss);
  graph.backward(loss, projection.weights());
  const std::vector<Subject<T>> subjects = subjects_of(engine);
  if (subjects.empty()) {
    throw Error("check_gradient: the graph has no unfrozen parameter and no tracked input");
  }

  graph.backward(loss, projection.weights(), {.accumulate = true});
  const std::vector<Subject<T>> doubled = subjects_of(engine);
  graph.backward(loss, projection.weights());

  // A gradient no larger than the rounding in a difference cannot be measured relative to itself.
  double magnitude = projection.magnitude();
  for (const Subject<T>& subject : subjects) {
    magnitude = std::max(magnitude, largest(subject.analytic));
  }
  const double least_scale = 8 * epsilon * magnitude / step / usual_tolerance;

  GradientCheck worst;
  for (const Subject<T>& subject : subjects) {
    const double scale = std::max(largest(subject.analytic), least_scale);
    for (std::size_t i = 0; i < subject.analytic.size(); ++i) {
      const double analytic = subject.analytic[i];
      const auto [numeric, error] = nearest_slope(analytic, scale, tolerance, [&](double part) {
        return projection.slope(subject, i, step * part);
      });
      if (error <= worst.error && !worst.where.empty()) continue;
      worst = {error <= tolerance, error, detail::join(subject.name, '[', i, ']'), analytic,
               numeric};
    }
  }
  for (std::size_t s = 0; s < subjects.size() && worst.ok; ++s) {
    check_sum(subjects[s], doubled[s], least_scale, tolerance, worst);
  }
  return worst;
}

std::ostream& operator<<(std::ostream& out, const GradientCheck& check) {
  if (check.overwrites) {
    return out << "wrong: a backward overwrites the gradient of " << check.where
               << ", which it must add to";
  }
  return out << (check.ok ? "ok" : "wrong") << ": the worst error is " << check.error << " at "
             << check.where << ", where backward gives " << check.analytic
             << " and differences give " << check.numeric;
}

template GradientCheck check_gradient(const Graph<float>&, const Var<float>&,
                                      const GradientCheckOptions&);
template GradientCheck check_gradient(const Graph<double>&, const Var<double>&,
                                      const GradientCheckOptions&);

}  // namespace tickgraph
