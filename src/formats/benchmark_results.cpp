#include "tickgraph/formats/benchmark_results.hpp"

#include <nlohmann/json.hpp>

#include "bench/fields.hpp"
#include "formats/atomic_file.hpp"
#include "formats/json.hpp"
#include "formats/source.hpp"

namespace tickgraph::bench {
namespace {

Result read_row(const nlohmann::json& object) {
  Result row;
  for_each_field(row, [&]<class Value>(const char* key, Value& value) {
    const auto found = object.find(key);
    if constexpr (std::is_same_v<Value, std::string>) {
      if (found == object.end() || !found->is_string()) throw Error("'", key, "' must be text");
    } else {
      const double most = std::numeric_limits<Value>::max();
      if (found == object.end() || !found->is_number() || *found < 0 || *found > most) {
        throw Error("'", key, "' must be a number that is not negative");
      }
    }
    found->get_to(value);
  });
  return row;
}

Results read_results(const nlohmann::json& file) {
  const auto version = file.find("tickgraph_benchmark");
  const auto rows = file.find("rows");
  if (version == file.end()) throw Error("this JSON holds no benchmark results");
  if (*version != results_version) {
    throw Error("it has format version ", version->is_number() ? version->dump() : "?",
                ", and this library reads version ", results_version);
  }
  if (rows == file.end() || !rows->is_array()) throw Error("'rows' must be a list");
  Results results;
  for (const nlohmann::json& object : *rows) {
    results.rows.push_back(formats::at_place(detail::join("row ", results.rows.size() + 1),
                                             [&] { return read_row(object); }));
  }
  return results;
}

}  // namespace

void save(const Results& results, const std::filesystem::path& path) {
  const std::filesystem::path ending = path.extension();
  const std::string unless_json = ending == ".csv" ? results.csv() : results.table();
  formats::replace_file(path, {ending == ".json" ? results.json() : unless_json});
}

Results load(const std::filesystem::path& path, const ReadLimits& limits) {
  return formats::at_place(path.string(), [&] {
    const auto source = formats::open_file(path, limits);
    if (source->peek(64).find('{') == std::string_view::npos) {
      throw Error("only results that were saved as .json can be loaded");
    }
    return read_results(*formats::parse_json(source->read_rest(), limits));
  });
}

}  // namespace tickgraph::bench
