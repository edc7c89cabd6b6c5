#pragma once

#include <cstddef>
#include <functional>

#include "tickgraph/bench/results.hpp"

namespace tickgraph::bench {

/// Runs the thing to be timed this many times.
using Repeat = std::function<void(std::size_t calls)>;

/// Spends about `seconds`, and fills in the row's times and, for its bytes, the machine's peaks.
template <class T>
void measure(const Repeat& repeat, double seconds, Result& row);

}  // namespace tickgraph::bench
