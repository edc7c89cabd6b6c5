#include "tickgraph/modules/sparse_linear.hpp"

#include <limits>
#include <numeric>
#include <span>

#include "common.hpp"
#include "fused_activation.hpp"
#include "kernels/sparse.hpp"

namespace tickgraph::detail {

Setting ActivationList::to_setting() const {
  std::string text;
  for (const nn::Activation& activation : items) {
    Setting setting = activation.to_setting();
    if (std::holds_alternative<Opaque>(setting)) return setting;
    text += join(text.empty() ? "" : ";", read_text(setting));
  }
  return text;
}

ActivationList ActivationList::from_setting(const Setting& setting) {
  const std::string_view text = read_text(setting);
  ActivationList list;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(';', start), text.size());
    list.items.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return list;
}

namespace {

using Positions = std::span<const std::uint32_t>;

/// The settings as the kernels take them.
struct SparsePlan {
  /// Units in a row that are all relays or all weighted, and have one activation.
  struct Run {
    std::size_t unit = 0;
    std::size_t size = 0;
    bool relays = false;
    std::size_t first = 0;  ///< In `relayed`, or in `rows` and the bias.
  };

  SparsePlan() = default;
  SparsePlan(Positions counts, Positions parents, Positions relays,
             const ActivationList& activations);

  template <class T>
  kernels::SparseMatrix<T> matrix(const Run& run, const T* weights) const {
    return {std::span(rows).subspan(run.first, run.size), columns.data(), weights,
            short_columns.empty() ? nullptr : short_columns.data()};
  }

  std::vector<Run> runs;
  std::vector<kernels::SparseRow> rows;
  std::vector<std::uint32_t> columns;
  std::vector<std::uint16_t> short_columns;  ///< Empty unless they all fit.
  std::vector<std::uint32_t> relayed;        ///< The parent of each relay.
  std::size_t least_width = 0;
  bool keeps_sums = false;  ///< Some derivative needs its function's input.
};

void check_sparse_settings(Positions counts, Positions parents, Positions relays,
                           const ActivationList& activations) {
  const std::size_t total = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  if (total != parents.size()) {
    throw Error("the counts must add up to the ", parents.size(), " parents, got ", total);
  }
  if (activations.items.size() != 1 && activations.items.size() != counts.size()) {
    throw Error("there must be one activation, or one for each of ", counts.size(), " units, got ",
                activations.items.size());
  }
  for (std::size_t i = 0; i < relays.size(); ++i) {
    if (relays[i] >= counts.size() || (i > 0 && relays[i] <= relays[i - 1])) {
      throw Error("the relays must be units below ", counts.size(), " in rising order, got ",
                  relays[i], " at position ", i);
    }
    if (counts[relays[i]] != 1) {
      throw Error("a relay must have one parent, got ", counts[relays[i]], " for unit ", relays[i]);
    }
  }
}

SparsePlan::SparsePlan(Positions counts, Positions parents, Positions relays,
                       const ActivationList& activations) {
  check_sparse_settings(counts, parents, relays, activations);
  if (!parents.empty()) least_width = std::size_t{std::ranges::max(parents)} + 1;
  columns.reserve(parents.size() - relays.size());
  for (std::size_t unit = 0; unit < counts.size(); ++unit) {
    const Positions own = parents.first(counts[unit]);
    parents = parents.subspan(own.size());
    const bool is_relay = relayed.size() < relays.size() && relays[relayed.size()] == unit;
    const FusedActivation activation(activations.of(unit));
    if (unit == 0 || runs.back().relays != is_relay || !activation.is(activations.of(unit - 1))) {
      runs.push_back({unit, 0, is_relay, is_relay ? relayed.size() : rows.size()});
      keeps_sums = keeps_sums || activation.saved_size(1) != 0;
    }
    ++runs.back().size;
    if (is_relay) {
      relayed.push_back(own[0]);
      continue;
    }
    const auto jumps = [](std::size_t a, std::size_t b) { return b != a + 1; };
    rows.push_back({static_cast<std::uint32_t>(columns.size()), counts[unit],
                    !own.empty() && std::ranges::adjacent_find(own, jumps) == own.end()});
    columns.insert(columns.end(), own.begin(), own.end());
  }
  if (least_width <= std::size_t{1} << 16U) short_columns.assign(columns.begin(), columns.end());
}

std::uint32_t sparse_position(std::size_t position) {
  constexpr std::size_t most = std::numeric_limits<std::uint32_t>::max();
  if (position <= most) return static_cast<std::uint32_t>(position);
  throw Error("SparseLinear: a position or count must be from 0 to ", most, ", got ",
              Size(position));
}

/// The gradient of the sums z. Returns false, and leaves it unwritten, if `dy` is all zeros.
template <class T>
bool gradient_of_sums(const nn::Activation& activation, const T* z, const T* y, const T* dy, T* dz,
                      std::size_t size) {
  if (std::all_of(dy, dy + size, [](T value) { return value == 0; })) return false;
  FusedActivation(activation).apply_backward(z, y, dy, dz, size, kernels::Write::store);
  for (std::size_t i = 0; i < size; ++i) dz[i] = dy[i] == 0 ? T{0} : dz[i];
  return true;
}

}  // namespace
}  // namespace tickgraph::detail

