#include "formats/model/format.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/compression.hpp"
#include "formats/text/encoding.hpp"

namespace tickgraph::formats::model {
namespace {

constexpr std::string_view version = "1";
constexpr const char* version_key = "tickgraph.version";
constexpr const char* graph_key = "tickgraph.graph";
constexpr const char* checksum_key = "tickgraph.checksum";

constexpr std::size_t max_name_bytes = 1024;
constexpr std::size_t max_depth = 8;

const std::string& entry(const Archive& archive, const char* key) {
  const auto found = archive.metadata.find(key);
  if (found != archive.metadata.end()) return found->second;
  throw Error("the model file is damaged: its metadata lacks '", key, "'");
}

}  // namespace

std::string checksum(const Archive& archive, std::string_view graph) {
  unsigned long sum = 0;
  const auto add = [&sum](std::string_view bytes) { sum = crc_of(bytes, sum); };
  std::vector<const NamedArray*> arrays;
  for (const NamedArray& array : archive.arrays) arrays.push_back(&array);
  std::ranges::sort(arrays, {}, &NamedArray::name);
  add(graph);
  for (const NamedArray* array : arrays) {
    const std::vector<std::uint64_t> sizes(array->shape.begin(), array->shape.end());
    add(array->name);
    add(info(array->dtype).safetensors);
    add(bytes_of<std::uint64_t>(sizes));
    add(array->bytes);
  }
  return std::to_string(sum);
}

void check_name(std::string_view name) {
  if (name.size() <= max_name_bytes && text::is_utf8(name)) return;
  throw Error("a name must be UTF-8 text of at most ", max_name_bytes, " bytes, got ",
              excerpt(name));
}

void check_depth(std::size_t depth) {
  if (depth > max_depth)
    throw Error("at most ", max_depth, " Scans or derivatives may lie inside one another");
}

void seal(Archive& archive, std::string graph) {
  archive.metadata[version_key] = std::string(version);
  archive.metadata[checksum_key] = checksum(archive, graph);
  archive.metadata[graph_key] = std::move(graph);
}

bool is_sealed(const Archive& archive) {
  return archive.metadata.contains(version_key) || archive.metadata.contains(graph_key);
}

const std::string& unseal(const Archive& archive) {
  if (!is_sealed(archive)) {
    throw Error("the file has arrays but no graph; build the model, then call load_weights");
  }
  if (const std::string& found = entry(archive, version_key); found != version) {
    throw Error("this library reads model files of version ", version, ", got version ",
                excerpt(found));
  }
  const std::string& graph = entry(archive, graph_key);
  const std::string sum = checksum(archive, graph);
  if (const std::string& stated = entry(archive, checksum_key); stated != sum) {
    throw Error("the model file is damaged: its checksum is ", excerpt(stated),
                ", but its content gives '", sum, "'");
  }
  return graph;
}

}  // namespace tickgraph::formats::model
