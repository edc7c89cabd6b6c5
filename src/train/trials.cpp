#include "tickgraph/train/trials.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "formats/source.hpp"
#include "optim/checks.hpp"

namespace tickgraph::train {
namespace {

/// The table's row for each row of the recording at which a trial starts.
std::map<std::size_t, std::size_t> find_onsets(const Array<double>& table, double rate,
                                               std::size_t rows) {
  if (!table.columns().empty() && !table.columns()[0].labels.empty()) {
    throw Error("the onsets must be numbers, got ", formats::excerpts(table.columns()[0].labels));
  }
  // 0.29 s at 100 Hz is row 29, though the product of the two doubles is a little less.
  constexpr double slack = 1 + 4 * std::numeric_limits<double>::epsilon();
  std::map<std::size_t, std::size_t> onsets;
  for (std::size_t trial = 0; trial < table.rows(); ++trial) {
    const double onset = table[trial][0];
    const double row = std::floor(onset * rate * slack);
    if (std::isnan(row) || row < 0 || row >= static_cast<double>(rows)) {
      throw Error("an onset must lie within the recording's ", rows, " rows, got ", onset,
                  ", which is row ", row);
    }
    const auto [place, fresh] = onsets.emplace(static_cast<std::size_t>(row), trial);
    if (!fresh) {
      throw Error("each trial needs a first row of its own, but the onsets ",
                  table[place->second][0], " and ", onset, " both fall on row ", place->first);
    }
  }
  return onsets;
}

}  // namespace

template <class T>
std::vector<Trial<T>> cut_trials(const Array<T>& recording, const std::filesystem::path& table,
                                 const TrialOptions& options) {
  const detail::Checks check{"cut_trials"};
  check.positive("rate", options.rate);
  if (options.max_length != any) check.count("max_length", options.max_length);
  ReadOptions reading = options.read;
  reading.columns = {options.onset, options.label};
  const auto events = Array<double>::read(table, reading);
  const auto onsets = formats::at_place(
      table.string(), [&] { return find_onsets(events, options.rate, recording.rows()); });
  const std::vector<std::string> words =
      events.columns().empty() ? std::vector<std::string>() : events.columns()[1].labels;

  std::vector<Trial<T>> trials;
  for (auto next = onsets.begin(); next != onsets.end();) {
    const auto [first, event] = *next++;
    const std::size_t end = next == onsets.end() ? recording.rows() : next->first;
    const std::size_t length = std::min<std::size_t>(end - first, options.max_length);
    const double label = events[event][1];
    const bool has_word = label >= 0 && label < static_cast<double>(words.size());
    trials.push_back({first, label, has_word ? words[static_cast<std::size_t>(label)] : "",
                      recording.slice(first, first + length)});
  }
  return trials;
}

template decltype(cut_trials<float>) cut_trials<float>;
template decltype(cut_trials<double>) cut_trials<double>;

}  // namespace tickgraph::train
