#pragma once

#include <cstdint>
#include <string>

namespace tickgraph::cli {

/// The command that data is read for. Training is set up by keys, and the others by flags.
enum class Purpose : std::uint8_t { train, evaluate, predict };

/// Where a fault lies: in the targets' columns of the data's file, in their own file, or elsewhere.
enum class Culprit : std::uint8_t { inputs, target_columns, target_file };

/// The library's message about a data file, with remedies that this command has in place of the
/// members of ReadOptions.
std::string with_own_remedies(std::string message, Purpose purpose, Culprit culprit);

/// Whether the library's message is about one field of text, and about one without a value.
bool blames_field(const std::string& message);
bool blames_missing_value(const std::string& message);

}  // namespace tickgraph::cli
