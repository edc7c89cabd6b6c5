#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "graph/blueprint.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/stream/taps.hpp"
#include "transform/stream/request.hpp"
#include "transform/stream/signal.hpp"

namespace tickgraph::detail {

/// A window that slides along time.
struct Sliding {
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;

  std::int64_t span() const { return (kernel - 1) * dilation + 1; }
};

/// Builds a streaming graph, with one rule for each kind of module. A rule throws an Error to
/// refuse.
template <class T>
class Streamer {
 public:
  using Signals = std::vector<Signal<T>>;
  using Vars = std::vector<Var<T>>;

  Streamer(const Graph<T>& source, Blueprint<T> blueprint, const StreamRequest& request);

  Stream<T> build() &&;

 private:
  using Kind = typename Signal<T>::Kind;

  // The walk, in streamer.cpp, which includes the other parts.
  Signal<T> add_input(const Step<T>& step, std::size_t axis);
  Signals add_step();
  Signals stand_ins() const;
  Var<T> finish_output(Port port, std::size_t& latency);
  void check_single_step(const Signals& results) const;

  /// Adds the present step's module, or a variant of it, in the step's mode.
  Vars run(const Vars& inputs, const Settings& changes = {}) const;
  /// Adds one of the library's modules.
  Var<T> add(std::string_view type, const Vars& inputs, const Settings& settings = {}) const;
  Var<T> number(double value) const { return graph_.constant(value); }
  Var<T> reshaped(const Var<T>& var, const Shape& shape) const {
    return add("Reshape", {var}, {{"shape", to_setting(shape)}});
  }

  // About the present step.
  Setting setting(std::string_view name) const { return setting_of(step_->module, name); }
  bool flag(std::string_view name) const { return read_bool(setting(name)); }
  /// Whether the setting "axis" names the time of `x`.
  bool axis_is_time(const Signal<T>& x) const {
    return x.var.shape().axis(read_integer(setting("axis"))) == x.axis;
  }
  const Shape& shape_of_input(std::size_t index) const;

  // Reading the past, in history.hpp.

  /// The same array with its first two axes the batch and time, and back again.
  Var<T> to_front(const Var<T>& var, std::size_t axis) const;
  Var<T> from_front(const Var<T>& var, std::size_t axis, std::size_t rank) const;
  Var<T> sliced(const Var<T>& var, std::size_t axis, std::int64_t begin, std::int64_t end) const;
  /// A window of the steps before a block, which has them in front.
  Var<T> history_of(const Var<T>& block, std::int64_t steps, double initial);
  /// How many of the signal's steps came before this block, up to at least `enough`.
  Var<T> elapsed(const Signal<T>& x, std::int64_t enough);
  /// For each step of the block: whether it is real.
  Var<T> arrived(const Signal<T>& x);
  /// The block, with `value` in the steps that are not real.
  Var<T> blanked(const Signal<T>& x, double value);
  /// What the window reads for the places that end in this block, as `Taps` gives it. The result
  /// has the lag and rate of those places. `window` becomes how a layer must slide over it.
  Signal<T> read(const Signal<T>& x, Sliding& window, std::int64_t least_lag = 0);
  Var<T> with_edge(const Signal<T>& x, const Var<T>& block, Taps<T> taps);
  /// The same signal without a lead, and with at least this lag.
  Signal<T> settled(const Signal<T>& x, std::int64_t least_lag = 0);
  /// The steps from `begin` to `end`, both counted from the end of the whole sequence.
  Signal<T> latest(const Signal<T>& signal, std::int64_t begin, std::int64_t end);
  void note_rate(Rate rate);

  // Modules that move along time, in windows.hpp. Each gives nothing if the module is not its kind.
  Signals convolve_or_pool();
  Signals convolve_transposed();
  Signals pad();
  Signals upsample();
  Signals slice();
  Signals join_in_time();
  Signals pick();
  Signals accumulate();
  Signals by_reach();

  // Modules that treat each step alone, in steps.hpp.
  Signals align();
  Signals each_step();
  std::size_t axis_after_step(const Signals& inputs) const;
  Signals reshape();
  Signals transpose();

  // In scans.hpp.
  Signals scan();
  Signals inline_scan(const Signals& inputs);
  Var<T> flags_of(const Signal<T>& x);
  std::string free_name(const std::string& first, const std::string& second);

  const Graph<T>& source_;
  const Blueprint<T> blueprint_;
  const StreamRequest& request_;
  Graph<T> graph_;
  std::vector<Signals> signals_;  ///< By step.
  const Step<T>* step_ = nullptr;
  Signals inputs_;  ///< Of that step.

  Signal<T> clock_;  ///< The first input that has time.
  Var<T> age_;       ///< A delay of the inputs' steps so far, made when it is first needed.
  std::int64_t greatest_age_ = 0;
  std::int64_t block_multiple_ = 1;
  std::map<std::tuple<const void*, std::int64_t, double>, Var<T>> histories_;
  std::map<std::pair<Rate, std::int64_t>, Var<T>> arrivals_;
  std::set<std::string> names_;
};

[[noreturn]] void refuse_whole_sequence();
[[noreturn]] void refuse_change_of_rate();
[[noreturn]] void refuse_unseen();

using Integers = std::vector<std::int64_t>;

inline std::int64_t as_signed(std::size_t size) { return static_cast<std::int64_t>(size); }

}  // namespace tickgraph::detail
