#include "tickgraph/core/random.hpp"

#include <cmath>

#include "tickgraph/core/error.hpp"

namespace tickgraph {

Seed Seed::derive(std::uint64_t key) const { return Random(Random(*this)() ^ key)(); }

Seed Seed::derive(std::string_view key) const {
  Seed seed = derive(key.size());
  for (const char letter : key) seed = seed.derive(static_cast<unsigned char>(letter));
  return seed;
}

// The ratio of uniforms. The logarithm only decides which pairs are kept, so the last bit in which
// two math libraries may differ does not reach the result.
double Random::normal() {
  constexpr double bound = 0.857763884960707;  // sqrt(2 / e), rounded up
  while (true) {
    const double u = 1 - uniform();
    const double x = (2 * uniform() - 1) * bound / u;
    if (x * x <= 4 * (1 - u) || x * x <= -4 * std::log(u)) return x;
  }
}

std::uint64_t Random::below(std::uint64_t count) {
  if (count == 0) throw Error("Random::below: the count must be at least 1");
  const std::uint64_t uneven = (0 - count) % count;
  while (true) {
    const std::uint64_t bits = (*this)();
    if (bits >= uneven) return bits % count;
  }
}

}  // namespace tickgraph
