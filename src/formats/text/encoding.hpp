#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/source.hpp"

namespace tickgraph::formats::text {

/// Consumes a byte-order mark. If the text is UTF-16, returns a source that gives it as UTF-8,
/// which `source` must outlive; otherwise null.
std::unique_ptr<Source> decoder_for(Source& source);

bool is_utf8(std::string_view text);

/// One spelling for a name or a label, whichever system saved it. Text that is not UTF-8 is taken
/// as Latin-1, and Latin-1's letters are joined with their accents.
std::string normalized(std::string_view text);

/// The same for any two UTF-8 texts that Unicode takes to be one, such as a letter with its accent
/// in one character or in two. For comparing only.
std::string canonical(std::string_view text);

/// UTF-8 text with ASCII in place of the full-width forms that East Asian keyboards type.
std::string narrowed(std::string_view text);

/// Changes ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace tickgraph::formats::text
