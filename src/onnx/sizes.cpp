#include "onnx/sizes.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace tickgraph::formats::onnx {
namespace {

/// These two bound the time that a hostile file can take.
constexpr std::size_t most_symbols = 1 << 14;
constexpr std::size_t longest_formula = 1 << 12;

std::int64_t prime_after(std::int64_t number) {
  const auto is_prime = [&] {
    for (std::int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
      if (number % divisor == 0) return false;
    }
    return true;
  };
  for (++number; !is_prime();) ++number;
  return number;
}

std::int64_t take_constant(std::map<std::int64_t, std::int64_t>& terms) {
  const auto entry = terms.extract(1);
  return entry ? entry.mapped() : 0;
}

}  // namespace

Dim Sizes::define(const Definition& definition) {
  using enum Definition::Kind;
  if (const auto found = primes_.find(definition); found != primes_.end())
    return {1, found->second};
  if (symbols_.size() == most_symbols || definition.terms.size() > 64)
    throw Error("it has too many free sizes; fix some with `sizes`");
  const std::int64_t prime = prime_after(symbols_.empty() ? 1 : symbols_.rbegin()->first);
  Symbol symbol{definition, definition.kind == positive_part || never_negative(definition.terms),
                definition.kind == fresh ? prime : 1};
  for (const auto& [symbols, factor] : definition.terms) {
    for (const Dim part : factors_of({1, symbols}))
      symbol.newest = std::max(symbol.newest, symbols_.at(part.symbols).newest);
  }
  symbols_.emplace(prime, std::move(symbol));
  if (definition.kind != fresh) primes_[definition] = prime;
  return {1, prime};
}

Dim Sizes::fresh() { return define({}); }

Dims Sizes::factors_of(Dim size) const {
  Dims factors;
  std::int64_t rest = size.symbols;
  for (auto next = symbols_.begin(); rest != 1 && !symbols_.contains(rest);) {
    if (rest % next->first != 0) {
      ++next;
      continue;
    }
    factors.emplace_back(1, next->first);
    rest /= next->first;
  }
  if (rest != 1) factors.emplace_back(1, rest);
  return factors;
}

Dims Sizes::parts_of(Dim size) const {
  std::set<Dim> parts;
  for (Dims pending = factors_of(size); !pending.empty();) {
    const Dim part = pending.back();
    pending.pop_back();
    const Terms& terms = symbols_.at(part.symbols).definition.terms;
    if (terms.empty() || !parts.insert(part).second) continue;
    for (const auto& term : terms)
      std::ranges::copy(factors_of({1, term.first}), std::back_inserter(pending));
  }
  return {parts.begin(), parts.end()};
}

Sizes::Terms Sizes::terms_of(Dim a, Dim b) const {
  Terms terms;
  for (const Dim dim : {a, b}) {
    const auto found = symbols_.find(dim.symbols);
    const bool is_sum =
        found != symbols_.end() && found->second.definition.kind == Definition::Kind::sum;
    const Terms own = is_sum ? found->second.definition.terms : Terms{{dim.symbols, 1}};
    for (const auto& [symbols, factor] : own) {
      terms[symbols] = plus(terms[symbols], (Dim(factor) * dim.factor).factor);
    }
  }
  std::erase_if(terms, [](const auto& term) { return term.second == 0; });
  return terms;
}

Dim Sizes::dim_of(Terms terms) {
  std::erase_if(terms, [](const auto& term) { return term.second == 0; });
  if (terms.empty()) return 0;
  if (terms.size() == 1) return {terms.begin()->second, terms.begin()->first};
  std::int64_t common = 0;
  for (const auto& [symbols, factor] : terms) common = std::gcd(common, (Dim(factor) * -1).factor);
  for (auto& [symbols, factor] : terms) factor /= common;
  return define({Definition::Kind::sum, terms}) * common;
}

Dim Sizes::sum(Dim a, Dim b) {
  if (a.fixed() && b.fixed()) return plus(a.factor, b.factor);
  return dim_of(terms_of(a, b));
}

