#include "kernels/convolution.hpp"

#include <algorithm>
#include <utility>

#include "kernels/broadcast.hpp"
#include "kernels/convolution/depthwise.hpp"
#include "kernels/convolution/direct.hpp"
#include "kernels/convolution/phases.hpp"
#include "kernels/convolution/winograd.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"
#include "kernels/product.hpp"
#include "kernels/taps.hpp"

namespace tickgraph::kernels {
namespace {

std::size_t useful_threads(const Correlation& correlation, std::size_t threads) {
  const std::size_t per_pixel = (correlation.depth() + 1) * correlation.target_channels();
  // Each thread also prepares weights and offsets of its own, so it needs more than a product's.
  const std::size_t grain = divide_up(4 * multiply_adds_per_thread, per_pixel);
  return std::clamp<std::size_t>(correlation.window.output_pixels() / grain, 1, threads);
}

/// Threads that share pixels each prepare all the weights, and threads that share channels each
/// prepare all the pixels. So the channels are cut only if the weights are the larger.
Cuts cut_channels(const Correlation& correlation, std::size_t threads) {
  const bool by_groups = correlation.groups > 1 && !is_depthwise(correlation);
  Cuts cuts{.size = correlation.target_channels(), .unit = by_groups ? correlation.outputs : 32};
  if (correlation.depth() * correlation.target_channels() >
      correlation.window.output_pixels() * correlation.source_channels()) {
    cuts.count = std::min(threads, cuts.units());
    while (threads % cuts.count != 0) --cuts.count;
  }
  return cuts;
}

/// The scratch of one thread.
template <class Method>
std::size_t share_bytes(const Correlation& correlation, const Blocks& blocks) {
  Arena arena;
  [[maybe_unused]] const Method counted(correlation, blocks, arena);
  return arena.used();
}

/// A correlation's work, shared among threads by blocks of pixels and by output channels.
template <class Method>
class Schedule {
 public:
  Schedule(const Correlation& correlation, std::size_t threads)
      : correlation_(correlation),
        threads_(useful_threads(correlation, threads)),
        channels_(cut_channels(correlation, threads_)),
        blocks_(Method::cut(correlation, threads_ / channels_.count)),
        teams_{blocks_.size(), std::min(blocks_.size(), threads_ / channels_.count)},
        share_step_(threads_ == 1 ? 0 : share_bytes<Method>(correlation, blocks_)) {}

  /// A team is the threads that work on the same blocks.
  [[nodiscard]] std::size_t teams() const { return teams_.count; }

  /// Where the scratch of several teams ends.
  [[nodiscard]] std::size_t end() const { return teams() * channels_.count * share_step_; }

  /// Prepared weights are laid out by the method, and by how the channels are shared.
  [[nodiscard]] Preparation preparation() const {
    const std::size_t size = Method::prepared_size(correlation_);
    return {size, size * max_threads + channels_.count};
  }

  template <class T>
  void prepare(std::byte* scratch, const T* weights, T* prepared) const {
    Arena arena(scratch);
    const Method method(correlation_, blocks_, arena);
    for (std::size_t i = 0; i < channels_.count; ++i)
      method.prepare(weights, channels_[i], prepared);
  }

  /// Runs the method on `arrays_of(team)`.
  template <class ArraysOf>
  void run(std::byte* scratch, ArraysOf arrays_of) const {
    parallel_for(teams() * channels_.count, 1, [&](Part part) {
      Arena arena(scratch + part.index * share_step_);
      const Method method(correlation_, blocks_, arena);
      for (std::size_t share = part.begin; share < part.end; ++share) {
        const std::size_t team = share / channels_.count;
        method.run(arrays_of(team), {teams_[team], channels_[share % channels_.count]});
      }
    });
  }

