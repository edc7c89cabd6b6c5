#include "tickgraph/transform/profiler.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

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
int gradient_kinds(const detail::Node<T>& node) {
  const bool inputs = std::any_of(node.call.inputs, node.call.inputs + node.call.input_count,
                                  [](const auto* slot) { return slot->gradient != nullptr; });
  const bool parameters = std::ranges::any_of(
      node.weight_uses(), [](const auto* use) { return use->weight().trainable(); });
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
  void before() override { start_ = Stopwatch::now(); }

  void after(detail::Node<T>& node, bool backward) override {
    const double duration = Seconds(Stopwatch::now() - start_).count();
    // The type tells a swapped module from the one before it.
    const auto [place, is_new] = places_.try_emplace(
        {detail::engine_of(attachment_.graph()).key({&node}), node.module.type()}, profiles.size());
    if (is_new) {
      profiles.emplace_back().name = title_of(detail::engine_of(attachment_.graph()), node);
    }
    NodeProfile& profile = profiles[place->second];
    NodeProfile::Pass& pass = backward ? profile.backward : profile.forward;
    ++pass.calls;
    pass.seconds += duration;
    pass.operations += detail::erased(node.module).operations(node.call).value_or(0) *
                       (backward ? gradient_kinds(node) : 1);
    if (events.size() < event_limit_) {
      events.push_back({place->second, backward, Seconds(start_ - origin_).count(), duration});
    }
  }

  detail::Attachment<T, detail::Probe<T>> attachment_;
  std::size_t event_limit_;
  std::map<std::pair<std::uint64_t, std::string_view>, std::size_t> places_;
  Stopwatch::time_point origin_ = Stopwatch::now();
  Stopwatch::time_point start_;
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
  for (const NodeProfile& node : sorted) total += seconds_of(node);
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
