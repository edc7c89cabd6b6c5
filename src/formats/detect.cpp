#include "formats/detect.hpp"

#include <array>
#include <utility>

#include "formats/compression.hpp"
#include "formats/dtype.hpp"
#include "formats/npy.hpp"

namespace tickgraph::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t signature_bytes = 32;

constexpr std::array pickle_signatures{"\x80\x02"sv, "\x80\x03"sv, "\x80\x04"sv, "\x80\x05"sv,
                                       "(dp0\n"sv,   "(lp0\n"sv,   "cnumpy."sv,  "ccopy_reg\n"sv};

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> foreign_signatures{{
    {"\x89HDF", "an HDF5 file; save its arrays with numpy.savez"},
    {"MATLAB 5.0 MAT", "a MATLAB file; save its arrays with numpy.savez"},
    {"PAR1\x15", "a Parquet file; save it as CSV"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
    {"BZh91AY", "a bzip2 file; unpack it first"},
    {"\xFD\x37zXZ", "an xz file; unpack it first"},
    {"\x28\xB5\x2F\xFD", "a Zstandard file; unpack it first"},
    {"\x1F\x8B", "a file that was gzipped twice; unpack it first"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the real file with git lfs pull"},
}};

// The format has no signature, and the length that opens it can spell any other format's. So this
// test comes first.
bool is_safetensors(std::string_view start) {
  return start.size() > 8 && start[8] == '{' && little_endian(start.substr(4, 4)) == 0;
}

Format format_of(std::string_view start) {
  if (start.empty()) throw Error("the file is empty");
  if (is_safetensors(start)) return Format::safetensors;
  if (start.starts_with(npy_magic)) return Format::npy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return Format::npz;
  if (start.starts_with("\0\0"sv)) return Format::idx;
  for (const std::string_view signature : pickle_signatures) {
    if (start.starts_with(signature)) reject_pickle();
  }
  for (const auto& [signature, advice] : foreign_signatures) {
    if (start.starts_with(signature)) throw Error("cannot read ", advice);
  }
  return Format::text;
}

}  // namespace

Content::Content(Source& file, const ReadLimits& limits) : source_(&file) {
  const std::string_view start = file.peek(signature_bytes);
  if (start.starts_with("\x1F\x8B") && !is_safetensors(start)) {
    inflated_ = inflated(file, limits);
    source_ = inflated_.get();
  }
  format_ = format_of(source_->peek(signature_bytes));
}

void reject_pickle() {
  throw Error(
      "the file is a Python pickle, and pickles are never run. Convert PyTorch weights in Python "
      "with safetensors.torch.save_file(torch.load(path, weights_only=True), "
      "'weights.safetensors'), and other arrays with numpy.savez");
}

}  // namespace tickgraph::formats
