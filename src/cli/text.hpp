#pragma once

// The forms in which the program writes values.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace tickgraph::cli {

/// Five significant digits, for people. NaN is "-".
std::string rounded(double number);

/// Writes the program's result to the standard output. Throws if that fails. A file or a pipe gets
/// the very bytes, and a terminal gets '?' for a control code.
void print(std::string_view text);

/// Each writes a line to the standard error, with '?' for a control code.
void tell(const std::string& message);
void warn(const std::string& message);

/// Each cell is quoted only where it has to be.
std::string csv_cell(std::string_view text);
std::string csv_line(const std::vector<std::string>& cells);

/// Its objects keep their members in order, and a number that is not finite is written as null.
using Json = nlohmann::ordered_json;

/// Prints it as one line. A byte that is not UTF-8 becomes U+FFFD.
void print_json(const Json& json);

}  // namespace tickgraph::cli
