#include "tickgraph/train/history.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <tuple>

#include "core/text.hpp"
#include "formats/arrays.hpp"
#include "optim/checks.hpp"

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

/// Leaves out a last line that has no end and fewer fields than the row before it.
std::string_view without_cut_line(std::string_view text) {
  const std::string_view whole = text.substr(0, text.rfind('\n') + 1);
  if (!whole.starts_with("epoch,")) return text;
  const std::size_t before = whole.rfind('\n', whole.size() - 2);
  if (before == std::string_view::npos) return text;
  const auto commas = [](std::string_view line) { return std::ranges::count(line, ','); };
  return commas(text.substr(whole.size())) < commas(whole.substr(before)) ? whole : text;
}

}  // namespace

/// What `best_epoch` has found so far, for each criterion that it was asked.
struct History::Leaders {
  struct Leader {
    std::size_t rows_seen = 0;
    std::optional<std::size_t> epoch;
  };

  std::mutex mutex;
  std::map<std::tuple<std::size_t, double, double, std::size_t>, Leader> by_criterion;
};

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
  return formats::at_place(path.string(), [&] {
    const std::string text = formats::open_file(path, {})->read_rest();
    formats::MemorySource source(without_cut_line(text));
    std::vector<double> values;
    const std::vector<ColumnInfo> columns = formats::read_array<double>(
        source, {.missing = std::numeric_limits<double>::quiet_NaN(), .header_rows = 1},
        [&](const Shape& shape) {
          values.resize(shape.size());
          return values.data();
        });
    std::vector<std::string> names;
    for (const ColumnInfo& column : columns) {
      if (!column.labels.empty()) {
        throw Error("a channel must hold numbers, got ", formats::excerpts(column.labels));
      }
      names.push_back(column.name);
    }
    if (names.size() < 2 || names[0] != "epoch") {
      throw Error("the columns must be 'epoch' and the channels, got ", formats::excerpts(names));
    }
    History history({names.begin() + 1, names.end()});
    for (std::size_t epoch = 0; epoch < values.size() / names.size(); ++epoch) {
      const auto row = std::span(values).subspan(epoch * names.size(), names.size());
      if (row[0] != static_cast<double>(epoch)) {
        throw Error("the epochs must count from 0, got ", row[0], " in place of ", epoch);
      }
      history.add(row.subspan(1));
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
  if (leaders_.use_count() != 1) leaders_ = std::make_shared<Leaders>();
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
  if (size() == 0) return std::nullopt;
  const std::size_t from = criterion.from_epoch;
  const std::scoped_lock lock(leaders_->mutex);
  auto& [rows_seen, best] = leaders_->by_criterion[{column, sign, margin, from}];
  for (std::size_t epoch = std::max(from, rows_seen); epoch < size(); ++epoch) {
    const double value = sign * row(epoch)[column];
    if (best ? value < sign * row(*best)[column] - margin : !std::isnan(value)) best = epoch;
  }
  rows_seen = size();
  return best;
}

std::string History::csv() const {
  std::string text = "epoch";
  for (const std::string& channel : channels_) text += detail::join(',', csv_field(channel));
  text += '\n';
  for (std::size_t epoch = 0; epoch < size(); ++epoch) text += csv_line(epoch);
  return text;
}

std::string History::csv_line(std::size_t epoch) const {
  std::string line = detail::join(epoch);
  for (const double value : row(epoch)) {
    line += std::isnan(value) ? ",nan" : detail::join(',', value);
  }
  return line + '\n';
}

}  // namespace tickgraph::train
