#include "formats/neurons.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "formats/atomic_file.hpp"
#include "formats/compression.hpp"
#include "formats/dtype.hpp"
#include "neurons/state.hpp"
#include "neurons/stored.hpp"
#include "tickgraph/formats/model.hpp"

namespace tickgraph {
namespace formats {
namespace {

using neurons::Kind;

/// A unit may be one byte of the file, and one bit when compressed.
constexpr std::size_t memory_of_a_unit = 512;
static_assert(sizeof(detail::UnitState) + 64 <= memory_of_a_unit);

/// A unit's place, or an input's after them, must fit in 32 bits.
constexpr std::size_t most_units = (std::size_t{1} << 31U) - 1;

bool starts_compressed(std::string_view start) {
  const std::uint64_t header = big_endian(start);
  return header == 0x1F8B || ((header & 0x0F00U) == 0x0800 && header % 31 == 0);
}

class NetworkReader {
 public:
  NetworkReader(Source& source, const neurons::ReadOptions& options)
      : source_(source), options_(options) {}

  neurons::Network read() {
    units_ = count("the number of units", 1);
    const std::size_t outputs = count("the number of outputs", 8);
    if (units_ > most_units) throw Error("there may be ", most_units, " units, got ", units_);
    check_decompressed_size(units_ * memory_of_a_unit, options_.limits);

    const neurons::Network network;
    detail::NetworkState& state = detail::NetworkAccess::state(network);
    for (std::size_t i = 0; i < units_; ++i) {
      at_place(detail::join("unit ", i), [&] { read_unit(state); });
    }
    for (std::size_t i = 0; i < outputs; ++i) {
      state.outputs.push_back(state.units[index("an output's index")].get());
    }
    source_.expect_end();
    return network;
  }

 private:
  std::uint64_t field(std::string_view what, std::size_t size = 8) {
    std::array<char, 8> bytes{};
    source_.read(std::span(bytes).first(size), what);
    return big_endian({bytes.data(), size});
  }

  double real(std::string_view what) { return std::bit_cast<double>(field(what)); }

  /// Of things that each take at least `bytes` of what follows.
  std::size_t count(std::string_view what, std::size_t bytes) {
    const std::size_t number = field(what);
    if (number > source_.most_left() / bytes) {
      throw Error("the file is cut short or damaged: ", what, " is ", number,
                  ", more than it can hold");
    }
    source_.require(number * bytes, what);
    return number;
  }

  std::uint32_t index(std::string_view what) {
    const std::size_t number = field(what);
    if (number < units_) return static_cast<std::uint32_t>(number);
    throw Error(what, " must be below the number of units, ", units_, ", got ", number);
  }

  void read_unit(detail::NetworkState& state) {
    const std::uint64_t kind = field("its kind", 1);
    if (kind > 2) throw Error("its kind must be 0 (plain), 1 (input) or 2 (neuron), got ", kind);
    detail::UnitState& unit = state.add({.kind = static_cast<Kind>(kind)});
    if (unit.kind == Kind::input) {
      unit.feed.loop = options_.loop;
      unit.feed.cursor.cap = options_.cap;
    }
    if (!unit.is_neuron()) return;
    unit.activation = "sigmoid";
    unit.bias = real("its bias");
    std::vector<detail::Link> links;
    for (std::size_t left = count("the number of parents", 16); left > 0; --left) {
      const std::uint32_t parent = index("a parent's index");
      links.emplace_back(parent, real("a weight"));
    }
    state.connect(unit, std::move(links));
  }

  Source& source_;
  const neurons::ReadOptions& options_;
  std::size_t units_ = 0;
};

void require_compact(const detail::UnitState& unit) {
  const auto refuse = [&](const auto&... reason) {
    throw Error(unit, ": in a compact file ", reason...,
                "; neurons::save writes a model file, which holds all but users' functions");
  };
  const std::string_view activation = unit.is_neuron() ? "sigmoid" : "identity";
  if (unit.activation.name() != activation) {
    refuse("its activation must be ", activation, ", got ", unit.activation.name());
  }
  if (unit.initial != 0) refuse("its initial value must be 0, got ", unit.initial);
}

}  // namespace

neurons::Network read_network(Source& file, const neurons::ReadOptions& options) {
  const std::string_view start = file.peek(2);
  if (start.empty()) throw Error("the file is empty");
  if (start.size() == 2 && !starts_compressed(start)) {
    throw Error("a compact network file must be a zlib stream; neurons::load reads a model file");
  }
  return NetworkReader(*inflated(file, options.limits), options).read();
}

std::string network_fields(const neurons::Network& network) {
  const detail::NetworkState& state = detail::NetworkAccess::state(network);
  std::string bytes;
  const auto put = [&](auto number) {
    auto field = std::bit_cast<std::array<char, sizeof(number)>>(number);
    std::ranges::reverse(field);
    bytes.append(field.data(), field.size());
  };
  put(std::uint64_t{state.units.size()});
  put(std::uint64_t{state.outputs.size()});
  for (const auto& unit : state.units) {
    require_compact(*unit);
    put(unit->kind);
    if (!unit->is_neuron()) continue;
    put(state.bias_of(*unit));
    const std::span<const double> weights = state.weights_of(*unit);
    put(std::uint64_t{weights.size()});
    for (std::size_t i = 0; i < weights.size(); ++i) {
      put(std::uint64_t{unit->parents[i]});
      put(weights[i]);
    }
  }
  for (const detail::UnitState* output : state.outputs) put(std::uint64_t{output->index});
  return bytes;
}

}  // namespace formats

namespace neurons {

Network read(const std::filesystem::path& path, const ReadOptions& options) {
  return formats::at_place(path.string(), [&] {
    return formats::read_network(*formats::open_file(path, options.limits), options);
  });
}

void write(const Network& network, const std::filesystem::path& path) {
  const std::string bytes = formats::at_place(detail::join("cannot write ", path.string()), [&] {
    return formats::deflated(formats::network_fields(network));
  });
  formats::replace_file(path, {bytes});
}

void save(const Network& network, const std::filesystem::path& path) {
  const auto store = [&] { return detail::stored_graph(network); };
  tickgraph::save(formats::at_place(detail::join("cannot save ", path.string()), store), path);
}

Network load(const std::filesystem::path& path, const ReadLimits& limits) {
  const Graph<double> graph = tickgraph::load<double>(path, {}, limits);
  return formats::at_place(path.string(), [&] { return detail::stored_network(graph); });
}

}  // namespace neurons
}  // namespace tickgraph
