#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "tickgraph/train/data.hpp"

namespace tickgraph::train {

struct TrialOptions {
  double rate = 1;        ///< Rows of the recording to one unit of the onsets, such as a second.
  Size max_length = any;  ///< In rows.
  ColumnKey onset = 0;    ///< The table's column of onsets.
  ColumnKey label = 1;    ///< Its column of labels, which are numbers or words.
  ReadOptions read = {};  ///< For the table. Its `columns` are not used.
};

template <class T = float>
struct Trial {
  std::size_t first = 0;  ///< The row of the recording at which it starts.
  double label = 0;       ///< For a word, its place among the table's words in sorted order.
  std::string word;       ///< Empty if the labels are numbers.
  Array<T> rows;          ///< They share the recording's memory.
};

/// Cuts a recording into one trial for each row of a text table, in the order of time.
///
/// A trial runs from its onset, rounded down to a row, to the next onset, to `max_length` or to the
/// recording's end, whichever is first. Throws an Error that names the table if an onset lies
/// outside the recording, or two fall on one row.
template <class T>
std::vector<Trial<T>> cut_trials(const Array<T>& recording, const std::filesystem::path& table,
                                 const TrialOptions& options = {});

}  // namespace tickgraph::train
