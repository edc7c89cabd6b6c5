#include "formats/json.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "formats/source.hpp"

namespace tickgraph::formats {
namespace {

/// Walks the text before any tree is built. The parser's own callback could do this in one pass,
/// but takes time quadratic in an object's size.
class Checker final : public nlohmann::json::json_sax_t {
 public:
  Checker(const ReadLimits& limits, std::vector<std::string>* top_keys)
      : nesting_(limits.nesting), top_keys_(top_keys) {}

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return enter(); }
  bool start_array(std::size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& key) override {
    if (!open_.back().insert(key).second) {
      throw Error("a JSON object must have each key once, got ", excerpt(key), " twice");
    }
    if (top_keys_ != nullptr && open_.size() == 1) top_keys_->push_back(key);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception&) override {
    throw Error("the JSON is damaged at its byte ", position, ", near ", excerpt(token));
  }

 private:
  bool enter() {
    if (open_.size() == nesting_) {
      throw Error("JSON must not nest deeper than limits.nesting = ", nesting_);
    }
    open_.emplace_back();
    return true;
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  std::size_t nesting_;
  std::vector<std::string>* top_keys_;
  std::vector<std::set<std::string>> open_;
};

}  // namespace

nlohmann::json parse_json(std::string_view text, const ReadLimits& limits,
                          std::vector<std::string>* top_keys) {
  Checker checker(limits, top_keys);
  nlohmann::json::sax_parse(text, &checker);
  return nlohmann::json::parse(text);
}

std::string json_string(std::string_view text) { return nlohmann::json(text).dump(); }

}  // namespace tickgraph::formats
