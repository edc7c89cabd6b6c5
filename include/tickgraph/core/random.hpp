#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

namespace tickgraph {

/// The start of a random sequence. Accepts any integer type without a narrowing error.
class Seed {
 public:
  constexpr Seed() = default;

  template <std::integral Integer>
  constexpr Seed(Integer seed) : seed_(static_cast<std::uint64_t>(seed)) {}

  constexpr operator std::uint64_t() const { return seed_; }

  /// A seed unrelated to this one, and to those derived with any other key.
  Seed derive(std::uint64_t key) const;
  Seed derive(std::string_view key) const;

 private:
  std::uint64_t seed_ = 0;
};

/// Random numbers that depend on the seed alone, not on the standard library (SplitMix64).
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(Seed seed = {}) : state_(seed) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  /// 64 random bits.
  result_type operator()() {
    result_type bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

  /// Uniform between `low` and `high`.
  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  /// Normal with mean 0 and deviation 1.
  double normal();

  /// One of 0 to `count` - 1, all equally likely. Throws if `count` is 0.
  std::uint64_t below(std::uint64_t count);

  /// The seed of a generator that goes on from here.
  Seed state() const { return state_; }

 private:
  std::uint64_t state_;
};

}  // namespace tickgraph
