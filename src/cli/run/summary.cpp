#include "cli/run/summary.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/text/encoding.hpp"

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

Json RunSummary::to_json() const {
  Json values = Json::object();
  for (const auto& [name, value] : channels) values[name] = value;
  return {{"run", formats::text::is_utf8(run) ? run : formats::text::normalized(run)},
          {"status", status},
          {"epochs", epochs},
          {"by", by},
          {"best_epoch", best_epoch ? Json(*best_epoch) : Json()},
          {"channels", values}};
}

}  // namespace tickgraph::cli
