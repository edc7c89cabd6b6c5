#include <string>
#include <vector>

#include "harness/tickgraph_side.hpp"
#include "tickgraph/formats/arrays.hpp"

/// Reads a wide table with each of its columns chosen by name, as a trained run does.
int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const std::size_t count = side.setting("columns");
  const auto path = side.file(std::to_string(count) + ".csv");
  tg::ReadOptions options;
  for (std::size_t column = count; column-- > 0;) {
    options.columns.emplace_back(std::string("c").append(std::to_string(column)));
  }
  side.result("columns of " + std::to_string(count), tg::read_array(path, options));
  side.serve([&](std::size_t /*index*/) { tg::read_array(path, options); });
}
