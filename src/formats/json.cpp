#include "formats/json.hpp"

#include <nlohmann/json.hpp>
#include <utility>

#include "formats/source.hpp"

namespace tickgraph::formats {
namespace {

using nlohmann::json;

/// Builds a tree while it checks the text. The parser's own callback could check too, but takes
/// time quadratic in an object's size.
class TreeParser final : public json::json_sax_t, public JsonTree<json> {
 public:
  TreeParser(const ReadLimits& limits, std::vector<std::string>* top_keys)
      : nesting_(limits.nesting), top_keys_(top_keys) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool flag) override { return add(flag); }
  bool number_integer(number_integer_t number) override { return add(number); }
  bool number_unsigned(number_unsigned_t number) override { return add(number); }
  bool number_float(number_float_t number, const string_t&) override { return add(number); }
  bool string(string_t& text) override { return add(text); }
  bool binary(binary_t&) override { return false; }
  bool start_object(std::size_t) override { return enter(json::value_t::object); }
  bool start_array(std::size_t) override { return enter(json::value_t::array); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& key) override {
    const auto [member, is_new] = path.back()->emplace(key, nullptr);
    if (!is_new) throw Error("a JSON object must have each key once, got ", excerpt(key), " twice");
    if (top_keys_ != nullptr && path.size() == 1) top_keys_->push_back(key);
    next_ = &*member;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception&) override {
    throw Error("the JSON is damaged at its byte ", position, ", near ", excerpt(token));
  }

 private:
  bool add(json value) {
    if (!path.empty() && path.back()->is_array()) next_ = &path.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }

  bool enter(json::value_t kind) {
    if (path.size() == nesting_) {
      throw Error("JSON must not nest deeper than limits.nesting = ", nesting_);
    }
    add(kind);
    path.push_back(next_);
    return true;
  }

  bool leave() {
    path.pop_back();
    return true;
  }

  std::size_t nesting_;
  std::vector<std::string>* top_keys_;
  json* next_ = &root;
};

}  // namespace

std::shared_ptr<const json> parse_json(std::string_view text, const ReadLimits& limits,
                                       std::vector<std::string>* top_keys) {
  // The parser would take it for the end, and overlook all that follows.
  if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
    throw Error("the JSON is damaged at its byte ", at + 1, ", which is zero");
  }
  const auto tree = std::make_shared<TreeParser>(limits, top_keys);
  json::sax_parse(text, tree.get());
  return {tree, &tree->root};
}

}  // namespace tickgraph::formats
