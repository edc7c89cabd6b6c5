#include "formats/text/encoding.hpp"

#include <iconv.h>
#include <utf8proc.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "formats/descriptor.hpp"

namespace tickgraph::formats::text {
namespace {

using Code = utf8proc_int32_t;

const utf8proc_uint8_t* code_units(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Removes the first character of `text`. Gives -1 for a byte that starts none.
Code take_character(std::string_view& text) {
  Code code = -1;
  const utf8proc_ssize_t length = utf8proc_iterate(code_units(text), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return code;
}

void append_character(std::string& text, Code code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

class Utf16Source final : public Source {
 public:
  Utf16Source(Source& encoded, const char* encoding)
      : encoded_(encoded), converter_(::iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) throw_system_error("cannot read UTF-16");
  }
  Utf16Source(const Utf16Source&) = delete;
  Utf16Source& operator=(const Utf16Source&) = delete;
  ~Utf16Source() override { ::iconv_close(converter_); }

 private:
  static constexpr std::size_t block_size = std::size_t{1} << 16U;

  std::size_t produce(std::span<char> out) override {
    while (unread_.empty() && decode_block()) {
    }
    const std::size_t count = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(count);
    return count;
  }

  std::size_t most_to_produce() const override { return any / 2; }

  bool decode_block() {
    const std::size_t count = encoded_.read_some(std::span(block_).subspan(left_));
    if (count == 0 && left_ > 0) throw Error("the file is cut short inside a UTF-16 character");
    left_ += count;
    char* in = block_.data();
    char* out = decoded_.data();
    std::size_t room = decoded_.size();
    if (::iconv(converter_, &in, &left_, &out, &room) != 0 && errno == EILSEQ) {
      throw Error("the UTF-16 text is damaged: it has half of a surrogate pair");
    }
    std::char_traits<char>::move(block_.data(), in, left_);
    unread_ = {decoded_.data(), out};
    return count > 0;
  }

  Source& encoded_;
  iconv_t converter_;
  std::string block_ = std::string(block_size, '\0');
  std::size_t left_ = 0;  ///< The bytes of a character that the last block cut in two.
  std::string decoded_ = std::string(2 * block_size, '\0');
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<Source> decoder_for(Source& source) {
  const std::string start(source.peek(4));
  const auto skip_mark = [&](std::string_view mark) {
    if (start.starts_with(mark)) source.skip(mark.size(), "the byte-order mark");
    return start.starts_with(mark);
  };
  // Without a mark, ASCII characters give UTF-16 away: every other byte is zero.
  const auto zeros_from = [&](std::size_t at) {
    return start.size() == 4 && start[at] == 0 && start[at + 2] == 0 && start[1 - at] != 0 &&
           start[3 - at] != 0;
  };
  if (skip_mark("\xFF\xFE") || zeros_from(1))
    return std::make_unique<Utf16Source>(source, "UTF-16LE");
  if (skip_mark("\xFE\xFF") || zeros_from(0))
    return std::make_unique<Utf16Source>(source, "UTF-16BE");
  skip_mark("\xEF\xBB\xBF");
  return nullptr;
}

std::string normalized(std::string_view text) {
  std::string result;
  if (!is_utf8(text)) {
    for (const char byte : text) append_character(result, static_cast<unsigned char>(byte));
    return result;
  }
  while (!text.empty()) {
    std::array<Code, 2> pair{take_character(text)};
    Code code = pair[0];
    if (std::string_view rest = text; !rest.empty()) {
      pair[1] = take_character(rest);
      // Joining more would change the order of labels, and so the numbers that models have learned.
      if (utf8proc_normalize_utf32(pair.data(), 2, UTF8PROC_COMPOSE) == 1 && pair[0] <= 0xFF) {
        code = pair[0];
        text = rest;
      }
    }
    append_character(result, code);
  }
  return result;
}

std::string canonical(std::string_view text) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(code_units(text), std::ssize(text), &bytes, UTF8PROC_DECOMPOSE);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

std::string narrowed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char* start = text.data();
    Code code = take_character(text);
    if (code >= Code{U'！'} && code <= Code{U'～'}) {
      utf8proc_decompose_char(code, &code, 1,
                              static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT),
                              nullptr);
      append_character(result, code);
    } else {
      result.append(start, text.data());
    }
  }
  return result;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace tickgraph::formats::text
