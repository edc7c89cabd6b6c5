#pragma once

// What an experiment measures, and what it decides by that.

#include <memory>
#include <vector>

#include "cli/model_file.hpp"
#include "cli/yaml/value.hpp"
#include "tickgraph/train/extension.hpp"
#include "tickgraph/train/monitor.hpp"
#include "tickgraph/train/stop.hpp"

namespace tickgraph::cli {

/// An item of `channels` is a name, or a layer that has one.
const yaml::Value& channel_name(const yaml::Value& item);

/// accuracy, error_rate, gradient_norm, or the mean of the Var of that name.
train::Channel make_channel(const yaml::Value& name, const Ends& ends);

/// A channel's name, or a map with `channel`, `goal`, `margin`, `from_epoch` and these other keys.
train::Criterion make_criterion(const yaml::Value& value, const Words& channels,
                                Words other_keys = {});

train::Stop make_stop(const yaml::Value& section, const Words& channels);

/// Those that the section `training` asks for.
std::vector<std::shared_ptr<train::Extension<>>> make_extensions(const yaml::Value& training,
                                                                 const Words& channels);

}  // namespace tickgraph::cli
