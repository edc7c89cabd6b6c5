#include "formats/compression.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

namespace tickgraph::formats {
namespace {

Bytef* zlib_bytes(char* bytes) { return reinterpret_cast<Bytef*>(bytes); }

class InflatingSource final : public Source {
 public:
  InflatingSource(Source& compressed, const ReadLimits& limits)
      : compressed_(compressed), limits_(limits), most_(most_inflated(compressed.most_left())) {
    constexpr int zlib_or_gzip = 32;
    if (inflateInit2(&stream_, MAX_WBITS + zlib_or_gzip) != Z_OK) throw std::bad_alloc();
  }
  InflatingSource(const InflatingSource&) = delete;
  InflatingSource& operator=(const InflatingSource&) = delete;
  ~InflatingSource() override { inflateEnd(&stream_); }

 private:
  std::size_t produce(std::span<char> out) override {
    // Small steps fit zlib's 32-bit counts, and stop soon after the limit.
    const auto room = static_cast<uInt>(std::min(out.size(), std::size_t{1} << 20U));
    stream_.next_out = zlib_bytes(out.data());
    stream_.avail_out = room;
    while (stream_.avail_out == room && step()) {
    }
    produced_ += room - stream_.avail_out;
    check_limit(0);
    return room - stream_.avail_out;
  }

  /// Returns false at the end of the last stream.
  bool step() {
    if (stream_.avail_in == 0) {
      stream_.next_in = zlib_bytes(input_.data());
      stream_.avail_in = static_cast<uInt>(compressed_.read_some(input_));
    }
    if (ended_) {
      if (stream_.avail_in == 0) return false;
      // Zeros pad a file to whole blocks, as tar and tapes do. No stream starts with one.
      for (; stream_.avail_in > 0 && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;
      if (stream_.avail_in == 0) return true;
      inflateReset(&stream_);
    }
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) throw Error("the file is cut short inside its compressed data");
    ended_ = status == Z_STREAM_END;
    if (!ended_ && status != Z_OK) {
      throw Error("the compressed data is damaged: ",
                  stream_.msg != nullptr ? stream_.msg : zError(status));
    }
    return true;
  }

  std::size_t most_to_produce() const override { return most_ - std::min(most_, produced_); }

  void check_limit(std::size_t more) const override {
    check_decompressed_size(produced_ + more, limits_);
  }

  Source& compressed_;
  ReadLimits limits_;
  std::size_t most_;
  std::size_t produced_ = 0;
  std::string input_ = std::string(std::size_t{1} << 16U, '\0');
  z_stream stream_{};
  bool ended_ = false;
};

}  // namespace

std::size_t most_inflated(std::size_t compressed) {
  // At best, deflate spends two bits on a run of 258 bytes.
  constexpr std::size_t best_ratio = 1032;
  return std::min(compressed, any / 2 / best_ratio) * best_ratio;
}

std::unique_ptr<Source> inflated(Source& compressed, const ReadLimits& limits) {
  return std::make_unique<InflatingSource>(compressed, limits);
}

unsigned long crc_of(std::string_view bytes, unsigned long before) {
  // A null pointer would make zlib start again.
  if (bytes.empty()) return before;
  return crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string stream(size, '\0');
  const int status = compress(zlib_bytes(stream.data()), &size,
                              reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  if (status != Z_OK) throw Error("cannot compress: ", zError(status));
  stream.resize(size);
  return stream;
}

}  // namespace tickgraph::formats
