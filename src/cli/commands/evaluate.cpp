#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands/job.hpp"
#include "cli/experiment/experiment.hpp"
#include "cli/experiment/layers.hpp"
#include "cli/experiment/monitor.hpp"
#include "cli/text.hpp"
#include "cli/yaml/file.hpp"
#include "core/report.hpp"

namespace tickgraph::cli {
namespace {

using yaml::Value;

/// Gives the model a target and a loss where it has none, or `--loss` asks for another.
void complete(Job& job, const Arguments& arguments) {
  Ends& ends = job.ends;
  if (!job.rows.targets && (ends.target || !ends.loss)) {
    throw Error(arguments.data, ": evaluating needs targets; give --targets or --target-columns");
  }
  if (!ends.target && job.rows.targets) ends.target = add_target(ends.output, *job.rows.targets);
  if (ends.loss && arguments.loss.empty()) return;
  if (!ends.target) throw Error("--loss needs targets");
  job.classifies |= ends.has_labels();
  Value loss = arguments.loss.empty() ? default_loss(ends.output, job.classifies)
                                      : yaml::parse(arguments.loss, "--loss");
  loss.key = "loss";
  if (arguments.loss.empty()) loss.place = arguments.file;
  ends.loss = Layers(job.graph).add(loss, {ends.output, ends.target})[0];
  job.classifies = job.recipe.classes().value_or(job.classifies || ends.classifies());
}

Words channel_names(const Job& job, const Arguments& arguments) {
  if (!arguments.channels.empty()) return arguments.channels;
  const Value* monitor = job.settings.find("monitor");
  if (monitor == nullptr) return job.classifies ? Words{"accuracy"} : Words{};
  Words names;
  for (const Value& item : monitor->at("channels").items()) {
    names.push_back(channel_name(item).text());
  }
  return names;
}

}  // namespace

void run_evaluate(const Arguments& arguments) {
  Job job(arguments, Purpose::evaluate);
  complete(job, arguments);
  std::vector<train::Channel> channels{train::mean("loss", job.ends.loss)};
  for (const std::string& name : channel_names(job, arguments)) {
    if (std::ranges::find(channels, name, &train::Channel::name) != channels.end()) continue;
    Value given = Value::of("--channels", name);
    given.place = arguments.file;
    channels.push_back(make_channel(given, job.ends));
  }
  const std::vector<double> values =
      train::evaluate(job.graph, data_for(job.ends, job.rows), channels, job.options);

  const std::size_t rows = job.rows.inputs.rows();
  std::vector<Words> table{{"rows", std::to_string(rows)}};
  Json members = Json::object();
  for (std::size_t i = 0; i < values.size(); ++i) {
    table.push_back({channels[i].name, rounded(values[i])});
    members[channels[i].name] = values[i];
  }
  if (arguments.json) return print_json({{"rows", rows}, {"channels", members}});
  print(detail::as_table(table, 1));
}

}  // namespace tickgraph::cli
