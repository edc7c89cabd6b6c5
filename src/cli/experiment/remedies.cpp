#include "cli/experiment/remedies.hpp"

#include <algorithm>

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

std::string advice_on_file(Fault kind, Purpose purpose) {
  const std::string header_rows = spelled("header_rows", purpose);
  const std::string skip_lines = spelled("skip_lines", purpose);
  switch (kind) {
    case Fault::doubtful_decimal:
      return join("; set ", the_key("decimal", purpose), " to '.' or ','");
    case Fault::doubtful_delimiter:
      return join("; set ", spelled("delimiter", purpose), " or ", spelled("decimal", purpose),
                  " to ','");
    case Fault::two_headers:
      return join("; set ", skip_lines, " to drop the lines above the names, and ", header_rows,
                  " to count the names and the rows of units below them");
    case Fault::counting_header:
      return join("; set ", header_rows, " to 0 or 1");
    case Fault::header_width:
      return join("; ", skip_lines, " drops the lines above it");
    case Fault::no_numbers:
      return "; for a file of labels alone, set " + header_rows;
    case Fault::no_names:
      return "; choose by index, or set " + header_rows;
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
  message +=
      fault.problem + advice_on_field(fault.kind, occasion) + advice_on_file(fault.kind, purpose);
  if (fault.kind == Fault::unknown_column && occasion.follows_training &&
      purpose != Purpose::train) {
    message += occasion.culprit == Culprit::inputs ? "; --input-columns chooses other columns"
                                                   : "; --target-columns chooses other columns";
  }
  if (fault.first_row) {
    message += join("; if this line is not data, set ", spelled("header_rows", purpose), " or ",
                    spelled("skip_lines", purpose));
  }
  const bool of_field = fault.column > 0 && fault.kind != Fault::row_width;
  if (purpose == Purpose::predict && occasion.culprit != Culprit::inputs && of_field) {
    message += of_target_file ? "; predicting needs no --targets"
                              : "; --no-targets leaves the targets unread";
  }
  return message;
}

}  // namespace tickgraph::cli
