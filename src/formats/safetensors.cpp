#include "formats/safetensors.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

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

template <class Sizes>
std::string list_of(const Sizes& sizes) {
  std::string text;
  for (const std::uint64_t size : sizes) text += detail::join(text.empty() ? "" : ",", size);
  return '[' + text + ']';
}

std::vector<std::uint64_t> sizes_at(const json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), std::mem_fn(&json::is_number_unsigned))) {
    throw Error("'", key, "' must be a list of whole numbers, none negative");
  }
  return list->get<std::vector<std::uint64_t>>();
}

Layout layout_of(const json& entry) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string()) throw Error("'dtype' must be a string");
  const std::string_view code = dtype->get_ref<const std::string&>();
  const auto* const found = std::ranges::find(dtypes, code, &DTypeInfo::safetensors);
  if (found == dtypes.end()) {
    throw Error("the dtype must be BOOL, an integer, F16, BF16, F32 or F64, got ", excerpt(code));
  }
  Layout layout{.dtype = found->dtype};
  for (const std::uint64_t size : sizes_at(entry, "shape")) add_axis(layout.shape, size);
  return layout;
}

Extent extent_of(const json& entry, const Layout& layout) {
  const std::vector<std::uint64_t> offsets = sizes_at(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[1] < offsets[0] || offsets[1] - offsets[0] != layout.bytes()) {
    throw Error("'data_offsets' must span the ", layout.bytes(), " bytes of shape ", layout.shape,
                ", got ", excerpt(list_of(offsets)));
  }
  return {offsets[0], offsets[1]};
}

Metadata metadata_of(const json& entry) {
  if (entry.is_null()) return {};
  if (!entry.is_object() ||
      !std::all_of(entry.begin(), entry.end(), std::mem_fn(&json::is_string))) {
    throw Error("'", metadata_name, "' must be an object of strings");
  }
  return entry.get<Metadata>();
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
    header.names.push_back(key);
    at_place(detail::join("array ", excerpt(key)), [&] {
      header.layouts.push_back(layout_of(entry));
      extents.push_back(extent_of(entry, header.layouts.back()));
    });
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

  // Joined here, since a json object would sort the names, and needs memory to be destroyed.
  const auto add = [](std::string& object, std::string_view key, const auto&... value) {
    object += detail::join(object.size() > 1 ? "," : "", json_string(key), ':', value...);
  };
  std::string text = "{";
  std::string metadata = "{";
  for (const auto& [key, value] : archive.metadata) add(metadata, key, json_string(value));
  if (!archive.metadata.empty()) add(text, metadata_name, metadata, '}');
  for (std::size_t index = 0; index < extents.size(); ++index) {
    const NamedArray& array = archive.arrays[index];
    add(text, array.name, R"({"data_offsets":[)", extents[index].first, ',', extents[index].second,
        R"(],"dtype":")", info(array.dtype).safetensors, R"(","shape":)", list_of(array.shape),
        '}');
  }
  text += '}';
  text.append((8 - text.size() % 8) % 8, ' ');
  const std::uint64_t length = text.size();
  return detail::join(bytes_of(std::span<const std::uint64_t>(&length, 1)), text);
}

}  // namespace tickgraph::formats
