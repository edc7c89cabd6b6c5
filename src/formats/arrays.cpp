#include "formats/arrays.hpp"

#include <algorithm>

#include "formats/atomic_file.hpp"
#include "formats/columns.hpp"
#include "formats/detect.hpp"
#include "formats/idx.hpp"
#include "formats/npy.hpp"
#include "formats/npz.hpp"
#include "formats/safetensors.hpp"
#include "formats/text/table.hpp"

namespace tickgraph {
namespace formats {
namespace {

std::size_t choose_array(const std::vector<std::string>& names, const std::string& name) {
  if (name.empty() && names.size() == 1) return 0;
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  if (names.empty()) throw Error("the file holds no arrays");
  throw Error("the option name must be one of ", excerpts(names), ", got ", excerpt(name));
}

/// Reads the numbers that follow a binary header, or the chosen columns of them.
template <class T>
void read_body(Source& source, const Layout& layout, const ReadOptions& options,
               const detail::Allocate<T>& allocate) {
  source.require(layout.bytes(), "the array");
  if (options.columns.empty()) return read_values(source, layout, allocate(layout.shape));
  if (layout.shape.rank() != 2) {
    throw Error("choosing columns needs an array with two axes, got shape ", layout.shape);
  }
  const std::size_t width = layout.shape[1];
  const std::vector<std::size_t> chosen = find_columns(options.columns, width, {});
  const auto whole = std::make_unique_for_overwrite<T[]>(layout.shape.size());
  read_values(source, layout, whole.get());
  T* out = allocate({layout.shape[0], chosen.size()});
  for (std::size_t row = 0; row < layout.shape[0]; ++row) {
    for (const std::size_t column : chosen) *out++ = whole[row * width + column];
  }
}

template <class T>
void read_from_npz(Source& source, const ReadOptions& options,
                   const detail::Allocate<T>& allocate) {
  NpzReader reader(source, options.limits);
  reader.read(choose_array(reader.names(), options.name), [&](Source& body, const Layout& layout) {
    read_body(body, layout, options, allocate);
  });
}

template <class T>
void read_from_safetensors(Source& source, const ReadOptions& options,
                           const detail::Allocate<T>& allocate) {
  const SafetensorsHeader header = read_safetensors_header(source, options.limits);
  const std::size_t chosen = choose_array(header.names, options.name);
  for (const std::size_t index : header.stored_order) {
    if (index == chosen) {
      read_body(source, header.layouts[index], options, allocate);
    } else {
      source.skip(header.layouts[index].bytes(), "the next part of an array");
    }
  }
}

}  // namespace

template <class T>
std::vector<ColumnInfo> read_array(Source& file, const ReadOptions& options,
                                   const detail::Allocate<T>& allocate) {
  const Content content(file, options.limits);
  Source& source = content.source();
  const bool has_names = content.format() == Format::npz || content.format() == Format::safetensors;
  if (!has_names && !options.name.empty()) {
    throw Error("only .npz and safetensors files name their arrays, got the name ",
                excerpt(options.name));
  }
  switch (content.format()) {
    case Format::text:
      return text::read_table(source, options, allocate);
    case Format::npz:
      read_from_npz(source, options, allocate);
      return {};
    case Format::safetensors:
      read_from_safetensors(source, options, allocate);
      break;
    case Format::npy:
      read_body(source, read_npy_header(source, options.limits), options, allocate);
      break;
    case Format::idx:
      read_body(source, read_idx_header(source), options, allocate);
      break;
  }
  source.expect_end();
  return {};
}

template std::vector<ColumnInfo> read_array(Source&, const ReadOptions&,
                                            const detail::Allocate<float>&);
template std::vector<ColumnInfo> read_array(Source&, const ReadOptions&,
                                            const detail::Allocate<double>&);

}  // namespace formats

namespace detail {

template <class T>
std::vector<ColumnInfo> read_array_into(const std::filesystem::path& path,
                                        const ReadOptions& options, const Allocate<T>& allocate) {
  return formats::at_place(path.string(), [&] {
    return formats::read_array(*formats::open_file(path, options.limits), options, allocate);
  });
}

template <class T>
void write_array_from(const std::filesystem::path& path, const Shape& shape, const T* values) {
  formats::replace_file(path, {formats::npy_header(formats::dtype_of<T>(), shape),
                               formats::bytes_of(std::span(values, shape.size()))});
}

template std::vector<ColumnInfo> read_array_into(const std::filesystem::path&, const ReadOptions&,
                                                 const Allocate<float>&);
template std::vector<ColumnInfo> read_array_into(const std::filesystem::path&, const ReadOptions&,
                                                 const Allocate<double>&);
template void write_array_from(const std::filesystem::path&, const Shape&, const float*);
template void write_array_from(const std::filesystem::path&, const Shape&, const double*);

}  // namespace detail
}  // namespace tickgraph
