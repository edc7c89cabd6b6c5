#include "tickgraph/formats/read_error.hpp"

#include <utility>

#include "formats/selection.hpp"
#include "formats/source.hpp"

namespace tickgraph {
namespace {

std::string_view advice_on_value(ReadFault::Kind kind) {
  using enum ReadFault::Kind;
  switch (kind) {
    case not_a_number:
      return "; the option columns leaves a column out, and labels reads one as classes";
    case missing_number:
      return "; the option missing gives a number to use instead";
    case missing_label:
      return "; the option missing gives a number to use instead, and labels makes a word a label";
    case doubtful_label:
      return "; if each is a label of its own, list the column in the option labels";
    default:
      return {};
  }
}

std::string advice_on_kind(ReadFault::Kind kind, std::string_view noun,
                           const formats::Spell& spell) {
  using detail::join;
  using enum ReadFault::Kind;
  switch (kind) {
    case doubtful_decimal:
      return join("; set ", noun, spell("decimal"), " to '.' or ','");
    case doubtful_delimiter:
      return join("; set ", spell("delimiter"), " or ", spell("decimal"), " to ','");
    case two_headers:
      return join("; set ", spell("skip_lines"), " to drop the lines above the names, and ",
                  spell("header_rows"), " to count the names and the rows of units below them");
    case counting_header:
      return join("; set ", spell("header_rows"), " to 0 or 1");
    case header_width:
      return join("; ", spell("skip_lines"), " drops the lines above it");
    case no_numbers:
      return "; for a file of labels alone, set " + spell("header_rows");
    case no_names:
      return "; choose by index, or set " + spell("header_rows");
    default:
      return {};
  }
}

}  // namespace

std::string formats::advice_on_file(const ReadFault& fault, std::string_view noun,
                                    const Spell& spell) {
  std::string advice = advice_on_kind(fault.kind, noun, spell);
  if (!fault.first_row) return advice;
  return detail::join(advice, "; if this line is not data, set ", spell("header_rows"), " or ",
                      spell("skip_lines"));
}

std::string ReadFault::place() const {
  std::string text = file.empty() ? "" : file.string() + ": ";
  if (line == 0) return text;
  text += detail::join("line ", line);
  if (column > 0) text += detail::join(", column ", column);
  if (!column_name.empty()) text += ' ' + formats::excerpt(column_name);
  return text + ": ";
}

ReadError::ReadError(ReadFault fault)
    : Error(fault.place(), fault.option.empty() ? "" : "the option " + fault.option + ' ',
            fault.problem, advice_on_value(fault.kind),
            formats::advice_on_file(fault, "the option ", [](const char* name) { return name; })),
      fault_(std::make_shared<const ReadFault>(std::move(fault))) {}

}  // namespace tickgraph
