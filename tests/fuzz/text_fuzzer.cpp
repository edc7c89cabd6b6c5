// The reader of delimited text. The input's length picks the options.
// Seeds: tests/formats/fixtures/*.csv tests/formats/fixtures/*.txt

#include "fuzz/support.hpp"

void fuzz(std::string_view bytes) {
  using namespace tickgraph;
  const std::vector<ReadOptions> choices{
      {},
      {.missing = 0},
      {.columns = {-1, "a", 0}, .decimal = ','},
      {.labels = {{.column = 0}}, .missing = -1, .header_rows = 1},
      {.header_rows = 0, .skip_lines = 1, .delimiter = ' '},
  };
  fuzzing::read_values<float>(bytes, choices[bytes.size() % choices.size()]);
}
