#include <limits>
#include <numeric>

#include "formats/archive.hpp"
#include "formats/atomic_file.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/train/pretrain.hpp"
#include "tickgraph/train/trials.hpp"
#include "train/runs.hpp"

namespace tickgraph::testing {
namespace {

/// 0, 1, 2, ...
Array counting(const Shape& shape) {
  Numbers values(shape.size());
  std::iota(values.begin(), values.end(), 0);
  return {values, shape};
}

TEST_CASE("arrays come from text and binary files, with columns by name or index") {
  const Folder temporary;
  formats::replace_file(temporary / "t.csv",
                        {"\xEF\xBB\xBFsize,kind,age\r\n1.5,dog,3\r\n2,cat,4\r\n"});
  const Array table = Array::read(temporary / "t.csv");
  CHECK(numbers(table.pick({-1, "size"})) == Numbers{3, 1.5, 4, 2});
  const Array kinds = table.slice(1, 2).pick({"kind"}).reshape({});
  CHECK(kinds.shape() == Shape{1});
  CHECK(kinds.columns().at(0).labels == Words{"cat", "dog"});
  check_error([&] { table.pick({"sise"}); }, {"'size'", "'sise'"});
  check_error([&] { table.reshape({2}); }, {"3 values", "[2]"});
  check_error([&] { table.slice(1, 3); }, {"2 rows", "1 to 3"});

  const Numbers values{1, 2, 3, 4};
  const formats::Archive archive{{formats::NamedArray::of<double>("a", {2, 2}, values)}};
  formats::write_npz(temporary / "npz", archive);
  formats::write_safetensors(temporary / "safetensors", archive);
  detail::write_array_from(temporary / "npy", {2, 2}, values.data());
  formats::replace_file(temporary / "idx", {{"\0\0\x08\2\0\0\0\2\0\0\0\2\1\2\3\4", 16}});
  for (const char* name : {"npz", "safetensors", "npy", "idx"}) {
    CHECK(numbers(Array::read(temporary / name).pick({1})) == Numbers{2, 4});
  }
}

TEST_CASE("a split keeps each sample's arrays together, and loses no row") {
  const Data data{{"x", counting({10, 2})}, {"y", counting({10})}};
  CHECK(numbers(data.split(0.7).second["y"]) == Numbers{7, 8, 9});
  const auto [first, second] = data.split(0.7, {.shuffle = true, .seed = 4});
  CHECK(numbers(second["y"]) != Numbers{7, 8, 9});
  Numbers all = numbers(first["y"]);
  for (std::size_t row = 0; row < second.rows(); ++row) {
    CHECK(second["x"][row][0] == 2 * second["y"][row][0]);
    all.push_back(second["y"][row][0]);
  }
  CHECK(std::ranges::is_permutation(all, numbers(data["y"])));
  check_error([&] { data.split(0.99); }, {"each side", "0.99"});
  check_error([] { Data{{"x", counting({3})}, {"y", counting({2})}}; }, {"'y' must have 3 rows"});
  check_error([] { Data{{"x", counting({3})}, {"x", counting({3})}}; }, {"'x' twice"});
}

TEST_CASE("windows slide over a recording without copying it, each with its target") {
  const Array recording = counting({9, 2}).slice(1, 9);
  const train::WindowOptions options{.length = 2, .stride = 2, .horizon = 2};
  const Array windows = recording.windows(options);
  CHECK(windows.shape() == Shape{3, 2, 2});
  CHECK(numbers(windows) == Numbers{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13});
  CHECK(numbers(recording.targets(options)) == Numbers{8, 9, 12, 13, 16, 17});
  CHECK(windows[1].data() == recording[2].data());
  CHECK(numbers(counting({5}).select(Rows{4, 0, 2}).windows({2, 1, 0})) == Numbers{4, 0, 0, 2});
  check_error([&] { recording.windows({.length = 8}); }, {"length of 8", "8 rows"});
  check_error([&] { recording.windows({.stride = 0}); }, {"stride"});
}

TEST_CASE("standardization is saved with the model, which then takes raw data") {
  const Array raw({1e9 + 1, 0.1, 1e9 + 5, 0.1, 1e9 + 1, 0.1, 1e9 + 5, 0.1}, {2, 2, 2});
  const train::Standardization standardize(raw);
  CHECK(standardize.mean() == Numbers{1e9 + 3, 0.1});
  CHECK(standardize.deviation() == Numbers{2, 1});
  CHECK(train::Standardization(counting({2, 2, 2}), {.axes = 0}).mean() == Numbers{3.5});
  CHECK(train::Standardization(counting({2, 2, 2}), {any}).mean() == Numbers{2, 3, 4, 5});
  CHECK(train::Standardization<double>({2}, {1, 2}, {3, 4}).deviation() == Numbers{3, 4});
  check_error([] { train::Standardization<double>({2}, {1, 2}, {3}); }, {"[2]", "1 deviations"});

  const Folder temporary;
  const Graph<double> g;
  standardize.invert(standardize(g.input("x", {any, 2})).named("standard")).named("back");
  save(g, temporary / "model");
  const auto loaded = load<double>(temporary / "model");
  loaded.var("x").set({1e9 + 9, 0.1});
  CHECK(numbers(loaded.var("standard").view()) == Numbers{3, 0});
  CHECK(numbers(loaded.var("back").view()) == Numbers{1e9 + 9, 0.1});

  check_error([&] { standardize(g.input("narrow", {any, 1})); }, {"[2]", "[any, 1]"});
  const Array gap({1, std::numeric_limits<double>::quiet_NaN()}, {1, 2});
  check_error([&] { train::Standardization{gap}; }, {"finite", "feature 1"});
}

TEST_CASE("a trial ends at the next onset, at the longest length or with the recording") {
  const Folder temporary;
  const auto cut = [&](std::string_view table, const train::TrialOptions& options) {
    formats::replace_file(temporary / "events.txt", {table});
    return train::cut_trials(counting({34}), temporary / "events.txt", options);
  };
  const auto trials = cut("task\tonset\r\nrest\t0.29\r\nmove\t0.019\r\nrest\t0.04\r\n",
                          {.rate = 100, .max_length = 6, .onset = "onset", .label = "task"});
  REQUIRE(trials.size() == 3);
  CHECK(numbers(trials[0].rows) == Numbers{1, 2, 3});
  CHECK(numbers(trials[1].rows) == Numbers{4, 5, 6, 7, 8, 9});
  CHECK(numbers(trials[2].rows) == Numbers{29, 30, 31, 32, 33});
  CHECK((trials[0].word == "move" && trials[0].label == 0 && trials[0].first == 1));
  CHECK((trials[2].word == "rest" && trials[2].label == 1));
  CHECK(cut("3 7\n", {}).at(0).label == 7);
  check_error([&] { cut("34 1\n", {}); }, {"events.txt", "34 rows", "row 34"});
  check_error([&] { cut("-0.5 1\n", {}); }, {"-0.5"});
  check_error([&] { cut("2.1 1\n2.9 0\n", {}); }, {"2.1 and 2.9", "row 2"});
}

/// Eight features that are all the same number, which is normal with a deviation of 1.
Array repeated(std::size_t rows) {
  Random random;
  Numbers values;
  for (std::size_t row = 0; row < rows; ++row) values.insert(values.end(), 8, random.normal());
  return {values, {rows, 8}};
}

TEST_CASE("a linear denoising layer comes near the least error that its noise allows") {
  const Array data = repeated(2000);
  train::DenoisingLayer layer{.units = 1, .level = 0.5, .activation = {}, .learning_rate = 0.01};
  // The best estimate is a multiple of the sum s of the noisy values. For a variance of 1 its
  // error is 1 - E[s x]^2 / E[s^2]: 1 - 16 / 18 with masking, and 1 - 64 / 66 with normal noise.
  double least = 1.0 / 9;
  SUBCASE("masking, tied") {}
  SUBCASE("normal noise, untied") {
    layer.noise = train::Noise::gaussian;
    layer.tied = false;
    least = 1.0 / 33;
  }
  const auto stack = train::pretrain(data, {layer});
  CHECK(stack[0].loss / least == doctest::Approx(1).epsilon(0.08));
  CHECK((stack[0].encoder.weight() == stack[0].decoder.weight()) == layer.tied);

  // Clean data has the sum 8 x, of which the best multiples are 4 / 18 and 8 / 66.
  const Graph<double> g;
  const auto x = g.input("x", {any, 8});
  const auto y = stack[0].decoder(stack[0].encoder(x));
  x.set(1);
  CHECK(y.view()[0] == doctest::Approx(layer.tied ? 32.0 / 18 : 64.0 / 66).epsilon(0.05));
  CHECK(g.flatten().size() == (layer.tied ? 17 : 25));
}

TEST_CASE("a layer is cached while the data, its settings and those before it stay the same") {
  const Folder temporary;
  const std::filesystem::path cache = temporary / "cache";
  Array data = repeated(20);
  std::vector<train::DenoisingLayer> layers{{.units = 4, .epochs = 2}, {.units = 2, .epochs = 2}};
  const auto cached = [&] {
    const auto stack = train::pretrain(data, layers, {.cache = cache});
    const auto fresh = train::pretrain(data, layers);
    CHECK(numbers(stack[1].encoder.weight().view()) == numbers(fresh[1].encoder.weight().view()));
    CHECK(stack[1].loss == fresh[1].loss);
    return std::vector{stack[0].cached, stack[1].cached};
  };
  CHECK(cached() == std::vector{false, false});
  CHECK(cached() == std::vector{true, true});
  layers[1].level = 0.2;
  CHECK(cached() == std::vector{true, false});
  layers[0].tied = false;
  CHECK(cached() == std::vector{false, false});
  for (const auto& entry : std::filesystem::directory_iterator(cache)) {
    std::filesystem::resize_file(entry.path(), 100);
  }
  CHECK(cached() == std::vector{false, false});
  data = repeated(21).slice(1, 21);
  CHECK(cached() == std::vector{false, false});
  layers[1].level = 1;
  check_error(cached, {"'encoder1'", "level"});
}

}  // namespace
}  // namespace tickgraph::testing
