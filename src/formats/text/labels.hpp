#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tickgraph::formats::text {

/// Numbers the words of one column: first as they come, and for good once all are known.
class LabelReader {
 public:
  /// For a column that looks like words. It refuses whatever casts doubt on that.
  LabelReader() = default;

  /// For a column that the user declared, with fixed numbers unless `words` is empty.
  explicit LabelReader(const std::vector<std::string>& words);

  /// The provisional number of `field`, or nothing if it stands for a missing value.
  std::optional<std::size_t> read(std::string_view field);

  /// The words in their final order.
  std::vector<std::string> words() const;

  /// The final number for each provisional one.
  std::vector<std::size_t> final_numbers() const;

 private:
  using Numbers = std::map<std::string, std::size_t, std::less<>>;

  std::optional<std::size_t> find(const std::string& word) const;
  std::size_t add(const std::string& word);

  bool declared_ = false;
  bool fixed_ = false;
  std::vector<std::string> words_;
  Numbers by_word_;
  Numbers by_field_;  ///< As the file spells them, which saves checking each again.
  Numbers by_canonical_;
  Numbers by_likeness_;
};

}  // namespace tickgraph::formats::text
