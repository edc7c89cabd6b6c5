// The safetensors parser. Whatever it accepts must survive being written and read again.
// Seeds: tests/formats/fixtures/*.safetensors

#include "formats/detect.hpp"
#include "formats/safetensors.hpp"
#include "fuzz/support.hpp"

void fuzz(std::string_view bytes) {
  using namespace tickgraph;
  using namespace tickgraph::formats;
  MemorySource start(bytes);
  if (Content(start, fuzzing::limits).format() != Format::safetensors) return;
  MemorySource source(bytes);
  const Archive archive = read_archive(source, fuzzing::limits);
  for (const NamedArray& array : archive.arrays) {
    if (!array.refusal.empty()) return;
  }

  std::string written = safetensors_header(archive);
  for (const std::size_t index : safetensors_order(archive)) written += archive.arrays[index].bytes;
  MemorySource again(written);
  try {
    fuzzing::require(read_archive(again) == archive);
  } catch (const Error&) {
    std::abort();
  }
}