Dim Sizes::rounded_down(Dim a, std::int64_t divisor) {
  Terms whole;
  Terms rest;
  for (const auto& [symbols, factor] : terms_of(a)) {
    const std::int64_t left = factor % divisor;
    if (symbols == 1) {
      whole[1] = factor / divisor - (left < 0 ? 1 : 0);
      if (left != 0) rest[1] = left < 0 ? left + divisor : left;
    } else {
      (left == 0 ? whole : rest)[symbols] = left == 0 ? factor / divisor : factor;
    }
  }
  const std::int64_t constant = take_constant(rest);
  if (rest.empty()) return dim_of(whole);
  // A symbol that is negative could not be the size of an axis.
  if (std::ranges::all_of(rest, [](const auto& term) { return term.second < 0; }))
    return difference(dim_of(whole), rounded_up(difference(-constant, dim_of(rest)), divisor));
  // Strides in a row make one quotient.
  const auto inner = symbols_.find(rest.begin()->first);
  if (rest.size() == 1 && rest.begin()->second == 1 && inner != symbols_.end() &&
      inner->second.definition.kind == Definition::Kind::quotient) {
    const Definition first = inner->second.definition;
    const Dim dividend = sum(dim_of(first.terms), Dim(constant) * first.divisor);
    return sum(dim_of(whole), rounded_down(dividend, (Dim(divisor) * first.divisor).factor));
  }
  if (constant != 0) rest[1] = constant;
  return sum(dim_of(whole), define({Definition::Kind::quotient, rest, divisor}));
}

Dim Sizes::truncated(Dim a, std::int64_t divisor) {
  if (const std::optional<Dim> exact = quotient(a, divisor)) return sum(*exact, 0);
  return difference(rounded_down(positive_part(a), divisor),
                    rounded_down(positive_part(a * -1), divisor));
}

Dim Sizes::remainder(Dim a, std::int64_t divisor) {
  const Dim rest = difference(a, rounded_down(a, divisor) * divisor);
  note(rest);
  note(difference(divisor - 1, rest));
  return rest;
}

Dim Sizes::positive_part(Dim a) {
  if (at_most(0, a)) return sum(a, 0);
  if (at_most(a, 0)) return 0;
  const Dim part = define({Definition::Kind::positive_part, terms_of(a)});
  note(difference(part, a));
  return part;
}

Dim Sizes::larger(Dim a, Dim b) {
  if (at_most(b, a)) return a;
  if (at_most(a, b)) return b;
  if (b < a) std::swap(a, b);
  return sum(a, positive_part(difference(b, a)));
}

Dim Sizes::smaller(Dim a, Dim b) {
  if (at_most(a, b)) return a;
  if (at_most(b, a)) return b;
  const Dim least = difference(sum(a, b), larger(a, b));
  if (at_most(0, a) && at_most(0, b)) note(least);
  return least;
}

bool Sizes::never_negative(Terms terms) const {
  const std::int64_t constant = take_constant(terms);
  const auto known = least_constants_.find(terms);
  if (known != least_constants_.end() && constant >= known->second) return true;
  return constant >= 0 && std::ranges::all_of(terms, [&](const auto& term) {
           return term.second > 0 &&
                  std::ranges::all_of(factors_of({1, term.first}), [&](Dim part) {
                    return symbols_.at(part.symbols).never_negative;
                  });
         });
}

bool Sizes::at_most(Dim a, Dim b) const {
  if (a.fixed() && b.fixed()) return a.factor <= b.factor;
  return never_negative(terms_of(b, a * -1));
}

void Sizes::note(Dim size) {
  if (size.fixed()) return;
  Terms terms = terms_of(size);
  const std::int64_t constant = take_constant(terms);
  std::int64_t& least = least_constants_.try_emplace(terms, constant).first->second;
  least = std::min(least, constant);
}

bool Sizes::involves_since(Dim size, Dim first) const {
  return std::ranges::any_of(factors_of(size), [&](Dim part) {
    return symbols_.at(part.symbols).newest >= first.symbols;
  });
}

std::string Sizes::formula(Dim size, const Word& word, int depth) const {
  if (size.fixed()) return join(size.factor);
  if (std::string own = word(size); !own.empty()) return own;
  if (depth > 48) throw NeedsSize(size);
  std::string text;
  const auto append = [&](Dim part, const char* operation) {
    const std::string more = formula(part, word, depth + 1);
    text = text.empty() ? more : join(text, ' ', more, ' ', operation);
    if (text.size() > longest_formula) throw NeedsSize(size);
  };
  const Dims factors = factors_of(size);
  if (size.factor != 1 || factors.size() > 1) {
    for (const Dim part : factors) append(part, "*");
    if (size.factor != 1) append(size.factor, "*");
    return text;
  }
  const Definition& definition = symbols_.at(size.symbols).definition;
  if (definition.kind == Definition::Kind::fresh) throw NeedsSize(size);
  for (const auto& [symbols, factor] : definition.terms) append({factor, symbols}, "+");
  if (definition.kind == Definition::Kind::quotient) append(definition.divisor, "/");
  if (definition.kind == Definition::Kind::positive_part) append(0, "max");
  return text;
}

}  // namespace tickgraph::formats::onnx
