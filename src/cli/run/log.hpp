#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "cli/run/stopwatch.hpp"
#include "tickgraph/train/trainer.hpp"

namespace tickgraph::cli {

/// What a run tells: lines in its log and on the standard error, and on a terminal a progress bar.
class Log {
 public:
  explicit Log(bool shown);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { clear_bar(); }

  /// Adds the lines so far, and all later ones, to this file, with the time of day.
  void open(const std::filesystem::path& file);

  void say(const std::string& line);

  /// For the file alone.
  void note(const std::string& line);

  void show(const train::Progress& progress);

 private:
  void clear_bar();

  bool shown_;
  bool on_terminal_;
  std::ofstream file_;
  std::string waiting_;  ///< For the file to be opened.
  bool bar_drawn_ = false;
  Stopwatch since_drawn_;
  Stopwatch since_first_;
  train::Progress first_;  ///< The first that this epoch reported.
};

}  // namespace tickgraph::cli
