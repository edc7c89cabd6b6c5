// The model reader, behind the checksum. The input is the graph's JSON, in which a string such as
// "@2,3 a" makes an array of that shape exist. Whatever loads must be saved and load again.
// Seeds: tests/fuzz/models/*.json
// Sources: src/formats/model/*.cpp src/graph/build.cpp src/graph/clock.cpp src/graph/delay.cpp
// Sources: src/nn/scan/plan.cpp src/nn/schedule/schedule.cpp modules/spatial.cpp
// Links: build/libtickgraph.a -lhwy -lopenblas -lgomp

#include <set>
#include <string>

#include "formats/model/format.hpp"
#include "formats/model/model.hpp"
#include "fuzz/support.hpp"

namespace {

using namespace tickgraph;

formats::NamedArray array_named(const std::string& name) {
  Shape shape;
  for (std::size_t i = 1; i < name.size() && name[i] >= '0' && name[i] <= '9'; i += 2) {
    shape.push_back(name[i] - '0');
  }
  if (shape.size() > 1000) throw Error("a large array would only slow the search");
  return formats::NamedArray::of<float>(name, shape, std::vector<float>(shape.size(), 1));
}

}  // namespace

void fuzz(std::string_view bytes) {
  static const nn::Registry registry;
  std::set<std::string> names;
  for (std::size_t at = bytes.find('@'); at != bytes.npos; at = bytes.find('@', at + 1)) {
    names.emplace(bytes.substr(at, bytes.find('"', at) - at));
  }
  formats::Archive archive;
  for (const std::string& name : names) archive.arrays.push_back(array_named(name));
  formats::model::seal(archive, std::string(bytes));
  const Graph graph = formats::model::graph_of(archive, registry, fuzzing::limits);

  archive = formats::model::archive_of(graph, registry);
  try {
    const Graph again = formats::model::graph_of(archive, registry, {});
    fuzzing::require(formats::model::archive_of(again, registry).arrays == archive.arrays);
  } catch (const Error&) {
    std::abort();
  }
}
