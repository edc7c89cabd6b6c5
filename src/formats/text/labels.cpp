#include "formats/text/labels.hpp"

#include <numeric>

#include "formats/text/encoding.hpp"
#include "formats/text/numbers.hpp"
#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::formats::text {
namespace {

// A float counts exactly up to here.
constexpr std::size_t most_labels = std::size_t{1} << 24U;

/// The same for words that differ only as slips of typing do.
std::string likeness(std::string_view word) {
  std::string plain = narrowed(word);
  if (plain.ends_with('.')) plain.pop_back();
  return lower_case(plain);
}

}  // namespace

LabelReader::LabelReader(const std::vector<std::string>& words) : declared_(true) {
  for (const std::string& given : words) {
    const std::string word = normalized(given);
    if (by_word_.contains(word)) {
      throw ReadError({.kind = ReadFault::Kind::bad_option,
                       .problem = "lists " + excerpt(word) + " twice",
                       .option = "labels"});
    }
    add(word);
  }
  fixed_ = !words.empty();
}

std::optional<std::size_t> LabelReader::find(const std::string& word) const {
  if (const auto same = by_word_.find(word); same != by_word_.end()) return same->second;
  const auto equal = by_canonical_.find(canonical(word));
  return equal != by_canonical_.end() ? std::optional(equal->second) : std::nullopt;
}

std::size_t LabelReader::add(const std::string& word) {
  if (fixed_) {
    throw ReadError(
        {ReadFault::Kind::unknown_label,
         detail::join("a label must be one of ", excerpts(words_), ", got ", excerpt(word))});
  }
  const std::size_t number = words_.size();
  if (number == most_labels) throw Error("a column can have at most ", most_labels, " labels");
  if (!declared_) {
    const auto [similar, is_new] = by_likeness_.emplace(likeness(word), number);
    if (!is_new) {
      throw ReadError(
          {ReadFault::Kind::doubtful_label,
           excerpt(word) + " may or may not be the label " + excerpt(words_[similar->second])});
    }
  }
  words_.push_back(word);
  by_word_.emplace(word, number);
  by_canonical_.emplace(canonical(word), number);
  return number;
}

std::optional<std::size_t> LabelReader::read(std::string_view field) {
  if (const auto known = by_field_.find(field); known != by_field_.end()) return known->second;
  if (field.empty()) return std::nullopt;
  const Kind kind = declared_ ? Kind::word : kind_of(field);
  if (kind == Kind::missing) return std::nullopt;
  if (kind != Kind::word) {
    throw ReadError({ReadFault::Kind::doubtful_label,
                     "expected a word as in the rest of the column, got " + excerpt(field)});
  }
  const std::string word = normalized(field);
  const std::optional<std::size_t> known = find(word);
  // A list that was learned from another file lacks what stood for missing values there.
  if (!known && fixed_ && kind_of(field) == Kind::missing) return std::nullopt;
  const std::size_t number = known ? *known : add(word);
  by_field_.emplace(field, number);
  return number;
}

std::vector<std::size_t> LabelReader::final_numbers() const {
  std::vector<std::size_t> numbers(words_.size());
  std::iota(numbers.begin(), numbers.end(), std::size_t{0});
  if (fixed_) return numbers;
  std::size_t rank = 0;
  for (const auto& [word, provisional] : by_word_) numbers[provisional] = rank++;
  return numbers;
}

std::vector<std::string> LabelReader::words() const {
  const std::vector<std::size_t> numbers = final_numbers();
  std::vector<std::string> words(words_.size());
  for (std::size_t i = 0; i < words_.size(); ++i) words[numbers[i]] = words_[i];
  return words;
}

}  // namespace tickgraph::formats::text
