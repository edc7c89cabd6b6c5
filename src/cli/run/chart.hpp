#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace tickgraph::cli {

struct Curve {
  std::string name;
  std::size_t colour = 0;      ///< The report's style has the classes "c0" to "c3".
  std::vector<double> values;  ///< One for each epoch. What is not finite leaves a gap.
};

/// An HTML figure of the curves over the epochs, with a line at `marked`.
std::string chart(const std::string& title, const std::vector<Curve>& curves,
                  std::optional<std::size_t> marked);

}  // namespace tickgraph::cli
