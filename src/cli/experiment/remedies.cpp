#include "cli/experiment/remedies.hpp"

#include <span>
#include <string_view>

namespace tickgraph::cli {
namespace {

/// A phrase of the library's, and what an experiment and the command line have for it.
struct Rewording {
  std::string_view library;
  std::string_view with_keys;
  std::string_view with_flags;
};

constexpr std::string_view for_no_number =
    "; the option columns leaves a column out, and labels reads one as classes";
constexpr std::string_view for_no_value = "; the option missing gives a number to use instead";

constexpr Rewording input_rewordings[] = {
    {for_no_number,
     "; to leave the column out, list the others in input_columns, or to number its words, list "
     "it there as `{column: NAME, labels: []}`",
     "; --input-columns chooses the columns to read, and --labels numbers the words of one"},
    {for_no_value,
     "; the key missing gives a number to use instead, and input_columns chooses the columns",
     "; --missing gives a number to use instead, and --input-columns chooses the columns"},
    {"list the column in the option labels",
     "list the column in input_columns as `{column: NAME, labels: []}`", "list them in --labels"},
    {"the option name must be", "the key array must be", "--array must be"},
};

constexpr Rewording target_rewordings[] = {
    {for_no_number,
     "; for classes, list the column in target_columns as `{column: NAME, labels: []}`",
     "; --target-columns chooses the columns to read, and --labels numbers the words of one"},
    {for_no_value,
     "; fill it in or remove the row. The key missing can stand for a real target, but for no "
     "class",
     "; fill it in or remove the row. --missing can stand for a real target, but for no class"},
    {"list the column in the option labels",
     "list the column in target_columns as `{column: NAME, labels: []}`", "list them in --labels"},
    {"the option name must be", "the key array must be", "--target-array must be"},
};

// An empty text leaves the library's phrase.
constexpr Rewording common_rewordings[] = {
    {"the option labels lists", "the key labels lists", "--labels lists"},
    {"the option decimal", "the key decimal", "--decimal"},
    {"the option delimiter", "the key delimiter", "--delimiter"},
    {"set delimiter or decimal", "", "set --delimiter or --decimal"},
    {"set header_rows or skip_lines", "", "set --header-rows or --skip-lines"},
    {"set header_rows", "", "set --header-rows"},
    {"set skip_lines to drop the lines above the names, and header_rows", "",
     "set --skip-lines to drop the lines above the names, and --header-rows"},
    {"; skip_lines drops", "", "; --skip-lines drops"},
    {"exceed limits.columns =", "have more fields than", "have more fields than"},
    {"exceed limits.header_bytes =", "have more bytes than", "have more bytes than"},
    {"exceed limits.decompressed_bytes =", "have more bytes than", "have more bytes than"},
    {"than limits.nesting =", "than", "than"},
};

void replace_phrase(std::string& message, std::string_view phrase, std::string_view other) {
  const std::size_t at = message.rfind(phrase);
  if (at != std::string::npos) message.replace(at, phrase.size(), other);
}

void reword(std::string& message, std::span<const Rewording> rewordings, Purpose purpose) {
  for (const Rewording& rewording : rewordings) {
    const auto own = purpose == Purpose::train ? rewording.with_keys : rewording.with_flags;
    if (!own.empty()) replace_phrase(message, rewording.library, own);
  }
}

}  // namespace

std::string with_own_remedies(std::string message, Purpose purpose, Culprit culprit) {
  if (purpose == Purpose::predict && culprit != Culprit::inputs && blames_field(message)) {
    replace_phrase(message, for_no_value, "");
    message += culprit == Culprit::target_file ? "; predicting needs no --targets"
                                               : "; --no-targets leaves the targets unread";
  }
  if (culprit == Culprit::inputs) {
    reword(message, input_rewordings, purpose);
  } else {
    reword(message, target_rewordings, purpose);
  }
  reword(message, common_rewordings, purpose);
  return message;
}

bool blames_field(const std::string& message) {
  return message.find(", column ") != std::string::npos &&
         message.find(": a row must have ") == std::string::npos;
}

bool blames_missing_value(const std::string& message) {
  return message.find(for_no_value) != std::string::npos;
}

}  // namespace tickgraph::cli
