#include "formats/neurons.hpp"

#include <bit>
#include <sstream>

#include "formats/compression.hpp"
#include "formats/support.hpp"
#include "neurons/full_network.hpp"
#include "neurons/lowering.hpp"
#include "neurons/stored.hpp"
#include "neurons/support.hpp"
#include "tickgraph/formats/model.hpp"

namespace tickgraph::testing {
namespace {

std::string u64(std::uint64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string f64(double number) { return u64(std::bit_cast<std::uint64_t>(number)); }

/// An input, a neuron that reads it and the plain node after it, and the neuron as the output.
const std::string three_units = u64(3) + u64(1) + '\1' + '\2' + f64(0.5) + u64(2) + u64(0) +
                                f64(-2) + u64(2) + f64(3) + '\0' + u64(1);

Network from_file_bytes(const std::string& bytes, const neurons::ReadOptions& options = {}) {
  formats::MemorySource source(bytes);
  return formats::read_network(source, options);
}

void check_fields_refused(const std::string& fields,
                          std::initializer_list<std::string_view> parts) {
  check_error([&] { from_file_bytes(formats::deflated(fields)); }, parts);
}

std::string printed(const Network& net) {
  std::ostringstream text;
  text << net;
  return text.str();
}

}  // namespace

TEST_CASE("a compact file that Python wrote is read, and the last of a repeated parent counts") {
  const Network net =
      neurons::read(fixture("compact.net"), {{1, 10}, {2, 20}}, {.loop = true, .cap = 3});
  CHECK(printed(net) ==
        "input 0 = 0, at 0 of 2, loops, cap 3\n"
        "neuron 1 = 0, sigmoid, bias -0.5, 0.25 * input 0, -1 * neuron 1, 2 * node 2, 0.125 * "
        "input 3\n"
        "node 2 = 0\n"
        "input 3 = 0, at 0 of 2, loops, cap 3\n"
        "outputs: neuron 1, input 3\n");
  check_near(net.run_values(2), {logistic(-0.5), 10, logistic(1 - logistic(-0.5)), 20});
  CHECK(neurons::read(fixture("compact.net"), {.loop = true}).unit(0).data().empty());
  check_error(
      [] {
        neurons::read(fixture("compact.net"), {{1, 2, 3}});
      },
      {"compact.net", "[any, 2]", "got [1, 3]"});
}

TEST_CASE("a compact file is written field by field, or refused with a pointer to the model file") {
  const Folder folder;
  const Network net = from_file_bytes(formats::deflated(three_units));
  net.tick();
  neurons::write(net, folder / "net");
  CHECK((content_of(folder / "net") == formats::deflated(three_units)));
  net.unit(1).set_activation("tanh");
  check_error([&] { neurons::write(net, folder / "net"); }, {"neuron 1", "got tanh", "model file"});
  net.unit(0).set_initial(1);
  check_error([&] { neurons::write(net, folder / "net"); }, {"input 0", "initial", "model file"});
  CHECK((content_of(folder / "net") == formats::deflated(three_units)));
}

TEST_CASE("a damaged compact file gets a clear error") {
  const std::string whole = formats::deflated(three_units);
  for (std::size_t size = 1; size < whole.size(); ++size) {
    check_error([&] { from_file_bytes(whole.substr(0, size)); }, {"cut short"});
  }
  for (std::size_t size = 0; size < three_units.size(); ++size) {
    check_fields_refused(three_units.substr(0, size), {"cut short"});
  }
  const std::string neuron = u64(1) + u64(0) + '\2' + f64(0);
  check_fields_refused(u64(any) + u64(0), {"number of units is 18446744073709551615"});
  check_fields_refused(u64(0) + u64(1ULL << 61U), {"number of outputs", "more than it can hold"});
  check_fields_refused(neuron + u64(1ULL << 60U), {"unit 0", "number of parents"});
  check_fields_refused(neuron + u64(1) + u64(1) + f64(0), {"parent's index", "below", "got 1"});
  check_fields_refused(u64(1) + u64(1) + '\0' + u64(1ULL << 32U), {"output's index", "4294967296"});
  check_fields_refused(u64(1) + u64(0) + '\3', {"unit 0", "kind", "got 3"});
  check_fields_refused(three_units + '\0', {"more bytes follow"});
  std::string flipped = whole;
  flipped.back() ^= 1;
  check_error([&] { from_file_bytes(flipped); }, {"damaged"});
  check_error([&] { from_file_bytes(""); }, {"empty"});
  check_error([&] { from_file_bytes(whole, {.limits = {.decompressed_bytes = 1000}}); },
              {"decompressed_bytes"});
  check_error([] { neurons::read(fixture("version_1_network.safetensors")); }, {"neurons::load"});
  check_error([] { neurons::read("absent.net"); }, {"absent.net", "cannot open"});
}

TEST_CASE("a model file holds all of a network, now and in the file of version 1") {
  const Folder folder;
  neurons::save(full_network(), folder / "first");
  for (const auto& path : {folder / "first", fixture("version_1_network.safetensors")}) {
    const Network net = full_network();
    const Network loaded = neurons::load(path);
    CHECK(printed(loaded) == printed(net));
    CHECK(loaded.parameters()[1].frozen());
    CHECK(loaded.unit(0).past(2) == 2);
    CHECK(loaded.unit(0).past(1) == 32);
    CHECK(loaded.run_values(8) == net.run_values(8));
    CHECK(loaded.unit(0).recorded() == 3);
    net.reset();
    loaded.reset();
    CHECK(loaded.run_values(3) == net.run_values(3));
  }
  neurons::save(neurons::load(folder / "first"), folder / "again");
  CHECK((content_of(folder / "again") == content_of(folder / "first")));

  const Graph<double> graph = load<double>(folder / "first");
  graph.var("inputs").set({5, 6});
  const View<const double> outputs = graph.var("outputs").view();
  CHECK(Numbers(outputs.begin(), outputs.end()) == full_network().run_values(1));

  neurons::save(Network(), folder / "empty");
  CHECK(neurons::load(folder / "empty").size() == 0);
}

TEST_CASE("a model file takes no function, and gives a network only if it holds one") {
  const Folder folder;
  const Network net = full_network();
  net.unit(3).set_activation([](double x) { return x; });
  check_error([&] { neurons::save(net, folder / "net"); }, {"node 3", "function"});
  CHECK(folder.files() == 0);
  check_error([] { neurons::load(fixture("version_1.safetensors")); },
              {"version_1", "not a network"});

  const auto forged = [](const Numbers& feeds, const Numbers& histories) {
    const Network one;
    one.add_input();
    const Graph<double> graph = detail::lower(detail::NetworkAccess::state(one)).next.graph();
    graph.constant(feeds).named("feeds");
    graph.constant({1, 2}).named("data");
    graph.constant(histories).named("histories");
    graph.constant({3}).named("past");
    return detail::stored_network(graph);
  };
  CHECK(forged({2, 1, 0, -1}, {2, 1}).unit(0).past(1) == 3);
  check_error([&] { forged({3, 1, 0, -1}, {2, 1}); }, {"'data' has too few"});
  check_error([&] { forged({1, 1, 0, -1}, {2, 1}); }, {"'data' has too many"});
  check_error([&] { forged({2, 3, 0, -1}, {2, 1}); }, {"'feeds'", "from 0 to 2, got 3"});
  check_error([&] { forged({2, 1, 0, NAN}, {2, 1}); }, {"'feeds'", "nan"});
  check_error([&] { forged({2, 1, 0, -1}, {1, 1}); }, {"'histories'", "got 1"});
}

}  // namespace tickgraph::testing
