#include "formats/safetensors.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/text.hpp"
#include "formats/json.hpp"

namespace tickgraph::formats {
namespace {

using nlohmann::json;

/// Where an array's bytes begin and end.
using Extent = std::pair<std::uint64_t, std::uint64_t>;

template <class Key>
std::vector<std::size_t> indices_sorted_by(std::size_t count, const Key& key) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), std::size_t{0});
  std::ranges::sort(indices, {}, [&](std::size_t index) { return std::pair(key(index), index); });
  return indices;
}

std::vector<std::uint64_t> sizes_at(const json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), std::mem_fn(&json::is_number_unsigned))) {
    throw Error("'", key, "' must be a list of whole numbers, none negative");
  }
  return list->get<std::vector<std::uint64_t>>();
}

Extent extent_of(const json& entry) {
  const std::vector<std::uint64_t> offsets = sizes_at(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[1] < offsets[0]) {
    throw Error("'data_offsets' must be a start and an end, got ",
                excerpt(detail::listed(offsets)));
  }
  return {offsets[0], offsets[1]};
}

/// Adds the array of `entry` to the header, and returns its extent.
Extent add_array(SafetensorsHeader& header, const std::string& name, const json& entry) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string()) throw Error("'dtype' must be a string");
  const std::string_view code = dtype->get_ref<const std::string&>();
  const auto* const found = std::ranges::find(dtypes, code, &DTypeInfo::safetensors);
  const std::vector<std::uint64_t> sizes = sizes_at(entry, "shape");
  const Extent extent = extent_of(entry);
  const std::uint64_t bytes = extent.second - extent.first;
  header.names.push_back(name);
  Layout& layout = header.layouts.emplace_back();
  std::string& refusal = header.refusals.emplace_back();
  if (found == dtypes.end()) {
    refusal = detail::join("array ", excerpt(name),
                           ": the dtype must be BOOL, an integer, F16, BF16, F32 or F64, got ",
                           excerpt(code));
    layout.dtype = DType::uint8;
    add_axis(layout.shape, bytes);
    return extent;
  }
  layout.dtype = found->dtype;
  for (const std::uint64_t size : sizes) add_axis(layout.shape, size);
  if (bytes != layout.bytes()) {
    throw Error("'data_offsets' must span the ", layout.bytes(), " bytes of shape ", layout.shape,
                ", got ", extent.first, " to ", extent.second);
  }
  return extent;
}

Metadata metadata_of(const json& entry) {
  if (entry.is_null()) return {};
  if (!entry.is_object() ||
      !std::all_of(entry.begin(), entry.end(), std::mem_fn(&json::is_string))) {
    throw Error("'", metadata_name, "' must be an object of strings");
  }
  return entry.get<Metadata>();
}

using nlohmann::ordered_json;

/// An object that keeps the order of its members. It has room for `count`, since growing would copy
/// them, and takes each without the search of its `operator[]`.
ordered_json::object_t& make_object(ordered_json& place, std::size_t count) {
  place = ordered_json::object();
  auto& members = place.get_ref<ordered_json::object_t&>();
  members.reserve(count);
  return members;
}

template <class Sizes>
void add_sizes(ordered_json::object_t& members, const char* key, const Sizes& sizes) {
  ordered_json& list = members.emplace_back(key, ordered_json::array()).second;
  for (const std::uint64_t size : sizes) list.push_back(size);
}

}  // namespace

SafetensorsHeader read_safetensors_header(Source& source, const ReadLimits& limits) {
  constexpr std::string_view what = "the safetensors header";
  const std::size_t length = little_endian(source.read(8, what));
  check_header_size(length, what, limits);
  std::vector<std::string> keys;
  const auto root = parse_json(source.read(length, what), limits, &keys);

  SafetensorsHeader header;
  std::vector<Extent> extents;
  for (const std::string& key : keys) {
    const json& entry = root->at(key);
    if (key == metadata_name) {
      header.metadata = metadata_of(entry);
      continue;
    }
    extents.push_back(at_place(detail::join("array ", excerpt(key)),
                               [&] { return add_array(header, key, entry); }));
  }

  header.stored_order =
      indices_sorted_by(extents.size(), [&](std::size_t index) { return extents[index]; });
  std::uint64_t end = 0;
  for (const std::size_t index : header.stored_order) {
    if (extents[index].first != end) {
      throw Error("arrays must neither overlap nor leave gaps: ", excerpt(header.names[index]),
                  " must start at offset ", end, ", got ", extents[index].first);
    }
    end = extents[index].second;
  }
  source.require(end, "the arrays' data");
  return header;
}

std::vector<std::size_t> safetensors_order(const Archive& archive) {
  return indices_sorted_by(archive.arrays.size(), [&](std::size_t index) {
    return -static_cast<int>(info(archive.arrays[index].dtype).bytes);
  });
}

std::string safetensors_header(const Archive& archive) {
  std::vector<Extent> extents(archive.arrays.size());
  std::uint64_t end = 0;
  for (const std::size_t index : safetensors_order(archive)) {
    extents[index] = {end, end + archive.arrays[index].bytes.size()};
    end = extents[index].second;
  }

  JsonTree<ordered_json> tree;
  auto& root = make_object(tree.root, archive.arrays.size() + 1);
  if (!archive.metadata.empty()) {
    auto& metadata =
        make_object(root.emplace_back(metadata_name, nullptr).second, archive.metadata.size());
    for (const auto& [key, value] : archive.metadata) metadata.emplace_back(key, value);
  }
  for (std::size_t index = 0; index < extents.size(); ++index) {
    const NamedArray& array = archive.arrays[index];
    auto& entry = make_object(root.emplace_back(array.name, nullptr).second, 3);
    add_sizes(entry, "data_offsets", std::array{extents[index].first, extents[index].second});
    entry.emplace_back("dtype", info(array.dtype).safetensors);
    add_sizes(entry, "shape", array.shape);
  }
  std::string text = tree.root.dump();
  text.append((8 - text.size() % 8) % 8, ' ');
  const std::uint64_t length = text.size();
  return detail::join(bytes_of(std::span<const std::uint64_t>(&length, 1)), text);
}

}  // namespace tickgraph::formats
