#include "formats/arrays.hpp"

#include "formats/atomic_file.hpp"
#include "formats/detect.hpp"
#include "formats/idx.hpp"
#include "formats/npy.hpp"

namespace tickgraph {
namespace formats {

template <class T>
std::vector<ColumnInfo> read_array(Source& file, const ReadOptions& options,
                                   const detail::Allocate<T>& allocate) {
  const Content content(file, options.limits);
  Source& source = content.source();
  if (content.format() != Format::idx && content.format() != Format::npy) {
    throw Error("expected a .npy or IDX file");
  }
  const Layout layout = content.format() == Format::idx ? read_idx_header(source)
                                                        : read_npy_header(source, options.limits);
  source.require(layout.bytes(), "the array");
  read_values(source, layout, allocate(layout.shape));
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
