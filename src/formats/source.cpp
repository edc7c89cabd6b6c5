#include "formats/source.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "core/report.hpp"
#include "core/text.hpp"
#include "formats/system/files.hpp"

namespace tickgraph::formats {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16U;

[[noreturn]] void reject_short(std::string_view what, std::size_t needed, std::size_t left) {
  throw Error("the file is cut short or damaged: ", what, " needs ", needed, " bytes, got at most ",
              left);
}

class FileSource final : public Source {
 public:
  FileSource(std::filesystem::path path, const ReadLimits& limits)
      : path_(std::move(path)), limits_(limits), file_(open_to_read(path_)) {
    struct stat status {};
    if (!file_.is_open() || ::fstat(file_.number(), &status) != 0) {
      throw_system_error("cannot open the file");
    }
    regular_ = S_ISREG(status.st_mode);
    size_ = regular_ ? static_cast<std::size_t>(status.st_size) : any / 2;
  }

  const std::filesystem::path* file() const override { return regular_ ? &path_ : nullptr; }

 private:
  std::size_t produce(std::span<char> out) override {
    ssize_t count = 0;
    while ((count = ::read(file_.number(), out.data(), std::min(out.size(), most_per_call))) < 0) {
      if (errno != EINTR) throw_system_error("cannot read the file");
    }
    position_ += static_cast<std::size_t>(count);
    check_limit(0);
    return static_cast<std::size_t>(count);
  }

  std::size_t most_to_produce() const override { return size_ - std::min(size_, position_); }

  void check_limit(std::size_t more) const override {
    if (!regular_) check_decompressed_size(position_ + more, limits_);
  }

  std::filesystem::path path_;
  ReadLimits limits_;
  Descriptor file_;
  bool regular_ = false;
  std::size_t size_ = 0;
  std::size_t position_ = 0;
};

}  // namespace

std::size_t Source::fill(std::span<char> out) {
  std::size_t filled = 0;
  while (filled < out.size()) {
    const std::size_t count = produce(out.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

std::size_t Source::read_some(std::span<char> out) {
  const std::size_t known = peeked_.copy(out.data(), out.size());
  peeked_.erase(0, known);
  return known + fill(out.subspan(known));
}

void Source::read(std::span<char> out, std::string_view what) {
  const std::size_t count = read_some(out);
  if (count < out.size()) reject_short(what, out.size(), count);
}

std::string Source::read(std::size_t count, std::string_view what) {
  require(count, what);
  // A compressed source may hold less than it could, so memory follows the bytes that arrive.
  std::string bytes;
  bytes.reserve(count);
  while (bytes.size() < count) {
    const std::size_t start = bytes.size();
    bytes.resize(std::min(count, start + block_bytes));
    const std::size_t end = start + read_some(std::span(bytes).subspan(start));
    if (end < bytes.size()) reject_short(what, count, end);
  }
  return bytes;
}

std::string Source::read_rest() {
  std::string bytes;
  std::string block(block_bytes, '\0');
  while (const std::size_t count = read_some(block)) bytes.append(block, 0, count);
  return bytes;
}

void Source::skip(std::size_t count, std::string_view what) {
  for (; count > 0; count -= std::min(count, block_bytes)) read(std::min(count, block_bytes), what);
}

std::string_view Source::peek(std::size_t count) {
  if (peeked_.size() < count) {
    std::string more(count - peeked_.size(), '\0');
    peeked_.append(more, 0, fill(more));
  }
  return std::string_view(peeked_).substr(0, count);
}

void Source::require(std::size_t count, std::string_view what) const {
  if (count > most_left()) reject_short(what, count, most_left());
  check_limit(count - std::min(count, peeked_.size()));
}

void Source::expect_end() {
  if (!peek(1).empty()) throw Error("the file is damaged: more bytes follow the end of its data");
}

std::size_t MemorySource::produce(std::span<char> out) {
  const std::size_t count = bytes_.copy(out.data(), out.size());
  bytes_.remove_prefix(count);
  return count;
}

std::unique_ptr<Source> open_file(const std::filesystem::path& path, const ReadLimits& limits) {
  return std::make_unique<FileSource>(path, limits);
}

void check_decompressed_size(std::size_t bytes, const ReadLimits& limits) {
  if (bytes <= limits.decompressed_bytes) return;
  throw Error("the content must not exceed limits.decompressed_bytes = ", limits.decompressed_bytes,
              ", got ", bytes, " bytes or more");
}

void check_header_size(std::size_t bytes, std::string_view what, const ReadLimits& limits) {
  if (bytes <= limits.header_bytes) return;
  throw Error(what, " must not exceed limits.header_bytes = ", limits.header_bytes, ", got ", bytes,
              " bytes or more");
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 80);
  const auto inside_character = [&] {
    return (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U;
  };
  while (length > 0 && length < text.size() && inside_character()) --length;
  return "'" + detail::printable(text.substr(0, length)) + (length < text.size() ? "...'" : "'");
}

std::string excerpts(std::span<const std::string> texts) {
  constexpr std::size_t most = 20;
  std::string list = detail::listed(texts.first(std::min(most, texts.size())), excerpt);
  if (texts.size() > most) list += detail::join(" and ", texts.size() - most, " more");
  return texts.empty() ? "none" : list;
}

}  // namespace tickgraph::formats
