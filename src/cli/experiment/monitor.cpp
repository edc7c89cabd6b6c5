#include "cli/experiment/monitor.hpp"

#include "tickgraph/train/extensions.hpp"

namespace tickgraph::cli {
namespace {

using yaml::Value;

train::Stop make_rule(const Value& rule, const Words& channels);

/// The rules of a map, of which any or all must hold.
train::Stop combine(const Value& rules, const Words& channels, bool all) {
  rules.allow({"epochs", "seconds", "reach", "no_improvement", "all", "any"});
  train::Stop stop;
  for (const Value& rule : rules.members()) {
    if (rule.is(Value::Kind::nothing)) continue;
    const train::Stop next = rule.blame([&] { return make_rule(rule, channels); });
    stop = all ? stop && next : stop || next;
  }
  if (!stop) rules.fail("'", rules.key, "' needs a rule, such as `epochs: 10`");
  return stop;
}

train::Stop make_rule(const Value& rule, const Words& channels) {
  if (rule.key == "epochs") return train::after_epochs(rule.count());
  if (rule.key == "seconds") return train::after_seconds(rule.real());
  if (rule.key == "reach") {
    rule.allow({"channel", "goal", "value"});
    const train::Criterion criterion = make_criterion(rule, channels, {"value"});
    return train::on_reaching(criterion.channel, rule.at("value").real(), criterion.goal);
  }
  if (rule.key == "no_improvement") {
    const train::Criterion criterion = make_criterion(rule, channels, {"epochs"});
    return train::no_improvement(criterion, rule.at("epochs").count(1));
  }
  return combine(rule, channels, rule.key == "all");
}

}  // namespace

const Value& channel_name(const Value& item) {
  return item.is(Value::Kind::map) && !item.children.empty() ? item.children[0].at("name") : item;
}

train::Channel make_channel(const Value& name, const Ends& ends) {
  const Graph<> graph = ends.output.graph();
  Words known{"accuracy", "error_rate", "gradient_norm"};
  for (const std::string& var : var_names(graph)) known.push_back(var);
  const std::string& chosen = name.choice(known);
  return name.blame([&] {
    if (chosen == "gradient_norm") {
      if (!ends.loss) throw Error("gradient_norm needs a loss");
      return train::gradient_norm(ends.loss);
    }
    if (chosen != "accuracy" && chosen != "error_rate")
      return train::mean(chosen, graph.var(chosen));
    if (!ends.target)
      throw Error(chosen, " needs targets, such as the columns of 'target_columns'");
    const auto measure = chosen == "accuracy" ? train::accuracy<float> : train::error_rate<float>;
    return measure(ends.output, ends.target, ends.threshold(), ends.ignored_labels());
  });
}

train::Criterion make_criterion(const Value& value, const Words& channels, Words other_keys) {
  if (!value.is(Value::Kind::map) && other_keys.empty()) return {value.choice(channels)};
  other_keys.insert(other_keys.end(), {"channel", "goal", "margin", "from_epoch"});
  value.allow(other_keys);
  train::Criterion criterion{value.at("channel").choice(channels)};
  if (const Value* goal = value.find("goal")) {
    const bool lowest = goal->choice({"lowest", "highest"}) == "lowest";
    criterion.goal = lowest ? train::Goal::lowest : train::Goal::highest;
  }
  value.read("margin", criterion.margin);
  if (criterion.margin < 0) value.at("margin").require(false, "at least 0");
  value.read("from_epoch", criterion.from_epoch);
  return criterion;
}

train::Stop make_stop(const Value& section, const Words& channels) {
  return combine(section, channels, false);
}

std::vector<std::shared_ptr<train::Extension<>>> make_extensions(const Value& training,
                                                                 const Words& channels) {
  std::vector<std::shared_ptr<train::Extension<>>> extensions;
  bool keep_every_epoch = false;
  training.read("keep_every_epoch", keep_every_epoch);
  if (keep_every_epoch) extensions.push_back(std::make_shared<train::KeepEveryEpoch<>>());
  if (const Value* plateau = training.find("lower_rate_on_plateau")) {
    const train::Criterion criterion =
        make_criterion(*plateau, channels, {"patience", "factor", "floor"});
    train::PlateauOptions options;
    plateau->read("patience", options.patience, 1);
    plateau->read("factor", options.factor);
    plateau->read("floor", options.floor);
    plateau->blame([&] {
      extensions.push_back(std::make_shared<train::LowerRateOnPlateau<>>(criterion, options));
    });
  }
  if (const Value* anneal = training.find("anneal_momentum")) {
    anneal->allow({"momentum", "from_epoch", "to_epoch"});
    train::AnnealOptions options;
    anneal->read("momentum", options.momentum);
    anneal->read("from_epoch", options.from_epoch);
    anneal->read("to_epoch", options.to_epoch);
    anneal->blame(
        [&] { extensions.push_back(std::make_shared<train::AnnealMomentum<>>(options)); });
  }
  return extensions;
}

}  // namespace tickgraph::cli