 private:
  const Correlation& correlation_;
  std::size_t threads_;
  Cuts channels_;
  Blocks blocks_;
  Cuts teams_;
  std::size_t share_step_;
};

/// Calls `body(schedule)` with the best of three methods.
template <class Direct, class Winograd, class Depthwise, class Body>
void with_schedule(const Correlation& correlation, std::size_t threads, Body body) {
  if (correlation.window.output_pixels() == 0) return;
  if (is_depthwise(correlation)) {
    body(Schedule<Depthwise>(correlation, threads));
  } else if (winograd_pays(correlation)) {
    body(Schedule<Winograd>(correlation, threads));
  } else {
    body(Schedule<Direct>(correlation, threads));
  }
}

/// The most scratch that `with_schedule` uses for this correlation or one of a smaller window.
template <class Direct, class Winograd, class Depthwise>
std::size_t most_bytes(const Correlation& correlation, std::size_t threads) {
  if (correlation.window.output_pixels() == 0) return 0;
  std::size_t bytes = is_depthwise(correlation)
                          ? share_bytes<Depthwise>(correlation, Depthwise::cut(correlation, 1))
                          : share_bytes<Direct>(correlation, Direct::cut(correlation, 1));
  if (winograd_pays(correlation)) {
    bytes = std::max(bytes, share_bytes<Winograd>(correlation, Winograd::cut(correlation, 1)));
  }
  return bytes * useful_threads(correlation, threads);
}

/// The most teams, likewise. Fewer threads can make more teams, if they divide less evenly.
std::size_t most_teams(const Correlation& correlation, std::size_t threads) {
  std::size_t teams = 1;
  for (std::size_t count = useful_threads(correlation, threads); count > teams; --count) {
    teams = std::max(teams, count / cut_channels(correlation, count).count);
  }
  return teams;
}

/// Calls `body(schedule, start)` for each correlation of a convolution or of its transpose, with
/// where its part of the prepared weights starts.
template <class T, class Body>
void for_each_filter(const Convolution& convolution, Direction direction, Body body) {
  std::size_t start = 0;
  const auto visit = [&](const Correlation& correlation) {
    with_schedule<DirectFilter<T>, WinogradFilter<T>, DepthwiseFilter<T>>(
        correlation, convolution.threads, [&](const auto& schedule) {
          body(schedule, start);
          start += schedule.preparation().size;
        });
  };
  direction == Direction::forward ? visit(forward_correlation(convolution))
                                  : for_each_phase(convolution, visit);
}

template <class T>
void filter(const Convolution& convolution, Direction direction, const Filtering<T>& arrays,
            std::byte* scratch) {
  for_each_filter<T>(convolution, direction, [&](const auto& schedule, std::size_t start) {
    Filtering<T> own = arrays;
    if (own.prepared != nullptr) own.prepared += start;
    schedule.run(scratch, [&](std::size_t /*team*/) { return own; });
  });
}

/// Whether it is a linear layer on each pixel, which needs no lists of offsets.
bool is_pointwise(const Convolution& convolution) {
  const auto is_plain = [](const Axis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.input == axis.output;
  };
  return convolution.groups == 1 && is_plain(convolution.window.rows) &&
         is_plain(convolution.window.columns);
}

template <class T>
void multiply_pixels(std::size_t pixels, std::size_t inputs, std::size_t outputs, const T* source,
                     Factor<T> weights, T* target, const Store<T>& store) {
  // A stream's short blocks would spend as long on `multiply`'s choices as on their sums.
  if (!weights.transposed && pixels <= 256 && inputs * outputs <= 1024) {
    multiply_taps<T>(
        {pixels, outputs, inputs, source, weights.data, store.bias, target, store.write});
    if (store.activation.kind != Function::identity)
      kernels::apply(store.activation, target, target, pixels * outputs);
    return;
  }
  multiply<T>({pixels,
               outputs,
               inputs,
               {source, inputs},
               weights,
               target,
               outputs,
               store.write,
               store.bias,
               store.activation});
}

}  // namespace

template <class T>
std::size_t convolution_scratch(const Convolution& convolution) {
  const Correlation forward = forward_correlation(convolution);
  const std::size_t threads = convolution.threads;
  std::size_t bytes =
      most_bytes<DirectLearner<T>, WinogradLearner<T>, DepthwiseLearner<T>>(forward, threads) +
      (most_teams(forward, threads) - 1) * convolution.weight_count() * sizeof(T);
  const auto fit_filter = [&](const Correlation& correlation) {
    bytes = std::max(bytes, most_bytes<DirectFilter<T>, WinogradFilter<T>, DepthwiseFilter<T>>(
                                correlation, threads));
  };
  fit_filter(forward);
  for_each_kind_of_phase(convolution, fit_filter);
  return bytes;
}

template <class T>
Preparation preparation_of(const Convolution& convolution, Direction direction) {
  Correlation whole = forward_correlation(convolution);
  if (is_depthwise(whole)) return {};
  // A product reads a small factor where it lies, and has better ways with a narrow one.
  if (is_pointwise(convolution) && (convolution.weight_count() * sizeof(T) <= 32 * 1024 ||
                                    std::min(whole.inputs, whole.outputs) < line<T>)) {
    return {};
  }
  bool transforms = winograd_pays(whole);
  if (direction == Direction::transposed) {
    std::swap(whole.inputs, whole.outputs);
    transforms = false;
    for_each_kind_of_phase(convolution, [&](const Correlation& phase) {
      transforms = transforms || winograd_pays(phase);
    });
  }
  // The phases share out the taps, and Winograd's method makes 16 values of 9.
  const std::size_t size = DirectFilter<T>::prepared_size(whole);
  Preparation all{transforms ? divide_up(size * winograd_points, 9) : size};
  const auto mix = [&](std::size_t number) { all.form = all.form * 1'000'003 + number; };
  for_each_filter<T>(convolution, direction, [&](const auto& schedule, std::size_t /*start*/) {
    mix(schedule.preparation().form);
  });
  if (direction == Direction::transposed) {
    mix(static_cast<std::size_t>(convolution.window.rows.before));
    mix(static_cast<std::size_t>(convolution.window.columns.before));
    mix(convolution.window.columns.input % convolution.window.columns.stride);
  }
  return all;
}

template <class T>
void prepare_weights(const Convolution& convolution, Direction direction, const T* w, T* prepared,
                     std::byte* scratch) {
  for_each_filter<T>(convolution, direction, [&](const auto& schedule, std::size_t start) {
    schedule.prepare(scratch, w, prepared + start);
  });
}

template <class T>
void convolve(const Convolution& convolution, const T* x, const T* w, T* y, const Store<T>& store,
              std::byte* scratch, const Given<T>* prepared) {
  const auto& [window, inputs, outputs, groups, threads] = convolution;
  if (is_pointwise(convolution) && prepared == nullptr) {
    return multiply_pixels(window.output_pixels(), inputs, outputs, x, {w, outputs}, y, store);
  }
  filter<T>(convolution, Direction::forward, {x, w, y, store, prepared}, scratch);
}

template <class T>
void convolve_transposed(const Convolution& convolution, const T* y, const T* w, T* x,
                         const Store<T>& store, std::byte* scratch, const Given<T>* prepared) {
  if (is_pointwise(convolution) && prepared == nullptr) {
    return multiply_pixels(convolution.window.output_pixels(), convolution.outputs,
                           convolution.inputs, y, {w, convolution.outputs, true}, x, store);
  }
  // An empty y is never read, but it may be null, and offsets are still added to it.
  if (convolution.window.output_pixels() == 0) y = w;
  Store<T> rest = store;
  // A merged phase has more channels than the bias has values.
  if (store.bias != nullptr && most_merged(convolution) > 1) {
    const Shape channels{convolution.inputs};
    const Shape all{convolution.window.input_pixels(), convolution.inputs};
    store.write == Write::add ? broadcast<T>(Operator::add, {x, all}, {store.bias, channels}, x)
                              : repeat<T>({store.bias, channels}, all, 0, all.size(), x);
    rest = {.write = Write::add, .activation = store.activation};
  }
  filter<T>(convolution, Direction::transposed, {y, w, x, rest, prepared}, scratch);
}

template <class T>
void convolution_weight_gradient(const Convolution& convolution, const T* x, const T* dy, T* dw,
                                 Write write, std::byte* scratch) {
  const std::size_t size = convolution.weight_count();
  if (convolution.window.output_pixels() == 0) return fill(0, dw, size, write);
  if (is_pointwise(convolution)) {
    const auto& [window, inputs, outputs, groups, threads] = convolution;
    return multiply<T>({inputs,
                        outputs,
                        window.output_pixels(),
                        {x, inputs, true},
                        {dy, outputs},
                        dw,
                        outputs,
                        write});
  }
  with_schedule<DirectLearner<T>, WinogradLearner<T>, DepthwiseLearner<T>>(
      forward_correlation(convolution), convolution.threads, [&](const auto& schedule) {
        // Every team but the first sums into an array of its own.
        T* partial_sums = reinterpret_cast<T*>(scratch + schedule.end());
        schedule.run(scratch, [&](std::size_t team) {
          return team == 0 ? Learning<T>{x, dy, dw, write}
                           : Learning<T>{x, dy, partial_sums + (team - 1) * size, Write::store};
        });
        for (std::size_t team = 1; team < schedule.teams(); ++team) {
          scale(1, partial_sums + (team - 1) * size, dw, size, Write::add);
        }
      });
}

TICKGRAPH_INSTANTIATE(convolution_scratch);
TICKGRAPH_INSTANTIATE(preparation_of);
TICKGRAPH_INSTANTIATE(prepare_weights);
TICKGRAPH_INSTANTIATE(convolve);
TICKGRAPH_INSTANTIATE(convolve_transposed);
TICKGRAPH_INSTANTIATE(convolution_weight_gradient);

}  // namespace tickgraph::kernels
