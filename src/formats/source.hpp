#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "tickgraph/core/error.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::formats {

/// Bytes that are read once, front to back. Every parser reads one, so that each works alike on a
/// file, on memory and inside a compressed stream.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Fills `out`, or as much of it as there are bytes left. Returns how many.
  std::size_t read_some(std::span<char> out);

  /// Fills `out` or throws. `what` names the part of the file, as in "the header".
  void read(std::span<char> out, std::string_view what);
  std::string read(std::size_t count, std::string_view what);
  std::string read_rest();
  void skip(std::size_t count, std::string_view what);

  /// The next `count` bytes, or fewer at the end, which stay to be read.
  std::string_view peek(std::size_t count);

  /// Throws unless `count` more bytes may be present and allowed. Call it before allocating.
  void require(std::size_t count, std::string_view what) const;

  /// Throws if bytes are left. Reaching the end also makes a compressed source check its checksum.
  void expect_end();

  /// An upper bound on the bytes left, which is exact unless they are compressed.
  std::size_t most_left() const { return peeked_.size() + most_to_produce(); }

  /// The regular file that holds exactly these bytes, or null.
  virtual const std::filesystem::path* file() const { return nullptr; }

 private:
  /// Writes at least one byte to `out`, which is not empty, or returns 0 at the end.
  virtual std::size_t produce(std::span<char> out) = 0;
  virtual std::size_t most_to_produce() const = 0;
  virtual void check_limit(std::size_t /*more*/) const {}

  std::size_t fill(std::span<char> out);

  std::string peeked_;
};

/// Reads bytes that the caller keeps alive.
class MemorySource final : public Source {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

 private:
  std::size_t produce(std::span<char> out) override;
  std::size_t most_to_produce() const override { return bytes_.size(); }

  std::string_view bytes_;
};

/// Opens a file or a pipe.
std::unique_ptr<Source> open_file(const std::filesystem::path& path, const ReadLimits& limits);

/// Throw an error that names the limit if `bytes` is beyond it.
void check_decompressed_size(std::size_t bytes, const ReadLimits& limits);
void check_header_size(std::size_t bytes, std::string_view what, const ReadLimits& limits);

/// Text from a file as it may stand in a message: in quotes, short, and without control codes.
std::string excerpt(std::string_view text);

/// The excerpts of the first few `texts`, with commas between them.
std::string excerpts(std::span<const std::string> texts);

/// Runs `action`, and puts `place` in front of the message of any error.
template <class Action>
auto at_place(std::string_view place, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(place, ": ", error.what());
  } catch (const std::bad_alloc&) {
    throw Error(place, ": there is not enough memory for it");
  }
}

}  // namespace tickgraph::formats
