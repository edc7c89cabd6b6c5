#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/core/shape.hpp"

namespace tickgraph::train {

/// Which values of a channel are the better ones.
enum class Goal : std::uint8_t {
  by_name,  ///< The highest if the channel's name ends in "accuracy", and otherwise the lowest.
  lowest,
  highest,
};

/// What counts as an improvement of a channel. NaN never does.
struct Criterion {
  std::string channel = {};
  Goal goal = Goal::by_name;
  double margin = 0;    ///< A value must beat the best so far by more than this.
  Size from_epoch = 0;  ///< Earlier epochs do not count.

  bool wants_highest() const;
};

/// The value of each channel after each epoch. Epoch 0 is the model before any training.
class History {
 public:
  History() = default;

  /// Throws if a name is empty, "epoch", there twice, or has a control code.
  explicit History(std::vector<std::string> channels);

  /// Reads what `csv` gave. A last line that a run is still writing is left out.
  static History read(const std::filesystem::path& path);

  const std::vector<std::string>& channels() const { return channels_; }
  bool contains(std::string_view channel) const;

  /// The number of rows, which is one more than the last epoch.
  std::size_t size() const { return channels_.empty() ? 0 : values_.size() / channels_.size(); }

  /// Adds the next epoch: one value for each channel.
  void add(std::span<const double> row);

  // These throw for an epoch or a channel that is not there, and list the channels.
  std::span<const double> row(std::size_t epoch) const;
  double at(std::size_t epoch, std::string_view channel) const;
  double last(std::string_view channel) const { return at(size() - 1, channel); }

  /// The epoch of the last improvement, if any counts. Asked again, it reads only the new rows.
  std::optional<std::size_t> best_epoch(const Criterion& criterion) const;

  /// A header, then a line for each epoch, with digits enough to read back exactly.
  std::string csv() const;

  /// The line of one epoch in that.
  std::string csv_line(std::size_t epoch) const;

 private:
  struct Leaders;

  std::size_t index(std::string_view channel) const;

  std::vector<std::string> channels_;
  std::vector<double> values_;
  std::shared_ptr<Leaders> leaders_;  ///< Shared only by copies that still have the same rows.
};

}  // namespace tickgraph::train
