#include "tickgraph/formats/benchmark_results.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include "bench/fields.hpp"
#include "formats/atomic_file.hpp"
#include "formats/json.hpp"
#include "formats/source.hpp"

namespace tickgraph::bench {
namespace {

Result read_row(const nlohmann::json& object) {
  Result row;
  const auto read = [&]<class Value>(const char* key, Value& value) {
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
  };
  for_each_field(row, read);
  for_each_optional_field(row, [&](const char* key, auto& value) {
    if (object.contains(key)) read(key, value);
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

std::string text_for(const Results& results, const std::filesystem::path& ending) {
  if (ending == ".json") return results.json();
  if (ending == ".csv") return results.csv();
  if (ending != ".svg") return results.table();
  const bool sweeps = std::ranges::any_of(results.rows, [&](const Result& row) {
    return row.size != results.rows[0].size || row.threads != results.rows[0].threads;
  });
  return sweeps ? results.sweep() : results.roofline();
}

}  // namespace

void save(const Results& results, const std::filesystem::path& path) {
  formats::replace_file(path, {text_for(results, path.extension())});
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
