#pragma once

#include <cstdint>
#include <functional>

#include "tickgraph/core/shape.hpp"

namespace tickgraph::optim {

/// The factor on the learning rate, given the number of steps already taken. An empty one is
/// constant. It should keep no state of its own, so that a restored optimizer goes on as it would
/// have.
using Schedule = std::function<double(std::uint64_t step)>;

/// Always 1.
Schedule constant();

/// Starts at 1, and is multiplied by `factor` after each `every` steps.
Schedule step_decay(Size every, double factor = 0.1);

/// Falls from 1 to `floor` along half a cosine in `steps` steps, and stays there.
Schedule cosine(Size steps, double floor = 0);

/// Rises through 1 / steps, 2 / steps, ... to 1, and then follows `after` from its start.
Schedule warm_up(Size steps, Schedule after = {});

}  // namespace tickgraph::optim
