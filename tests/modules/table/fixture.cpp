#include "modules/table/fixture.hpp"

#include <fstream>
#include <sstream>

#include "tickgraph/core/error.hpp"

namespace tickgraph::testing {
namespace {

std::map<std::string, FixtureCase> read_cases(const std::string& path) {
  std::map<std::string, FixtureCase> cases;
  std::ifstream file(path);
  std::string name;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string key;
    if (!(words >> key) || key == "#") continue;
    if (key == "case") {
      words >> name;
      continue;
    }
    Array& array = cases[name][key];
    std::string word;
    while (words >> word && word != ":") array.shape.push_back(std::stoul(word));
    while (words >> word) array.values.push_back(std::stod(word));
    if (array.values.size() != array.shape.size()) {
      throw Error(path, ": ", key, " of ", name, " does not fill shape ", array.shape);
    }
  }
  return cases;
}

}  // namespace

const std::map<std::string, FixtureCase>& fixture_cases(const std::string& family) {
  static std::map<std::string, std::map<std::string, FixtureCase>> families;
  if (!families.contains(family)) {
    families[family] = read_cases("tests/modules/fixtures/" + family + ".txt");
  }
  return families[family];
}

Arrays numbered(const FixtureCase& fixture, const std::string& role) {
  Arrays arrays;
  while (true) {
    const auto found = fixture.find(detail::join(role, '/', arrays.size()));
    if (found == fixture.end()) return arrays;
    arrays.push_back(found->second);
  }
}

}  // namespace tickgraph::testing
