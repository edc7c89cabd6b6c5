#include "formats/text/lines.hpp"

#include <algorithm>

#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::formats::text {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16U;
constexpr std::size_t preview_bytes = std::size_t{1} << 18U;
constexpr std::ptrdiff_t preview_lines = 16;

}  // namespace

void Lines::read_more() {
  buffer_.erase(0, position_);
  position_ = 0;
  const std::size_t start = buffer_.size();
  // Doubling keeps the search for the end of a long line linear.
  const std::size_t wanted = std::max(std::min(block_bytes, source_.most_left() + 1), start);
  buffer_.resize(start + wanted);
  const std::size_t count = source_.read_some(std::span(buffer_).subspan(start));
  buffer_.resize(start + count);
  ended_ = count < wanted;

  for (std::size_t at = buffer_.find('\r', start); at != std::string::npos;
       at = buffer_.find('\r', at + 1)) {
    const bool before_feed =
        at + 1 < buffer_.size() ? buffer_[at + 1] == '\n' : source_.peek(1) == "\n";
    if (!before_feed) buffer_[at] = '\n';
  }
}

std::optional<std::string_view> Lines::next() {
  std::size_t length = unread().find('\n');
  while (length == std::string_view::npos && !ended_ && unread().size() <= limits_.header_bytes) {
    read_more();
    length = unread().find('\n');
  }
  if (unread().empty()) return std::nullopt;
  std::string_view line = unread().substr(0, length);
  position_ = std::min(position_ + line.size() + 1, buffer_.size());
  ++number_;
  if (line.size() > limits_.header_bytes) {
    try {
      check_header_size(line.size(), "a line", limits_);
    } catch (const Error& error) {
      throw ReadError({.problem = error.what(), .line = number_});
    }
  }
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

void Lines::skip_through(std::size_t last) {
  while (number_ < last && next()) {
  }
}

std::string_view Lines::preview() {
  const auto wants_more = [this] {
    const std::size_t size = unread().size();
    return size < preview_bytes ||
           (size <= limits_.header_bytes && std::ranges::count(unread(), '\n') < preview_lines);
  };
  while (!ended_ && wants_more()) read_more();
  const std::size_t last_end = unread().rfind('\n');
  if (ended_ || last_end == std::string_view::npos) return unread();
  return unread().substr(0, last_end + 1);
}

}  // namespace tickgraph::formats::text
