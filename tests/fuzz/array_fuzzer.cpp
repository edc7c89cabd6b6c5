// The .npy and IDX parsers, and the gzip wrapping.
// Seeds: tests/formats/fixtures/*.npy tests/formats/fixtures/*.idx*

#include "formats/detect.hpp"
#include "fuzz/support.hpp"

void fuzz(std::string_view bytes) {
  using namespace tickgraph;
  formats::MemorySource source(bytes);
  if (formats::Content(source, fuzzing::limits).format() == formats::Format::text) return;
  fuzzing::read_values<float>(bytes);
  fuzzing::read_values<double>(bytes, {.columns = {-1, 0}});
}
