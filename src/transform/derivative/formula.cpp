#include "transform/derivative/formula.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "kernels/function.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/schedule/purity.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/modules/elementwise.hpp"
#include "tickgraph/nn/operators.hpp"

namespace tickgraph::detail {
namespace {

/// Reads a formula by recursive descent, and adds nodes as it goes.
template <class T>
class FormulaReader {
  using Value = Polynomial<T>;

 public:
  Value whole() {
    Value value = comparison();
    if (!text.empty()) refuse();
    return value;
  }

  const Graph<T>& graph;
  std::string_view text;
  std::string_view names;
  const std::vector<Value>& values;

 private:
  [[noreturn]] void refuse() const { throw Error("its slope cannot be read from '", text, "' on"); }

  bool take(std::string_view token) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    const bool found = text.starts_with(token);
    if (found) text.remove_prefix(token.size());
    return found;
  }

  Value comparison() {
    struct Relation {
      std::string_view token;
      const char* name;
      bool swaps;
    };
    static constexpr std::array<Relation, 6> relations{{{"==", "equal", false},
                                                        {"!=", "not_equal", false},
                                                        {"<=", "less_equal", false},
                                                        {">=", "less_equal", true},
                                                        {"<", "less", false},
                                                        {">", "less", true}}};
    Value left = sum();
    for (const auto& [token, name, swaps] : relations) {
      if (!take(token)) continue;
      const Var<T> a = left.in(graph);
      const Var<T> b = sum().in(graph);
      return Value::of(nn::Compare<T>(name)(swaps ? b : a, swaps ? a : b));
    }
    return left;
  }

  Value sum() {
    Value total = product();
    for (double sign = 0; (sign = take("+") ? 1 : take("-") ? -1 : 0) != 0;)
      total = plus(total, times(Value::number(sign), product()));
    return total;
  }

  Value product() {
    Value total = factor();
    while (true) {
      if (take("*")) {
        total = times(total, factor());
      } else if (take("/")) {
        const Value divisor = factor();
        total = divisor.is_constant() ? times(total, Value::number(1 / divisor.constant()))
                                      : Value::of(total.in(graph) / divisor.in(graph));
      } else {
        return total;
      }
    }
  }

  Value factor() {
    if (take("-")) return times(Value::number(-1), factor());
    if (take("(")) return arguments().front();
    if (!text.empty() && std::isdigit(text[0]) != 0) {
      double number = 0;
      text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr -
                         text.data());
      return Value::number(number);
    }
    const auto end =
        std::ranges::find_if(text, [](char c) { return std::isalnum(c) == 0 && c != '_'; });
    const std::string_view name(text.begin(), end);
    text.remove_prefix(name.size());
    if (take("(")) return call(name, arguments());
    if (name.size() != 1 || names.find(name) == std::string_view::npos) refuse();
    return values[names.find(name)];
  }

  std::vector<Value> arguments() {
    std::vector<Value> list{comparison()};
    while (take(",")) list.push_back(comparison());
    if (!take(")")) refuse();
    return list;
  }

  Value call(std::string_view name, const std::vector<Value>& list) const {
    if (const auto op = kernels::find_operator(&kernels::Facts::name, name)) {
      const std::string_view type = kernels::operators[static_cast<std::size_t>(*op)].type;
      return Value::of(graph.apply(built_ins<T>().make(type),
                                   {list.front().in(graph), list.back().in(graph)})[0]);
    }
    if (list.size() == 1) return Value::of(nn::activate(list[0].in(graph), name));
    const double argument = list[1].constant();
    if (name == "power" && argument == 0) return Value::number(1);
    if (name == "power" && argument == 1) return list[0];
    return Value::of(nn::activate(list[0].in(graph), {name, argument}));
  }

  static bool are_alike(const Value& a, const Value& b) {
    return a.is_constant() || b.is_constant() || a.base == b.base;
  }

  static Value trimmed(std::vector<double> terms, const Value& a, const Value& b) {
    while (!terms.empty() && terms.back() == 0) terms.pop_back();
    return {std::move(terms), a.is_constant() ? b.base : a.base};
  }

  Value plus(const Value& a, const Value& b) const {
    if (!are_alike(a, b)) return Value::of(a.in(graph) + b.in(graph));
    std::vector<double> terms = a.terms;
    terms.resize(std::max(a.terms.size(), b.terms.size()));
    for (std::size_t i = 0; i < b.terms.size(); ++i) terms[i] += b.terms[i];
    return trimmed(std::move(terms), a, b);
  }

  Value times(const Value& a, const Value& b) const {
    if (!are_alike(a, b)) return Value::of(a.in(graph)*b.in(graph));
    std::vector<double> terms(a.terms.size() + b.terms.size());
    for (std::size_t i = 0; i < a.terms.size(); ++i) {
      for (std::size_t j = 0; j < b.terms.size(); ++j) terms[i + j] += a.terms[i] * b.terms[j];
    }
    return trimmed(std::move(terms), a, b);
  }
};

}  // namespace

template <class T>
Var<T> Polynomial<T>::in(const Graph<T>& graph) const {
  if (is_constant()) return graph.constant(static_cast<T>(constant()));
  return terms == of(base).terms ? base : Scaled<T>(terms)(base);
}

template <class T>
Polynomial<T> evaluate(const Graph<T>& graph, std::string_view formula, std::string_view names,
                       const std::vector<Polynomial<T>>& values) {
  return FormulaReader<T>{graph, formula, names, values}.whole();
}

template struct Polynomial<float>;
template struct Polynomial<double>;
template decltype(evaluate<float>) evaluate<float>;
template decltype(evaluate<double>) evaluate<double>;

}  // namespace tickgraph::detail
