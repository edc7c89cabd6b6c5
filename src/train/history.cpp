#include "tickgraph/train/history.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "formats/source.hpp"
#include "optim/checks.hpp"
#include "tickgraph/train/data.hpp"

namespace tickgraph::train {
namespace {

void check_channel_name(std::string_view name) {
  const auto refuse = [name](std::string_view rule) {
    throw Error("a channel's name must not ", rule, ", got ", formats::excerpt(name));
  };
  if (name.empty() || name == "epoch") refuse("be empty or 'epoch'");
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    refuse("have a control code");
  }
  // A spreadsheet would run it as a formula.
  if (name.find_first_of("=+-@ ") == 0) refuse("start with =, +, -, @ or a space");
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

bool Criterion::wants_highest() const {
  return goal == Goal::by_name ? channel.ends_with("accuracy") : goal == Goal::highest;
}

History::History(std::vector<std::string> channels) : channels_(std::move(channels)) {
  for (std::size_t i = 0; i < channels_.size(); ++i) {
    check_channel_name(channels_[i]);
    if (index(channels_[i]) != i) {
      throw Error("each channel needs a name of its own, got '", channels_[i], "' twice");
    }
  }
}

History History::read(const std::filesystem::path& path) {
  const auto table = Array<double>::read(
      path, {.missing = std::numeric_limits<double>::quiet_NaN(), .header_rows = 1});
  return formats::at_place(path.string(), [&] {
    std::vector<std::string> names;
    for (const ColumnInfo& column : table.columns()) {
      if (!column.labels.empty()) {
        throw Error("a channel must hold numbers, got ", formats::excerpts(column.labels));
      }
      names.push_back(column.name);
    }
    if (names.size() < 2 || names[0] != "epoch") {
      throw Error("the columns must be 'epoch' and the channels, got ", formats::excerpts(names));
    }
    History history({names.begin() + 1, names.end()});
    for (std::size_t epoch = 0; epoch < table.rows(); ++epoch) {
      if (table[epoch][0] != static_cast<double>(epoch)) {
        throw Error("the epochs must count from 0, got ", table[epoch][0], " in place of ", epoch);
      }
      history.add(table[epoch].subspan(1));
    }
    return history;
  });
}

bool History::contains(std::string_view channel) const {
  return std::ranges::find(channels_, channel) != channels_.end();
}

std::size_t History::index(std::string_view channel) const {
  const auto found = std::ranges::find(channels_, channel);
  if (found == channels_.end()) {
    throw Error("a channel must be one of ", detail::listed(channels_), ", got '", channel, "'");
  }
  return static_cast<std::size_t>(found - channels_.begin());
}

void History::add(std::span<const double> row) {
  if (row.size() != channels_.size()) {
    throw Error("History: a row must have ", channels_.size(), " values, got ", row.size());
  }
  const std::vector<double> copy(row.begin(), row.end());  // It may be one of our own.
  values_.insert(values_.end(), copy.begin(), copy.end());
}

std::span<const double> History::row(std::size_t epoch) const {
  if (size() == 0) throw Error("History: it is still empty");
  if (epoch >= size()) throw Error("History: the last epoch is ", size() - 1, ", got ", epoch);
  return std::span(values_).subspan(epoch * channels_.size(), channels_.size());
}

double History::at(std::size_t epoch, std::string_view channel) const {
  const std::size_t column = index(channel);
  return row(epoch)[column];
}

std::optional<std::size_t> History::best_epoch(const Criterion& criterion) const {
  const std::size_t column = index(criterion.channel);
  const double margin = detail::Checks{"Criterion"}.not_negative("margin", criterion.margin);
  const double sign = criterion.wants_highest() ? -1 : 1;
  std::optional<std::size_t> best;
  for (std::size_t epoch = criterion.from_epoch; epoch < size(); ++epoch) {
    const double value = sign * row(epoch)[column];
    if (best ? value < sign * row(*best)[column] - margin : !std::isnan(value)) best = epoch;
  }
  return best;
}

std::string History::csv() const {
  std::string text = "epoch";
  for (const std::string& channel : channels_) text += detail::join(',', csv_field(channel));
  for (std::size_t epoch = 0; epoch < size(); ++epoch) {
    text += detail::join('\n', epoch);
    for (const double value : row(epoch)) {
      text += std::isnan(value) ? ",nan" : detail::join(',', value);
    }
  }
  return text + '\n';
}

}  // namespace tickgraph::train
