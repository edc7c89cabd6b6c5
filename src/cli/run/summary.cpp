#include "cli/run/summary.hpp"

#include <algorithm>

#include "cli/text.hpp"

namespace tickgraph::cli {

RunSummary::RunSummary(std::string run, const train::History& history,
                       const train::Criterion& criterion)
    : run(std::move(run)),
      epochs(std::max<std::size_t>(history.size(), 1) - 1),
      by(criterion.channel),
      best_epoch(history.best_epoch(criterion)) {
  if (!best_epoch) return;
  for (const std::string& name : history.channels()) {
    channels.emplace_back(name, history.at(*best_epoch, name));
  }
}

std::string RunSummary::to_json() const {
  json::Members values;
  for (const auto& [name, value] : channels) values.emplace_back(name, json::number(value));
  return json::object({{"run", json::text(run)},
                       {"status", json::text(status)},
                       {"epochs", std::to_string(epochs)},
                       {"by", json::text(by)},
                       {"best_epoch", best_epoch ? std::to_string(*best_epoch) : "null"},
                       {"channels", json::object(values)}});
}

}  // namespace tickgraph::cli
