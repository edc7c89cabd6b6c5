#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "formats/source.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::formats {

/// The most bytes that `compressed` bytes of deflate data can expand to.
std::size_t most_inflated(std::size_t compressed);

/// The content of a zlib or gzip stream, or of several in a row, expanded as it is read. Zeros
/// after a stream are skipped.
/// `compressed` must outlive the result. Damage may show only at the end: call `expect_end`.
std::unique_ptr<Source> inflated(Source& compressed, const ReadLimits& limits);

/// The CRC-32 of `bytes`, going on from that of the bytes before them.
unsigned long crc_of(std::string_view bytes, unsigned long before = 0);

/// `bytes` as one zlib stream.
std::string deflated(std::string_view bytes);

}  // namespace tickgraph::formats
