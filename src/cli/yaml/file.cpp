#include "cli/yaml/file.hpp"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "cli/run/files.hpp"
#include "cli/yaml/parameters.hpp"
#include "formats/source.hpp"
#include "formats/text/encoding.hpp"

namespace tickgraph::cli::yaml {
namespace {

using Kind = Value::Kind;
using formats::excerpt;

// YAML would end `{units: ${n}}` at the first closing brace. So the braces of a reference pass
// through the parser as these two code points, which Unicode keeps out of all text.
constexpr std::string_view hidden_open = "\uFDD0";
constexpr std::string_view hidden_close = "\uFDD1";

std::string replaced(std::string_view text, std::string_view part, std::string_view other) {
  std::string result;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
    result.append(text.substr(0, at)).append(other);
    text.remove_prefix(at + part.size());
  }
  return result.append(text);
}

std::string with_braces_hidden(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view name = reference_at(text);
    result +=
        name.empty() ? std::string(1, text[0]) : detail::join('$', hidden_open, name, hidden_close);
    text.remove_prefix(name.empty() ? 1 : name.size() + 3);
  }
  return result;
}

/// UTF-8 with plain line ends.
std::string decoded(std::string_view bytes) {
  formats::MemorySource source(bytes);
  const auto decoder = formats::text::decoder_for(source);
  std::string text = decoder ? decoder->read_rest() : source.read_rest();
  if (!formats::text::is_utf8(text)) text = formats::text::normalized(text);
  if (text.find('\0') != std::string::npos) throw Error("expected YAML text, got binary data");
  return replaced(replaced(text, "\r\n", "\n"), "\r", "\n") + '\n';
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size() + 1)) {
    lines.push_back(text.substr(0, text.find('\n')));
  }
  return lines;
}

/// The parser would take other spaces for a part of a key, or for no indentation at all.
void check_spaces(const std::vector<std::string_view>& lines, const std::string& name) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i].substr(0, lines[i].find_first_of("#'\""));
    const std::size_t start = line.find_first_not_of(" \t");
    if (start == std::string_view::npos) continue;
    const bool has_tab = line.find('\t') < start;
    const bool has_no_break =
        line.substr(start).starts_with("\u00A0") || line.find(":\u00A0") != std::string_view::npos;
    if (!has_tab && !has_no_break) continue;
    throw Mistake(name, ':', i + 1, ": YAML needs plain spaces here, got ",
                  has_tab ? "a tab" : "a no-break space");
  }
}

/// The length of the quoted scalar that starts `text`, or npos if its quote is never closed.
std::size_t quoted_length(std::string_view text) {
  const char quote = text[0];
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text.substr(at).starts_with(quote == '"' ? "\\" : "''")) {
      ++at;
    } else if (text[at] == quote) {
      return at + 1;
    }
  }
  return std::string_view::npos;
}

