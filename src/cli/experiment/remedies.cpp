#include "cli/experiment/remedies.hpp"

#include <algorithm>

#include "formats/selection.hpp"

namespace tickgraph::cli {
namespace {

using detail::join;
using Fault = ReadFault::Kind;

std::string the_key(const std::string& key, Purpose purpose) {
  return join(purpose == Purpose::train ? "the key " : "", spelled(key, purpose));
}

/// For a fault in one field's value. Empty for any other.
std::string advice_on_field(Fault kind, const Occasion& occasion) {
  const Purpose purpose = occasion.purpose;
  const bool of_input = occasion.culprit == Culprit::inputs;
  const std::string columns = spelled(of_input ? "input_columns" : "target_columns", purpose);
  const std::string missing = the_key("missing", purpose);
  const std::string declare = purpose == Purpose::train ? join("list the column in ", columns,
                                                               " as `{column: NAME, labels: []}`")
                                                        : "list the column's words in --labels";
  switch (kind) {
    case Fault::not_a_number:
      if (occasion.follows_training)
        return "; the column must hold numbers, as in the training set";
      return join("; ", columns, " chooses the columns to read. To number its words, ", declare);
    case Fault::doubtful_label:
      return "; if each is a label of its own, " + declare;
    case Fault::missing_number:
    case Fault::missing_label: {
      const std::string word = kind == Fault::missing_label ? ". If it is a label, " + declare : "";
      if (of_input) {
        return join("; ", missing, " gives a number to use instead, and ", columns,
                    " chooses the columns", word);
      }
      if (purpose == Purpose::predict) return {};
      return join("; fill it in or remove the row, since ", missing,
                  " can stand for a real target, but for no class", word);
    }
    case Fault::not_finite:
      return "; correct it, or remove the row";
    default:
      return {};
  }
}

}  // namespace

std::string spelled(std::string key, Purpose purpose) {
  if (purpose == Purpose::train) return key;
  std::ranges::replace(key, '_', '-');
  return "--" + key;
}

std::string with_remedies(const ReadFault& fault, const Occasion& occasion) {
  const Purpose purpose = occasion.purpose;
  const bool of_target_file = occasion.culprit == Culprit::target_file;
  std::string message = fault.place();
  if (!fault.option.empty()) {
    const char* array = of_target_file && purpose != Purpose::train ? "target_array" : "array";
    message += the_key(fault.option == "name" ? array : fault.option, purpose) + ' ';
  }
  message += fault.problem + advice_on_field(fault.kind, occasion);
  if (fault.kind == Fault::unknown_column && occasion.follows_training &&
      purpose != Purpose::train) {
    message += occasion.culprit == Culprit::inputs ? "; --input-columns chooses other columns"
                                                   : "; --target-columns chooses other columns";
  }
  const auto spell = [&](const char* key) { return spelled(key, purpose); };
  message += formats::advice_on_file(fault, purpose == Purpose::train ? "the key " : "", spell);
  const bool of_field = fault.column > 0 && fault.kind != Fault::row_width;
  if (purpose == Purpose::predict && occasion.culprit != Culprit::inputs && of_field) {
    message += of_target_file ? "; predicting needs no --targets"
                              : "; --no-targets leaves the targets unread";
  }
  return message;
}

}  // namespace tickgraph::cli
