#include "formats/archive.hpp"

#include <set>

#include "formats/atomic_file.hpp"
#include "formats/detect.hpp"
#include "formats/npz.hpp"
#include "formats/safetensors.hpp"
#include "formats/text/encoding.hpp"

namespace tickgraph::formats {
namespace {

Archive read_safetensors(Source& source, const ReadLimits& limits) {
  SafetensorsHeader header = read_safetensors_header(source, limits);
  Archive archive{std::vector<NamedArray>(header.names.size()), std::move(header.metadata)};
  for (const std::size_t index : header.stored_order) {
    const Layout& layout = header.layouts[index];
    if (header.refusals[index].empty()) {
      archive.arrays[index] = {header.names[index], layout.dtype, layout.shape,
                               read_bytes(source, layout)};
    } else {
      archive.arrays[index] = {.name = header.names[index], .refusal = header.refusals[index]};
      source.skip(layout.bytes(), "an array");
    }
  }
  source.expect_end();
  return archive;
}

void check_name(std::string_view name) {
  if (!text::is_utf8(name) || name.find('\0') != std::string_view::npos) {
    throw Error("a name must be UTF-8 text, got ", excerpt(name));
  }
  if (name.starts_with(metadata_name)) {
    throw Error("a name must not start with ", metadata_name, ", got ", excerpt(name));
  }
}

/// Refuses what could be written but not read back.
void check_writable(const Archive& archive) {
  std::set<std::string_view> names;
  for (const NamedArray& array : archive.arrays) {
    check_name(array.name);
    if (!array.refusal.empty()) throw Error(array.refusal);
    if (!names.insert(array.name).second) {
      throw Error("each array needs a name of its own, got ", excerpt(array.name), " twice");
    }
    if (!array.shape.known() ||
        array.bytes.size() != array.shape.size() * info(array.dtype).bytes) {
      throw Error("array ", excerpt(array.name), " must fill its shape ", array.shape, ", got ",
                  array.bytes.size() / info(array.dtype).bytes, " values");
    }
  }
  for (const auto& [key, value] : archive.metadata) {
    check_name(key);
    if (!text::is_utf8(value)) throw Error("metadata ", excerpt(key), " must be UTF-8 text");
  }
}

}  // namespace

Archive read_archive(Source& file, const ReadLimits& limits) {
  const Content content(file, limits);
  if (content.format() == Format::safetensors) return read_safetensors(content.source(), limits);
  if (content.format() == Format::npz) return read_npz(content.source(), limits);
  throw Error("expected a safetensors or .npz file, got one that is cut short or of another kind");
}

Archive read_archive(const std::filesystem::path& path, const ReadLimits& limits) {
  return at_place(path.string(), [&] { return read_archive(*open_file(path, limits), limits); });
}

void write_safetensors(const std::filesystem::path& path, const Archive& archive) {
  at_place(path.string(), [&] { check_writable(archive); });
  const std::string header = safetensors_header(archive);
  std::vector<std::string_view> parts{header};
  for (const std::size_t index : safetensors_order(archive)) {
    parts.emplace_back(archive.arrays[index].bytes);
  }
  replace_file(path, parts);
}

void write_npz(const std::filesystem::path& path, const Archive& archive) {
  const std::string bytes = at_place(path.string(), [&] {
    check_writable(archive);
    return npz_bytes(archive);
  });
  replace_file(path, {bytes});
}

}  // namespace tickgraph::formats
