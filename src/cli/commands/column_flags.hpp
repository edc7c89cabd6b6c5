#pragma once

// Columns and their words on the command line. In a list, a backslash makes the next character
// part of a name.

#include "cli/experiment/recipe.hpp"

namespace tickgraph::cli {

/// The value of `input_columns` or `target_columns` for the lists of its flag.
yaml::Value columns_from_flag(const std::string& key, const Words& lists);

/// Gives a column of `data` the words of one `--labels COLUMN=LIST`.
void set_labels(yaml::Value& data, const std::string& assignment);

/// `flag` with these columns, and `--labels` for those with words, quoted for a shell.
std::string column_flags(const std::string& flag, const Recipe::Columns& columns);

/// A column as those flags name it.
std::string column_word(const ColumnKey& column);

}  // namespace tickgraph::cli
