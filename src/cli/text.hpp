#pragma once

// The forms in which the program writes values.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tickgraph::cli {

/// Five significant digits, for people. NaN is "-".
std::string rounded(double number);

/// Writes the program's result to the standard output. Throws if that fails.
void print(std::string_view text);

/// Writes a line to the standard error.
void warn(const std::string& message);

/// Each cell is quoted only where it has to be.
std::string csv_cell(std::string_view text);
std::string csv_line(const std::vector<std::string>& cells);

/// Text that is only text in HTML, in an attribute too.
std::string html(std::string_view text);

/// Each takes and gives JSON, but for the text and the number.
namespace json {

using Members = std::vector<std::pair<std::string, std::string>>;

std::string text(std::string_view text);
std::string number(double number);  ///< null unless it is finite.
std::string list(const std::vector<std::string>& items);
std::string texts(const std::vector<std::string>& texts);
std::string object(const Members& members);

}  // namespace json
}  // namespace tickgraph::cli
