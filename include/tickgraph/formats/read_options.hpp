#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tickgraph/core/shape.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph {

/// Picks a column of a file by its name, or by its index: 0 is the first and -1 the last.
///
/// A name that no column has exactly may differ from one in the case of its ASCII letters.
struct ColumnKey {
  ColumnKey() = default;
  ColumnKey(std::string name) : key(std::move(name)) {}
  ColumnKey(const char* name) : key(std::string(name)) {}
  template <std::integral Integer>
  ColumnKey(Integer index) : key(static_cast<std::ptrdiff_t>(index)) {}

  std::variant<std::ptrdiff_t, std::string> key;
};

/// Declares that a column of text holds class labels, whatever they look like.
struct Labels {
  ColumnKey column{};
  /// `words[k]` reads as k. "NA" and the like are missing values unless they are listed, and any
  /// other word is an error. If empty, the column's own words are numbered in sorted order.
  std::vector<std::string> words{};
};

/// What is left unset is worked out from the file. Where the file could mean two things, the
/// error names the field that settles it.
struct ReadOptions {
  /// Which array of an .npz or safetensors file. Needed only if it holds several.
  std::string name{};
  /// The columns to read, in this order; all by default. The others may hold anything. A binary
  /// array must have two axes, and its columns have indices only.
  std::vector<ColumnKey> columns{};

  // The fields from here to `decimal` concern text only.

  /// Fixes the numbers of labels, so that a second file agrees with the first.
  std::vector<Labels> labels{};
  /// What an empty field, "NA", "NaN" or the like reads as. By default it is an error.
  std::optional<double> missing{};
  /// How many rows stand above the data; the first names the columns. If this is set, only
  /// `skip_lines` drops titles.
  std::optional<Size> header_rows{};
  /// How many lines to drop unseen from the top of the file.
  Size skip_lines = 0;
  /// What separates fields. ' ' stands for any run of spaces and tabs.
  std::optional<char> delimiter{};
  /// '.' or ','.
  std::optional<char> decimal{};

  ReadLimits limits{};

  /// Whether the lines of text that start with '#' are comments. By default they are, but for rows
  /// that start with a word such as "#ff0000".
  std::optional<bool> comments{};
};

/// What a text file says about one of the columns that were read.
struct ColumnInfo {
  /// Empty if the file has no header.
  std::string name{};
  /// The value k in this column stands for `labels[k]`. Empty for a column of numbers.
  std::vector<std::string> labels{};
};

}  // namespace tickgraph
