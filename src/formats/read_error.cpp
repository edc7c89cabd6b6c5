#include "tickgraph/formats/read_error.hpp"

#include <utility>

#include "formats/source.hpp"

namespace tickgraph {
namespace {

std::string_view options_that_settle(ReadFault::Kind kind) {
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
    case doubtful_decimal:
      return "; set the option decimal to '.' or ','";
    case doubtful_delimiter:
      return "; set delimiter or decimal to ','";
    case two_headers:
      return "; set skip_lines to drop the lines above the names, and header_rows to count the "
             "names and the rows of units below them";
    case counting_header:
      return "; set header_rows to 0 or 1";
    case header_width:
      return "; skip_lines drops the lines above it";
    case no_numbers:
      return "; for a file of labels alone, set header_rows";
    case no_names:
      return "; choose by index, or set header_rows";
    default:
      return {};
  }
}

}  // namespace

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
            fault.problem, options_that_settle(fault.kind),
            fault.first_row ? "; if this line is not data, set header_rows or skip_lines" : ""),
      fault_(std::make_shared<const ReadFault>(std::move(fault))) {}

}  // namespace tickgraph
