#pragma once

#include "cli/yaml/value.hpp"
#include "tickgraph/optim/optimizer.hpp"

namespace tickgraph::cli {

/// The rule that an experiment's `optimizer` describes. A schedule's `epochs` become steps.
optim::Optimizer<> make_optimizer(const yaml::Value& section, const Flat<>& flat,
                                  std::size_t steps_per_epoch);

}  // namespace tickgraph::cli
