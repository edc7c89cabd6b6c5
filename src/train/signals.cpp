#include "train/signals.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <mutex>
#include <utility>

namespace tickgraph::detail {
namespace {

constexpr std::array watched_signals{SIGINT, SIGTERM};

// A signal's handler belongs to the whole process, so this state cannot live anywhere else.
std::atomic<int> last_signal = 0;
std::atomic<unsigned> signal_count = 0;
std::mutex watch_mutex;
std::size_t watch_count = 0;
std::array<struct sigaction, watched_signals.size()> earlier_actions;

void note_signal(int signal) {
  last_signal = signal;
  ++signal_count;
}

}  // namespace

SignalWatch::SignalWatch() : seen_(signal_count) {
  const std::lock_guard lock(watch_mutex);
  if (watch_count++ != 0) return;
  // The handler stays for a second signal: `timeout` and `mpirun` send theirs twice.
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigemptyset(&action.sa_mask);
  for (std::size_t i = 0; i < watched_signals.size(); ++i) {
    ::sigaction(watched_signals[i], &action, &earlier_actions[i]);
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
