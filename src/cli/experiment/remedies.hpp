#pragma once

#include <cstdint>
#include <string>

#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::cli {

/// The command that data is read for. Training is set up by keys, and the others by flags.
enum class Purpose : std::uint8_t { train, evaluate, predict };

/// Where a fault lies: in the targets' columns of the data's file, in their own file, or elsewhere.
enum class Culprit : std::uint8_t { inputs, target_columns, target_file };

/// What advice depends on, beside the fault.
struct Occasion {
  Purpose purpose = Purpose::train;
  Culprit culprit = Culprit::inputs;
  bool follows_training = false;  ///< Whether a training set has settled the columns.
};

/// A key of `data` as this command spells it: "header_rows", or "--header-rows".
std::string spelled(std::string key, Purpose purpose);

/// The message for a fault, with the remedies that this command has.
std::string with_remedies(const ReadFault& fault, const Occasion& occasion);

}  // namespace tickgraph::cli
