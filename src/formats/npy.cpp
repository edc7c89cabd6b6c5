#include "formats/npy.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "core/text.hpp"

namespace tickgraph::formats {
namespace {

void set_dtype(Layout& layout, std::string_view description) {
  std::string_view code = description;
  layout.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.starts_with('O')) {
    throw ForeignType(
        "the array holds pickled Python objects, and pickles are never run. If you trust the "
        "file, load it in Python with allow_pickle=True, and save each array in it with "
        "numpy.save(path, array.astype('float32'))");
  }
  const auto* const found = std::ranges::find(dtypes, code, &DTypeInfo::numpy);
  if (code.empty() || found == dtypes.end()) {
    throw ForeignType("the dtype must be bool, an integer or a float of up to 64 bits, got ",
                      excerpt(description), "; convert the array with astype('float32')");
  }
  layout.dtype = found->dtype;
}

/// Parses a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Layout parse() {
    Layout layout;
    std::set<std::string_view> keys;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (!keys.insert(key).second) reject("each key once");
      entry(key, layout);
    });
    if (keys.size() != 3) reject("the keys descr, fortran_order and shape");
    skip_spaces();
    if (!rest_.empty()) reject("nothing after the closing brace");
    return layout;
  }

 private:
  void entry(std::string_view key, Layout& layout) {
    if (key == "descr") {
      if (accept("[")) {
        throw ForeignType(
            "the array must hold plain numbers, got a structured dtype; convert it with "
            "numpy.lib.recfunctions.structured_to_unstructured");
      }
      set_dtype(layout, string());
    } else if (key == "fortran_order") {
      layout.column_major = accept("True");
      if (!layout.column_major) expect("False");
    } else if (key == "shape") {
      expect("(");
      items_until(")", [&] { add_axis(layout.shape, size()); });
    } else {
      throw Error("the .npy header has the unknown key ", excerpt(key));
    }
  }

  template <class ParseItem>
  void items_until(std::string_view closer, const ParseItem& parse_item) {
    while (!accept(closer)) {
      parse_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view string() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t length = rest_.find(quote);
    if (length == std::string_view::npos) reject("a closing quote");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  std::uint64_t size() {
    std::uint64_t size = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    if (error != std::errc()) reject("a size");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2 wrote long integers so.
    return size;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject(token);
  }

  [[noreturn]] void reject(std::string_view expected) const {
    throw Error("the .npy header is damaged: expected ", expected, ", got ", excerpt(rest_));
  }

  std::string_view rest_;
};

}  // namespace

Layout read_npy_header(Source& source, const ReadLimits& limits) {
  constexpr std::string_view what = "the .npy header";
  const std::string start = source.read(npy_magic.size() + 2, what);
  if (!start.starts_with(npy_magic)) throw Error("expected a .npy array, got other content");
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) throw Error("the .npy version must be 1, 2 or 3, got ", version);
  const std::size_t length = little_endian(source.read(version == 1 ? 2 : 4, what));
  check_header_size(length, what, limits);
  return HeaderParser(source.read(length, what)).parse();
}

std::string npy_header(DType dtype, const Shape& shape) {
  std::string text = detail::join("{'descr': '", info(dtype).bytes == 1 ? '|' : '<',
                                  info(dtype).numpy, "', 'fortran_order': False, 'shape': (",
                                  detail::listed(shape), shape.rank() == 1 ? ",), }" : "), }");
  // The format wants the numbers to start at a multiple of 64 bytes.
  constexpr std::size_t prefix_bytes = npy_magic.size() + 4;
  text.append(63 - (prefix_bytes + text.size()) % 64, ' ');
  text += '\n';
  return detail::join(npy_magic, '\1', '\0', static_cast<char>(text.size() % 256),
                      static_cast<char>(text.size() / 256), text);
}

}  // namespace tickgraph::formats
