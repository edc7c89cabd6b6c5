// Reads a safetensors or .npz file, and writes it in the format that the second name ends in.
// For .npy it reads one array as float64.

#include <iostream>

#include "formats/archive.hpp"
#include "tickgraph/formats/arrays.hpp"

int main(int count, char** arguments) try {
  using namespace tickgraph;
  if (count != 3) throw Error("usage: copy_archive FROM TO");
  const std::filesystem::path from = arguments[1];
  const std::filesystem::path to = arguments[2];
  if (to.extension() == ".npy") {
    write_array(to, read_array<double>(from));
  } else if (to.extension() == ".npz") {
    formats::write_npz(to, formats::read_archive(from));
  } else {
    formats::write_safetensors(to, formats::read_archive(from));
  }
} catch (const tickgraph::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
