#pragma once

// Text for reports.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tickgraph::detail {

/// Rows of equal length as aligned columns. The first `text_columns` are set to the left, and the
/// rest, which hold numbers, to the right.
std::string as_table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns);

/// The number with this many decimals, whatever the locale.
std::string fixed(double number, int decimals);

/// Text that cannot steer a terminal: each control code is a '?', unless it is among `kept`.
std::string printable(std::string_view text, std::string_view kept = {});

/// The same, with a space for a tab or a line end.
std::string on_one_line(std::string_view text);

/// Text that is only text in HTML and SVG, in an attribute too.
std::string html(std::string_view text);

/// Text as one cell of CSV, in quotes, that a spreadsheet does not take for a formula.
std::string csv_quoted(std::string_view text);

}  // namespace tickgraph::detail
