#pragma once

#include <chrono>
#include <utility>

#include "tickgraph/train/trainer.hpp"

namespace tickgraph::detail {

/// Adds the passing time to one phase at a time: the innermost.
class Stopwatch {
 public:
  class Phase {
   public:
    Phase(Stopwatch& watch, double train::Times::*phase)
        : watch_(watch), outer_(watch.turn_to(phase)) {}
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;
    ~Phase() { watch_.turn_to(outer_); }

   private:
    Stopwatch& watch_;
    double train::Times::*outer_;
  };

  const train::Times& times() const { return times_; }

  /// Of all phases, up to now.
  double total() {
    turn_to(phase_);
    return times_.data + times_.learning + times_.communication + times_.monitoring + times_.saving;
  }

 private:
  double train::Times::*turn_to(double train::Times::*phase) {
    const auto now = std::chrono::steady_clock::now();
    if (phase_ != nullptr) times_.*phase_ += std::chrono::duration<double>(now - since_).count();
    since_ = now;
    return std::exchange(phase_, phase);
  }

  train::Times times_;
  double train::Times::*phase_ = nullptr;
  std::chrono::steady_clock::time_point since_;
};

}  // namespace tickgraph::detail
