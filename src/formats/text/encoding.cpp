#include "formats/text/encoding.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace tickgraph::formats::text {
namespace {

bool is_surrogate(char32_t code) { return code >= 0xD800 && code <= 0xDFFF; }

/// The bytes that UTF-8 spends on a character.
unsigned utf8_length(char32_t code) {
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<char32_t, 4> lead_bits{0x00, 0xC0, 0xE0, 0xF0};
  unsigned following = utf8_length(code) - 1;
  text += static_cast<char>(lead_bits[following] | code >> 6 * following);
  while (following-- > 0) text += static_cast<char>(0x80U | (code >> 6 * following & 0x3FU));
}

class Utf16Source final : public Source {
 public:
  Utf16Source(Source& encoded, bool big_endian) : encoded_(encoded), high_(big_endian ? 0 : 1) {}

 private:
  std::size_t produce(std::span<char> out) override {
    while (unread_.empty() && decode_block()) {
    }
    const std::size_t count = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(count);
    return count;
  }

  std::size_t most_to_produce() const override { return any / 2; }

  bool decode_block() {
    const std::size_t count = encoded_.read_some(block_);
    if (count % 2 != 0 || (count == 0 && first_half_ != 0)) {
      throw Error("the file is cut short inside a UTF-16 character");
    }
    const auto byte = [this](std::size_t at) { return static_cast<unsigned char>(block_[at]); };
    decoded_.clear();
    for (std::size_t at = 0; at < count; at += 2) {
      add(static_cast<char32_t>(byte(at + high_) * 256 + byte(at + 1 - high_)));
    }
    unread_ = decoded_;
    return count > 0;
  }

  void add(char32_t unit) {
    const bool is_second_half = is_surrogate(unit) && unit >= 0xDC00;
    if (is_second_half != (first_half_ != 0)) {
      throw Error("the UTF-16 text is damaged: it has half of a surrogate pair");
    }
    if (is_second_half) {
      append_utf8(decoded_, 0x10000 + (first_half_ - 0xD800) * 0x400 + (unit - 0xDC00));
      first_half_ = 0;
    } else if (is_surrogate(unit)) {
      first_half_ = unit;
    } else {
      append_utf8(decoded_, unit);
    }
  }

  Source& encoded_;
  std::size_t high_;  ///< Which of a unit's two bytes is the high one.
  char32_t first_half_ = 0;
  std::string block_ = std::string(std::size_t{1} << 16U, '\0');
  std::string decoded_;
  std::string_view unread_;
};

struct Accent {
  std::string_view mark;
  std::string_view letters;
  std::u32string_view joined;
};

constexpr std::array<Accent, 7> accents{{
    {"\u0300", "AEIOUaeiou", U"ÀÈÌÒÙàèìòù"},
    {"\u0301", "AEIOUYaeiouy", U"ÁÉÍÓÚÝáéíóúý"},
    {"\u0302", "AEIOUaeiou", U"ÂÊÎÔÛâêîôû"},
    {"\u0303", "ANOano", U"ÃÑÕãñõ"},
    {"\u0308", "AEIOUaeiouy", U"ÄËÏÖÜäëïöüÿ"},
    {"\u030A", "Aa", U"Åå"},
    {"\u0327", "Cc", U"Çç"},
}};

/// The one character for a letter and the accent that follows it, or 0.
char32_t joined_at_start(std::string_view text) {
  for (const Accent& accent : accents) {
    if (!text.substr(1).starts_with(accent.mark)) continue;
    const std::size_t letter = accent.letters.find(text[0]);
    if (letter != std::string_view::npos) return accent.joined[letter];
  }
  return 0;
}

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
  if (skip_mark("\xFF\xFE") || zeros_from(1)) return std::make_unique<Utf16Source>(source, false);
  if (skip_mark("\xFE\xFF") || zeros_from(0)) return std::make_unique<Utf16Source>(source, true);
  skip_mark("\xEF\xBB\xBF");
  return nullptr;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const auto ones = static_cast<unsigned>(std::countl_one(lead));
    const unsigned length = std::max(ones, 1U);
    if (ones == 1 || ones > 4 || length > text.size()) return false;
    char32_t code = lead & 0x7FU >> ones;
    for (const char byte : text.substr(1, length - 1)) {
      if (std::countl_one(static_cast<unsigned char>(byte)) != 1) return false;
      code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    if (utf8_length(code) != length || is_surrogate(code) || code > 0x10FFFF) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string normalized(std::string_view text) {
  std::string result;
  if (!is_utf8(text)) {
    for (const char byte : text) append_utf8(result, static_cast<unsigned char>(byte));
    return result;
  }
  while (!text.empty()) {
    if (const char32_t joined = joined_at_start(text)) {
      append_utf8(result, joined);
      text.remove_prefix(3);
    } else {
      result += text[0];
      text.remove_prefix(1);
    }
  }
  return result;
}

std::string narrowed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    // U+FF01 to U+FF5E mirror '!' to '~'.
    const bool is_wide = text.size() >= 3 && text >= "\uFF01" && text < "\uFF5F";
    result += is_wide ? static_cast<char>(' ' + (text[1] & 1) * 64 + (text[2] & 63)) : text[0];
    text.remove_prefix(is_wide ? 3 : 1);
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
