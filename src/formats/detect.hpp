#pragma once

#include <cstdint>
#include <memory>

#include "formats/source.hpp"

namespace tickgraph::formats {

enum class Format : std::uint8_t { npy, npz, safetensors, idx, text };

/// What a file holds, once any gzip wrapping is off.
class Content {
 public:
  /// Looks at the first bytes of `file`, which must outlive this. Throws for an empty file, a
  /// pickle, and other formats that are known but not read.
  Content(Source& file, const ReadLimits& limits);

  Format format() const { return format_; }
  Source& source() const { return *source_; }

 private:
  std::unique_ptr<Source> inflated_;
  Source* source_;
  Format format_ = Format::text;
};

/// Throws the error that says how to convert a pickle.
[[noreturn]] void reject_pickle();

}  // namespace tickgraph::formats
