// Stands in for the formats that need libzip and utf8proc, so that programs still link.

#include "formats/npz.hpp"
#include "tickgraph/formats/array_buffers.hpp"

namespace tickgraph {
namespace {

[[noreturn]] void refuse_without_data_formats(const std::filesystem::path& path) {
  throw Error(path.string(), ": this build has no data files; build with -Ddata_formats=enabled");
}

}  // namespace

namespace formats {

Archive read_npz(Source& /*source*/, const ReadLimits& /*limits*/) {
  throw Error(
      "expected a safetensors file, got a zip file, such as .npz or PyTorch's pickles, "
      "which this build does not read");
}

std::string npz_bytes(const Archive& /*archive*/) {
  throw Error("this build writes no .npz files; use safetensors");
}

}  // namespace formats

namespace detail {

template <class T>
std::vector<ColumnInfo> read_array_into(const std::filesystem::path& path,
                                        const ReadOptions& /*options*/,
                                        const Allocate<T>& /*allocate*/) {
  refuse_without_data_formats(path);
}

template <class T>
void write_array_from(const std::filesystem::path& path, const Shape& /*shape*/,
                      const T* /*values*/) {
  refuse_without_data_formats(path);
}

template std::vector<ColumnInfo> read_array_into(const std::filesystem::path&, const ReadOptions&,
                                                 const Allocate<float>&);
template std::vector<ColumnInfo> read_array_into(const std::filesystem::path&, const ReadOptions&,
                                                 const Allocate<double>&);
template void write_array_from(const std::filesystem::path&, const Shape&, const float*);
template void write_array_from(const std::filesystem::path&, const Shape&, const double*);

}  // namespace detail
}  // namespace tickgraph
