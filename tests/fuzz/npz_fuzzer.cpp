// The .npz reader, with the .npy parser inside it.
// Seeds: tests/formats/fixtures/*.npz tests/formats/fixtures/*.pt

#include "formats/archive.hpp"
#include "fuzz/support.hpp"

void fuzz(std::string_view bytes) {
  using namespace tickgraph;
  formats::MemorySource source(bytes);
  for (const formats::NamedArray& array : read_archive(source, fuzzing::limits).arrays) {
    if (!array.refusal.empty()) continue;
    fuzzing::require(array.values<float>().size() == array.shape.size());
  }
}
