#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "formats/source.hpp"

namespace tickgraph::formats::text {

/// Cuts a source into lines, which may end in LF, CRLF or CR, through a buffer of about one line.
class Lines {
 public:
  /// `lines_before` is the number of the line above the source's first.
  Lines(Source& source, const ReadLimits& limits, std::size_t lines_before = 0)
      : source_(source), limits_(limits), number_(lines_before) {}

  /// The next line without its end, good until the next call.
  std::optional<std::string_view> next();

  /// Drops lines until `number()` is `last`, or the text ends.
  void skip_through(std::size_t last);

  /// The number of the last line given, counted from 1.
  std::size_t number() const { return number_; }

  const ReadLimits& limits() const { return limits_; }

  /// The next whole lines, enough of them to show the file's structure. They stay to be read.
  std::string_view preview();

 private:
  std::string_view unread() const { return std::string_view(buffer_).substr(position_); }
  void read_more();

  Source& source_;
  ReadLimits limits_;
  std::size_t number_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool ended_ = false;
};

}  // namespace tickgraph::formats::text
