#include "train/signals.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <utility>

namespace tickgraph::detail {
namespace {

constexpr std::array watched_signals{SIGINT, SIGTERM};

/// `timeout` sends its signal twice, to the process and then to its group. That is one request.
constexpr std::int64_t echo_nanoseconds = 100'000'000;

// A signal's handler belongs to the whole process, so this state cannot live anywhere else.
std::atomic<int> last_signal = 0;
std::atomic<unsigned> signal_count = 0;
std::atomic<std::int64_t> first_signal_time = 0;  // 0 until one has come.
std::mutex watch_mutex;
std::size_t watch_count = 0;
std::array<struct sigaction, watched_signals.size()> earlier_actions;

void note_signal(int signal) {
  timespec clock{};
  ::clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now = std::int64_t{clock.tv_sec} * 1'000'000'000 + clock.tv_nsec;
  std::int64_t first = 0;
  if (first_signal_time.compare_exchange_strong(first, now)) {
    last_signal = signal;
    ++signal_count;
  } else if (now - first > echo_nanoseconds) {
    ::sigaction(signal, &earlier_actions[signal == watched_signals[0] ? 0 : 1], nullptr);
    std::raise(signal);
  }
}

}  // namespace

SignalWatch::SignalWatch() : seen_(signal_count) {
  const std::lock_guard lock(watch_mutex);
  first_signal_time = 0;
  if (watch_count++ != 0) return;
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  for (std::size_t i = 0; i < watched_signals.size(); ++i) {
    ::sigaction(watched_signals[i], nullptr, &earlier_actions[i]);
    if (earlier_actions[i].sa_handler != SIG_IGN) ::sigaction(watched_signals[i], &action, nullptr);
  }
}

SignalWatch::~SignalWatch() {
  const std::lock_guard lock(watch_mutex);
  if (--watch_count != 0) return;
  for (std::size_t i = 0; i < watched_signals.size(); ++i) {
    ::sigaction(watched_signals[i], &earlier_actions[i], nullptr);
  }
}

int SignalWatch::take() {
  const unsigned now = signal_count;
  return std::exchange(seen_, now) == now ? 0 : last_signal.load();
}

}  // namespace tickgraph::detail
