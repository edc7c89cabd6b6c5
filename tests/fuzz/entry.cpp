#include "fuzz/support.hpp"

// libFuzzer fixes the symbol's name.
extern "C" int test_one_input(const char* data, std::size_t size) asm("LLVMFuzzerTestOneInput");

int test_one_input(const char* data, std::size_t size) {
  try {
    fuzz({data, size});
  } catch (const tickgraph::Error&) {
    // A refusal is the right answer to most inputs.
  }
  return 0;
}
