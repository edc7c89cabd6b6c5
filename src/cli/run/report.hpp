#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tickgraph/train/history.hpp"

namespace tickgraph::cli {

struct Confusion {
  std::string caption = {};
  std::vector<std::string> classes = {};

  /// By the true class and the predicted one. A pair that never occurs is absent.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> counts = {};
};

struct Report {
  std::string title = {};
  std::vector<std::pair<std::string, std::string>> facts = {};
  train::History history = {};
  std::optional<std::size_t> best_epoch = {};
  std::optional<Confusion> confusion = {};
  std::string model = {};
  std::string settings = {};

  /// One page that needs no other file and no script.
  std::string to_html() const;
};

}  // namespace tickgraph::cli
