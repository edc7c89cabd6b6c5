#include "cli/experiment/optimizer.hpp"

#include "tickgraph/optim/rules.hpp"

namespace tickgraph::cli {
namespace {

using yaml::Value;

std::size_t steps_in(const Value& schedule, std::size_t steps_per_epoch) {
  const Value* steps = schedule.find("steps");
  const Value* epochs = schedule.find("epochs");
  if ((steps == nullptr) == (epochs == nullptr)) {
    schedule.fail("'", schedule.key, "' needs either 'steps' or 'epochs'");
  }
  if (steps != nullptr) return steps->count(1);
  return Shape{std::max<std::size_t>(epochs->count(), 1), steps_per_epoch}.size();
}

optim::Schedule make_schedule(const Value& section, std::size_t steps_per_epoch) {
  const Value schedule = section.typed({"constant", "cosine", "step_decay", "warm_up"});
  if (schedule.key == "constant") {
    schedule.allow({});
    return optim::constant();
  }
  const bool is_cosine = schedule.key == "cosine";
  const char* extra = schedule.key == "warm_up" ? "after" : is_cosine ? "floor" : "factor";
  schedule.allow({"steps", "epochs", extra});
  const Value* given = schedule.find(extra);
  return schedule.blame([&] {
    const std::size_t steps = steps_in(schedule, steps_per_epoch);
    if (schedule.key == "warm_up") {
      return given != nullptr ? optim::warm_up(steps, make_schedule(*given, steps_per_epoch))
                              : optim::warm_up(steps);
    }
    if (is_cosine)
      return given != nullptr ? optim::cosine(steps, given->real()) : optim::cosine(steps);
    return given != nullptr ? optim::step_decay(steps, given->real()) : optim::step_decay(steps);
  });
}

std::vector<optim::Group> make_groups(const Value& section) {
  std::vector<optim::Group> groups;
  for (const Value& item : section.items()) {
    item.allow({"name", "rate_factor", "weight_decay"});
    optim::Group& group = groups.emplace_back(optim::Group{.name = item.at("name").text()});
    if (const Value* factor = item.find("rate_factor")) group.rate_factor = factor->real();
    if (const Value* decay = item.find("weight_decay")) group.weight_decay = decay->real();
  }
  return groups;
}

template <class Options>
Options options_in(const Value& rule, std::size_t steps_per_epoch) {
  Options options;
  Words keys;
  const auto read = [&](const char* key, auto& field) {
    keys.emplace_back(key);
    rule.read(key, field);
  };
  read("learning_rate", options.learning_rate);
  if constexpr (requires { options.momentum; }) read("momentum", options.momentum);
  if constexpr (requires { options.nesterov; }) read("nesterov", options.nesterov);
  if constexpr (requires { options.beta1; }) read("beta1", options.beta1);
  if constexpr (requires { options.beta2; }) read("beta2", options.beta2);
  if constexpr (requires { options.decay; }) read("decay", options.decay);
  if constexpr (requires { options.epsilon; }) read("epsilon", options.epsilon);
  if constexpr (requires { options.centered; }) read("centered", options.centered);
  read("weight_decay", options.weight_decay);
  read("clip_norm", options.clip_norm);
  keys.insert(keys.end(), {"schedule", "groups"});
  rule.allow(keys);
  if (const Value* schedule = rule.find("schedule")) {
    options.schedule = make_schedule(*schedule, steps_per_epoch);
  }
  if (const Value* groups = rule.find("groups")) options.groups = make_groups(*groups);
  return options;
}

}  // namespace

optim::Optimizer<> make_optimizer(const Value& section, const Flat<>& flat,
                                  std::size_t steps_per_epoch) {
  using namespace optim;
  const Value rule = section.typed({"AdaDelta", "Adagrad", "Adam", "AdamW", "RMSprop", "SGD"});
  const std::size_t steps = steps_per_epoch;
  return rule.blame([&]() -> Optimizer<> {
    if (rule.key == "AdaDelta") return AdaDelta(flat, options_in<AdaDeltaOptions>(rule, steps));
    if (rule.key == "Adagrad") return Adagrad(flat, options_in<AdagradOptions>(rule, steps));
    if (rule.key == "Adam") return Adam(flat, options_in<AdamOptions>(rule, steps));
    if (rule.key == "AdamW") return AdamW(flat, options_in<AdamWOptions>(rule, steps));
    if (rule.key == "RMSprop") return RMSprop(flat, options_in<RMSpropOptions>(rule, steps));
    return SGD(flat, options_in<SGDOptions>(rule, steps));
  });
}

}  // namespace tickgraph::cli