namespace tickgraph::nn {

using detail::SparsePlan;

template <class T>
SparseLinear<T>::SparseLinear(const std::vector<std::vector<Size>>& parents,
                              const SparseLinearOptions& options)
    : Module<SparseLinear, T>(options.name),
      activations_{options.activations},
      has_bias_(options.bias),
      weight_initializer_(options.weight_initializer),
      bias_initializer_(options.bias_initializer) {
  if (activations_.items.empty()) activations_.items = {options.activation};
  for (const std::vector<Size>& own : parents) {
    counts_.push_back(detail::sparse_position(own.size()));
    for (const Size parent : own) parents_.push_back(detail::sparse_position(parent));
  }
  detail::sparse_position(parents_.size());
  for (const Size relay : options.relays) relays_.push_back(detail::sparse_position(relay));
}

template <class T>
const Parameter<T>& SparseLinear<T>::weight() const {
  if (weighted()) return weight_;
  throw Error(detail::place_of(*this), ": it has only relays, and so no weight");
}

template <class T>
const Parameter<T>& SparseLinear<T>::bias() const {
  if (weighted() && has_bias_) return bias_;
  throw Error(detail::place_of(*this), ": it was made without a bias, or has only relays");
}

template <class T>
void SparseLinear<T>::setup(Setup<T>& s) const {
  SparsePlan& plan = s.template local<SparsePlan>();
  if (plan.runs.empty()) plan = SparsePlan(counts_, parents_, relays_, activations_);
  Shape shape = s.input(0);
  detail::require_an_axis(shape);
  if (shape.back() < plan.least_width) {
    throw Error("the last axis must be at least ", plan.least_width,
                " to hold every parent, got shape ", shape);
  }
  if (weighted()) s.parameter(weight_, {plan.columns.size()}, weight_initializer_);
  if (weighted() && has_bias_) s.parameter(bias_, {plan.rows.size()}, bias_initializer_);

  shape.back() = counts_.size();
  s.output(shape);
  if (!s.backward_follows()) return;
  s.save(plan.keeps_sums ? shape.size() : 0);
  s.scratch(counts_.size());
}

template <class T>
void SparseLinear<T>::forward(Forward<T>& c) const {
  const SparsePlan& plan = c.template local<SparsePlan>();
  const Shape& shape = c.input(0).shape();
  T* sums = plan.keeps_sums && c.backward_follows() ? c.saved() : c.output(0).data();
  for (std::size_t row = 0, rows = detail::rows_of(shape); row < rows; ++row) {
    const T* x = c.input(0).data() + row * shape.back();
    for (const SparsePlan::Run& run : plan.runs) {
      const std::size_t start = row * counts_.size() + run.unit;
      T* z = sums + start;
      if (run.relays) {
        for (std::size_t i = 0; i < run.size; ++i) z[i] = x[plan.relayed[run.first + i]];
      } else {
        kernels::sparse_product(plan.matrix(run, c.value(weight_).data()), x,
                                has_bias_ ? c.value(bias_).data() + run.first : nullptr, z);
      }
      detail::FusedActivation(activations_.of(run.unit))
          .apply(z, c.output(0).data() + start, run.size);
    }
  }
}

template <class T>
void SparseLinear<T>::backward(Backward<T>& c) const {
  const SparsePlan& plan = c.template local<SparsePlan>();
  const Shape& shape = c.input(0).shape();
  const T* y = c.output(0).data();
  const T* sums = plan.keeps_sums ? c.saved() : y;
  T* const dw = weighted() ? c.grad(weight_).data() : nullptr;
  T* const db = weighted() && has_bias_ ? c.grad(bias_).data() : nullptr;
  T* const dz = c.scratch();

  const auto pass_back = [&](const SparsePlan::Run& run, const T* x, T* dx) {
    if (run.relays) {
      for (std::size_t i = 0; i < run.size; ++i) dx[plan.relayed[run.first + i]] += dz[i];
      return;
    }
    kernels::sparse_product_backward(plan.matrix(run, c.value(weight_).data()), x, dz, dx, dw);
    if (db == nullptr) return;
    for (std::size_t i = 0; i < run.size; ++i) db[run.first + i] += dz[i];
  };
  for (std::size_t row = 0, rows = detail::rows_of(shape); row < rows; ++row) {
    T* dx = c.input_grad(0) ? c.input_grad(0).data() + row * shape.back() : nullptr;
    for (const SparsePlan::Run& run : plan.runs) {
      const std::size_t start = row * counts_.size() + run.unit;
      if (run.relays && dx == nullptr) continue;
      if (detail::gradient_of_sums(activations_.of(run.unit), sums + start, y + start,
                                   c.output_grad(0).data() + start, dz, run.size)) {
        pass_back(run, c.input(0).data() + row * shape.back(), dx);
      }
    }
  }
}

template <class T>
double SparseLinear<T>::operations(const Forward<T>& c) const {
  return 2.0 * static_cast<double>(detail::rows_of(c.input(0).shape())) *
         static_cast<double>(parents_.size() - relays_.size());
}

template class SparseLinear<float>;
template class SparseLinear<double>;

}  // namespace tickgraph::nn
