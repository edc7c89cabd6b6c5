#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.hpp"
#include "cli/experiment/monitor.hpp"
#include "cli/experiment/settings.hpp"
#include "cli/run/summary.hpp"
#include "cli/text.hpp"
#include "core/report.hpp"
#include "tickgraph/train/folder.hpp"

namespace tickgraph::cli {
namespace {

RunSummary summary_of(const std::string& run, const Arguments& arguments) {
  const std::filesystem::path folder = run;
  const yaml::Value settings = settings_of_run(folder);
  // A run has no metrics until it has measured its untrained model.
  if (!exists(folder / train::Folder::metrics) && !exists(folder / train::Folder::checkpoint)) {
    return RunSummary(run);
  }
  const train::History history = train::History::read(folder / train::Folder::metrics);
  yaml::Value by = settings.at("monitor").at("best");
  if (!arguments.by.empty()) {
    by = yaml::Value::of("--by", arguments.by);
    by.place = run;
  }
  train::Criterion criterion = make_criterion(by, history.channels());
  if (!arguments.goal.empty()) {
    criterion.goal = arguments.goal == "lowest" ? train::Goal::lowest : train::Goal::highest;
  }
  RunSummary summary(run, history, criterion);
  if (exists(folder / train::Folder::complete)) summary.status = "finished";
  return summary;
}

/// A header, and a row for each run with the channels of all.
std::vector<Words> cells_of(const std::vector<RunSummary>& runs, bool exact) {
  Words channels;
  for (const RunSummary& run : runs) {
    for (const auto& [name, value] : run.channels) {
      if (!contains(channels, name)) channels.push_back(name);
    }
  }
  std::vector<Words> rows{{"run", "status", "epochs", "by", "best_epoch"}};
  rows[0].insert(rows[0].end(), channels.begin(), channels.end());
  const std::string absent = exact ? "" : "-";
  for (const RunSummary& run : runs) {
    Words row{run.run, run.status, std::to_string(run.epochs), run.by,
              run.best_epoch ? std::to_string(*run.best_epoch) : absent};
    const std::map<std::string, double> values(run.channels.begin(), run.channels.end());
    for (const std::string& name : channels) {
      const double value = values.contains(name) ? values.at(name) : std::nan("");
      row.push_back(std::isnan(value) ? absent : exact ? detail::join(value) : rounded(value));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

void run_results(const Arguments& arguments) {
  std::vector<RunSummary> runs;
  Json objects = Json::array();
  for (const std::string& run : arguments.runs) {
    objects.push_back(runs.emplace_back(summary_of(run, arguments)).to_json());
  }
  if (arguments.json) return print_json(objects);
  const std::vector<Words> rows = cells_of(runs, arguments.csv);
  if (arguments.csv) {
    for (const Words& row : rows) print(csv_line(row));
    return;
  }
  std::vector<Words> side_by_side(rows[0].size());
  for (const Words& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) side_by_side[i].push_back(row[i]);
  }
  print(detail::as_table(side_by_side, 1));
}

}  // namespace tickgraph::cli
