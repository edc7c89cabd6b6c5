#pragma once

#include <map>
#include <string>

#include "modules/table/array.hpp"

namespace tickgraph::testing {

/// What PyTorch gave for one row, by keys such as "output/0". fixtures/fixture.py lists them.
using FixtureCase = std::map<std::string, Array>;

/// The cases of fixtures/FAMILY.txt by name, or none if there is no such file.
const std::map<std::string, FixtureCase>& fixture_cases(const std::string& family);

/// The arrays under "role/0", "role/1" and so on.
Arrays numbered(const FixtureCase& fixture, const std::string& role);

}  // namespace tickgraph::testing
