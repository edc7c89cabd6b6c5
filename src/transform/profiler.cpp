#include "tickgraph/transform/profiler.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <tuple>

#include "core/json_writer.hpp"
#include "core/report.hpp"
#include "transform/handles.hpp"

namespace tickgraph {
namespace {

using Seconds = std::chrono::duration<double>;
using Stopwatch = std::chrono::steady_clock;

struct TraceEvent {
  std::size_t profile;
  bool backward;
  double start;
  double duration;
};

/// How many kinds of gradient this backward gave: to inputs, to parameters.
template <class T>
int gradient_kinds(const detail::Call<T>& call, const std::vector<NamedWeight<T>>& weights) {
  const bool inputs = std::any_of(call.inputs, call.inputs + call.input_count,
                                  [](const auto* slot) { return slot->gradient != nullptr; });
  const bool parameters =
      std::ranges::any_of(weights, &Weight<T>::trainable, &NamedWeight<T>::weight);
  return inputs && parameters ? 2 : 1;
}

double seconds_of(const NodeProfile& node) { return node.forward.seconds + node.backward.seconds; }

}  // namespace

template <class T>
class Profiler<T>::Recorder final : public detail::Probe<T> {
 public:
  Recorder(const Graph<T>& graph, std::size_t event_limit)
      : attachment_(graph, detail::engine_of(graph).evaluator.probes, this),
        event_limit_(event_limit) {}

  std::vector<NodeProfile> profiles;
  std::vector<TraceEvent> events;

 private:
  /// A module's place: the number of the Scan around it, its node or step, and its type,
  /// which tells a swapped module from the one before it.
  using Key = std::tuple<std::size_t, std::uint64_t, std::string_view>;

  struct Seen {
    std::size_t number;
    std::size_t profile = any;  ///< Until a call has succeeded.
  };

  /// A call that is under way.
  struct Open {
    Seen* seen = nullptr;
    Stopwatch::time_point start;
  };

  static std::size_t depth_of(const detail::Site<T>& site) {
    return site.outer == nullptr ? 0 : 1 + depth_of(*site.outer);
  }

  void before(const detail::Site<T>& site) override {
    const std::size_t depth = depth_of(site);
    const Key key = depth == 0 ? Key{any, detail::engine_of(attachment_.graph()).key({&site.node}),
                                     site.module.type()}
                               : Key{open_[depth - 1].seen->number, site.step, site.module.type()};
    open_.resize(depth + 1);
    open_[depth].seen = &seen_.try_emplace(key, Seen{seen_.size()}).first->second;
    open_[depth].start = Stopwatch::now();
  }

  void after(const detail::Site<T>& site) override {
    const auto [seen, start] = open_[depth_of(site)];
    const double duration = Seconds(Stopwatch::now() - start).count();
    if (seen->profile == any) {
      profiles.push_back(
          {title_of(detail::engine_of(attachment_.graph()), site), {}, {}, depth_of(site)});
      seen->profile = profiles.size() - 1;
    }
    NodeProfile& profile = profiles[seen->profile];
    NodeProfile::Pass& pass = site.backward ? profile.backward : profile.forward;
    ++pass.calls;
    pass.seconds += duration;
    pass.operations += detail::erased(site.module).operations(site.call).value_or(0) *
                       (site.backward ? gradient_kinds(site.call, site.module.weights()) : 1);
    if (events.size() < event_limit_) {
      events.push_back({seen->profile, site.backward, Seconds(start - origin_).count(), duration});
    }
  }

  detail::Attachment<T, detail::Probe<T>> attachment_;
  std::size_t event_limit_;
  std::map<Key, Seen> seen_;
  std::vector<Open> open_;  ///< By depth.
  Stopwatch::time_point origin_ = Stopwatch::now();
};

template <class T>
Profiler<T>::Profiler(const Graph<T>& graph, const ProfilerOptions& options)
    : recorder_(std::make_unique<Recorder>(graph, options.trace_events)) {}

template <class T>
Profiler<T>::~Profiler() = default;

template <class T>
const std::vector<NodeProfile>& Profiler<T>::nodes() const {
  return recorder_->profiles;
}

template <class T>
std::string Profiler<T>::table() const {
  std::vector<NodeProfile> sorted = nodes();
  std::ranges::stable_sort(sorted, std::greater<>(), seconds_of);
  double total = 0;
  for (const NodeProfile& node : sorted) total += node.depth == 0 ? seconds_of(node) : 0;
  std::vector<std::vector<std::string>> rows{
      {"Node", "Share", "Forward calls", "ms", "GFLOP/s", "Backward calls", "ms", "GFLOP/s"}};
  for (const NodeProfile& node : sorted) {
    auto& row = rows.emplace_back(1, node.name);
    row.push_back(detail::fixed(total > 0 ? 100 * seconds_of(node) / total : 0, 1) + '%');
    for (const NodeProfile::Pass& pass : {node.forward, node.backward}) {
      row.push_back(std::to_string(pass.calls));
      row.push_back(detail::fixed(pass.seconds * 1e3, 3));
      row.push_back(pass.operations > 0 ? detail::fixed(pass.gflops(), 1) : "-");
    }
  }
  return detail::as_table(rows, 1);
}

template <class T>
std::string Profiler<T>::chrome_trace() const {
  const auto microseconds = [](double seconds) { return std::round(seconds * 1e9) / 1e3; };
  return detail::json_table({}, "traceEvents", recorder_->events.size(), [&](std::size_t i) {
    const TraceEvent& event = recorder_->events[i];
    return detail::JsonRecord{{"name", nodes()[event.profile].name},
                              {"cat", event.backward ? "backward" : "forward"},
                              {"ph", "X"},
                              {"pid", 1.0},
                              {"tid", 1.0},
                              {"ts", microseconds(event.start)},
                              {"dur", microseconds(event.duration)}};
  });
}

template class Profiler<float>;
template class Profiler<double>;

}  // namespace tickgraph
