#pragma once

#include <cstdint>

namespace tickgraph::kernels {

/// Sets this thread's floating-point mode (rounding and the treatment of denormals) for a scope.
class FloatMode {
 public:
  static std::uint64_t current();

  explicit FloatMode(std::uint64_t mode);
  ~FloatMode();
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
  std::uint64_t saved_;
};

/// Reads and writes denormals as zero for a scope. Anything that decays towards zero needs this,
/// since some processors take a hundred times longer over a denormal.
class FlushDenormals : public FloatMode {
 public:
  FlushDenormals();
};

}  // namespace tickgraph::kernels