/// Whether the scalar at `start` has a quote that lacks its partner. The parser lets such a one
/// take in the keys and items after it, up to another quote or the end of the file.
bool has_open_quote(std::string_view text, std::size_t start) {
  constexpr std::size_t none = std::string_view::npos;
  while (start < text.size() && (text[start] == '&' || text[start] == '!')) {
    start = text.find_first_not_of(" \t\n", text.find_first_of(" \t\n,]}", start));
  }
  if (start >= text.size() || (text[start] != '"' && text[start] != '\'')) return false;
  const std::size_t length = quoted_length(text.substr(start));
  if (length == none) return true;
  const std::string_view quoted = text.substr(start, length);
  if (quoted.find('\n') == none) return false;
  const std::size_t line_start = text.rfind('\n', start) + 1;
  const std::size_t indentation = text.find_first_not_of(" -", line_start) - line_start;
  const std::string later_lines = std::string(quoted.substr(quoted.find('\n') + 1)) + '\n';
  return std::ranges::any_of(lines_of(later_lines), [&](std::string_view line) {
    const std::size_t first = line.find_first_not_of(' ');
    return first <= indentation &&
           (line.substr(first).starts_with("- ") || line.find(": ") != none || line.ends_with(':'));
  });
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string name, std::string_view text) : name_(std::move(name)), text_(text) {}

  Value root() && { return root_ ? std::move(*root_) : Value{.place = name_}; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser makes empty documents without end of some stray characters.
    if (mark.pos == document_start_) at(mark, Kind::nothing).fail("this is not valid YAML");
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(placed(at(mark, Kind::nothing)), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const Value here = at(mark, Kind::nothing);
    if (!anchors_.contains(anchor)) here.fail("an alias must not stand inside its own anchor");
    budget_.spend(anchors_[anchor], open_.size(), here);
    add(anchors_[anchor], YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Value value = at(mark, Kind::scalar, tag);
    if (has_open_quote(text_, static_cast<std::size_t>(mark.pos))) {
      value.fail("this is not valid YAML: the quote that opens here is not closed");
    }
    value.scalar = replaced(replaced(text, hidden_open, "{"), hidden_close, "}");
    value.quoted = tag == "!" || tag.ends_with(":str");
    add(placed(std::move(value)), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({placed(at(mark, Kind::list, tag)), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({placed(at(mark, Kind::map, tag)), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Value value;
    YAML::anchor_t anchor;
    std::optional<Value> key = {};  ///< One that waits for its value.
    std::set<std::string> keys = {};
    std::vector<Value> merged = {};
  };

  Value at(const YAML::Mark& mark, Kind kind, const std::string& tag = "?") const {
    Value value{.kind = kind, .place = detail::join(name_, ':', mark.line + 1)};
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      value.fail("tags have no meaning here, got ", excerpt(tag));
    }
    return value;
  }

  Value placed(Value value) const {
    check_depth(value, open_.size());
    return value;
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    for (const Value& source : closed.merged) {
      for (const Value& member : source.members()) {
        if (closed.keys.insert(member.key).second) closed.value.children.push_back(member);
      }
    }
    add(std::move(closed.value), closed.anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      budget_.spend(value, 0, value);
      anchors_[anchor] = value;
    }
    if (open_.empty()) {
      if (value.is(Kind::nothing)) return;
      if (root_) value.fail("a file must hold one document, and a second starts here");
      root_ = std::move(value);
    } else if (open_.back().value.is(Kind::list)) {
      open_.back().value.children.push_back(std::move(value));
    } else {
      add_to_map(open_.back(), std::move(value));
    }
  }

  static void add_to_map(Open& map, Value value) {
    if (!map.key) {
      if (!value.is(Kind::scalar)) value.fail("a key must be text");
      if (!map.keys.insert(value.scalar).second) {
        value.fail("the key ", excerpt(value.scalar), " is given twice");
      }
      map.key = std::move(value);
      return;
    }
    value.key = map.key->scalar;
    value.place = map.key->place;
    map.key.reset();
    if (value.key == "<<") {
      map.merged = value.items();
    } else {
      map.value.children.push_back(std::move(value));
    }
  }

  std::string name_;
  std::string_view text_;
  Budget budget_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::optional<Value> root_;
  int document_start_ = -1;
};

void emit(YAML::Emitter& out, const Value& value, std::size_t depth) {
  if (value.is(Kind::nothing)) {
    out << YAML::Null;
  } else if (value.is(Kind::scalar)) {
    if (value.quoted || value.scalar.find("\u00A0") != std::string::npos) out << YAML::DoubleQuoted;
    out << value.scalar;
  } else {
    const bool is_map = value.is(Kind::map);
    const bool flat = std::ranges::all_of(value.children, [](const Value& child) {
      return child.children.empty() && child.scalar.size() < 40;
    });
    if (flat && (depth > 1 || !is_map)) out << YAML::Flow;
    out << (is_map ? YAML::BeginMap : YAML::BeginSeq);
    for (const Value& child : value.children) {
      if (is_map) out << YAML::Key << child.key << YAML::Value;
      emit(out, child, depth + 1);
    }
    out << (is_map ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::string read_bytes(const std::filesystem::path& path) {
  return formats::at_place(path.string(), [&] {
    if (path.filename() == run_files::resolved) return formats::open_file(path, {})->read_rest();
    std::string bytes(formats::open_file(path, {})->peek(most_bytes + 1));
    if (bytes.size() > most_bytes)
      throw Error("a YAML file must not exceed ", most_bytes, " bytes");
    return bytes;
  });
}

Value parse(std::string_view bytes, const std::string& name) {
  const std::string text = formats::at_place(name, [&] { return decoded(bytes); });
  const std::vector<std::string_view> lines = lines_of(text);
  check_spaces(lines, name);
  std::istringstream stream(with_braces_hidden(text));
  TreeBuilder builder(name, stream.view());
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const std::size_t line = std::min(static_cast<std::size_t>(error.mark.line), lines.size() - 1);
    throw Mistake(name, ':', line + 1, ": this is not valid YAML: ", error.msg, ", at ",
                  excerpt(lines[line]));
  }
  return std::move(builder).root();
}

std::string to_text(const Value& value) {
  YAML::Emitter out;
  emit(out, value, 0);
  return std::string(out.c_str()) + '\n';
}

// Text that is not UTF-8 comes back changed. That does no harm in the folders of a path, since a
// run knows its files by their names alone.
void check_read_back(const Value& written, const Value& read) {
  const auto needed = [&](const std::string& text) {
    return formats::text::is_utf8(written.scalar) ? text : text.substr(text.rfind('/') + 1);
  };
  const bool in_key = !read.key.empty() && written.key != read.key;  // Items have no key.
  if (in_key || written.children.size() != read.children.size() ||
      needed(written.scalar) != needed(read.scalar)) {
    throw Error("a run could not read its settings again, since YAML does not keep ",
                excerpt(in_key ? written.key : needed(written.scalar)), " as it is; rename it");
  }
  for (std::size_t i = 0; i < written.children.size(); ++i) {
    check_read_back(written.children[i], read.children[i]);
  }
}

}  // namespace tickgraph::cli::yaml
