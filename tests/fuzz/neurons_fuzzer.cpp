// The reader of compact network files. An input is a file, or the fields inside one.
// Whatever is read must tick, and be written and read again as the same network.
// Seeds: tests/formats/fixtures/compact.*
// Sources: src/formats/neurons.cpp src/formats/compression.cpp src/formats/source.cpp
// Sources: src/neurons/state.cpp src/neurons/depth.cpp modules/sparse_linear.cpp
// Links: build/libtickgraph.a -lhwy -lopenblas -lgomp

#include "formats/neurons.hpp"

#include "formats/compression.hpp"
#include "fuzz/support.hpp"

void fuzz(std::string_view bytes) {
  using namespace tickgraph;
  const auto read = [](std::string_view file) {
    formats::MemorySource source(file);
    return formats::read_network(source, {.limits = fuzzing::limits});
  };
  // Fields that can be read start with a zero, and no compressed stream does.
  const neurons::Network network =
      bytes.starts_with('\0') ? read(formats::deflated(bytes)) : read(bytes);
  try {
    const std::string fields = formats::network_fields(network);
    fuzzing::require(formats::network_fields(read(formats::deflated(fields))) == fields);
    fuzzing::require(network.run_values(2).size() == 2 * network.outputs().size());
  } catch (const Error&) {
    fuzzing::require(false);
  }
  fuzzing::require(network.depth() <= network.connection_count());
}
