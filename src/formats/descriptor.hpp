#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>

#include "tickgraph/core/error.hpp"

namespace tickgraph::formats {

/// The most bytes to read or write at once. Some systems count them in an `int`.
inline constexpr std::size_t most_per_call = std::size_t{1} << 30U;

/// Throws `failure` with the reason that `errno` gives.
[[noreturn]] inline void throw_system_error(std::string_view failure) {
  throw Error(failure, ": ", std::generic_category().message(errno));
}

/// Owns what `open` returned, which is negative if it failed.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) ::close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

}  // namespace tickgraph::formats
