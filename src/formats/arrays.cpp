#include "formats/arrays.hpp"

#include <algorithm>
#include <map>

#include "formats/atomic_file.hpp"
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
  throw ReadError(
      {.kind = ReadFault::Kind::bad_option,
       .problem = detail::join("must be one of ", excerpts(names), ", got ", excerpt(name)),
       .option = "name"});
}

/// What the options `columns` and `labels` ask for.
Select selection_of(const ReadOptions& options, bool is_text) {
  return [&options, is_text](const Heading& heading) {
    const std::vector<std::size_t> positions = find_columns(options.columns, heading);
    std::map<std::size_t, std::vector<std::string>> words;
    for (const Labels& labels : options.labels) {
      if (is_text) words[heading.find(labels.column)] = labels.words;
    }
    std::vector<ColumnRule> rules;
    for (const std::size_t position : positions) {
      rules.push_back({position});
      if (const auto listed = words.find(position); listed != words.end())
        rules.back().labels = listed->second;
    }
    return rules;
  };
}

/// What to read, and where to put it.
template <class T>
struct Request {
  const ReadOptions& options;
  Select of_text;
  Select of_binary;  ///< Null for the whole array.
  const detail::Allocate<T>& allocate;
};

template <class T>
Request<T> request_of(const ReadOptions& options, const detail::Allocate<T>& allocate) {
  return {options, selection_of(options, true),
          options.columns.empty() ? Select() : selection_of(options, false), allocate};
}

/// Reads the numbers that follow a binary header, or the chosen columns of them.
template <class T>
void read_body(Source& source, const Layout& layout, const Request<T>& request) {
  source.require(layout.bytes(), "the array");
  if (!request.of_binary) return read_values(source, layout, request.allocate(layout.shape));
  if (layout.shape.rank() != 2) {
    throw Error("choosing columns needs an array with two axes, got shape ", layout.shape);
  }
  const std::size_t width = layout.shape[1];
  const std::vector<ColumnRule> chosen = request.of_binary({width, {}});
  const auto whole = std::make_unique_for_overwrite<T[]>(layout.shape.size());
  read_values(source, layout, whole.get());
  T* out = request.allocate({layout.shape[0], chosen.size()});
  for (std::size_t row = 0; row < layout.shape[0]; ++row) {
    for (const ColumnRule& column : chosen) *out++ = whole[row * width + column.position];
  }
}

template <class T>
void read_from_npz(Source& source, const Request<T>& request) {
  NpzReader reader(source, request.options.limits);
  reader.read(choose_array(reader.names(), request.options.name),
              [&](Source& body, const Layout& layout) { read_body(body, layout, request); });
}

template <class T>
void read_from_safetensors(Source& source, const Request<T>& request) {
  const SafetensorsHeader header = read_safetensors_header(source, request.options.limits);
  const std::size_t chosen = choose_array(header.names, request.options.name);
  if (!header.refusals[chosen].empty()) throw Error(header.refusals[chosen]);
  for (const std::size_t index : header.stored_order) {
    if (index == chosen) {
      read_body(source, header.layouts[index], request);
    } else {
      source.skip(header.layouts[index].bytes(), "the next part of an array");
    }
  }
}

template <class T>
Findings read_content(Source& file, const Request<T>& request) {
  const ReadOptions& options = request.options;
  const Content content(file, options.limits);
  Source& source = content.source();
  const bool has_names = content.format() == Format::npz || content.format() == Format::safetensors;
  if (!has_names && !options.name.empty()) {
    throw Error("only .npz and safetensors files name their arrays, got the name ",
                excerpt(options.name));
  }
  switch (content.format()) {
    case Format::text:
      return text::read_table(source, options, request.of_text, request.allocate);
    case Format::npz:
      read_from_npz(source, request);
      return {};
    case Format::safetensors:
      read_from_safetensors(source, request);
      break;
    case Format::npy:
      read_body(source, read_npy_header(source, options.limits), request);
      break;
    case Format::idx:
      read_body(source, read_idx_header(source), request);
      break;
  }
  source.expect_end();
  return {};
}

template <class T>
Findings read_file(const std::filesystem::path& path, const Request<T>& request) {
  ReadFault fault;
  try {
    return read_content(*open_file(path, request.options.limits), request);
  } catch (const ReadError& error) {
    fault = error.fault();
  } catch (const Error& error) {
    fault.problem = error.what();
  } catch (const std::bad_alloc&) {
    fault.problem = "there is not enough memory for it";
  }
  fault.file = path;
  throw ReadError(std::move(fault));
}

}  // namespace

template <class T>
std::vector<ColumnInfo> read_array(Source& file, const ReadOptions& options,
                                   const detail::Allocate<T>& allocate) {
  return read_content(file, request_of(options, allocate)).columns;
}

template <class T>
Findings read_selected(const std::filesystem::path& path, const ReadOptions& options,
                       const Select& select, bool needs_columns,
                       const detail::Allocate<T>& allocate) {
  return read_file<T>(path, {options, select, needs_columns ? select : Select(), allocate});
}

template Findings read_selected(const std::filesystem::path&, const ReadOptions&, const Select&,
                                bool, const detail::Allocate<float>&);
template std::vector<ColumnInfo> read_array(Source&, const ReadOptions&,
                                            const detail::Allocate<float>&);
template std::vector<ColumnInfo> read_array(Source&, const ReadOptions&,
                                            const detail::Allocate<double>&);

}  // namespace formats

namespace detail {

template <class T>
std::vector<ColumnInfo> read_array_into(const std::filesystem::path& path,
                                        const ReadOptions& options, const Allocate<T>& allocate) {
  return formats::read_file(path, formats::request_of(options, allocate)).columns;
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
