#include <array>
#include <charconv>
#include <ostream>

#include "core/text.hpp"
#include "neurons/state.hpp"

namespace tickgraph::neurons {
namespace {

using detail::join;

/// Four digits, whatever the locale.
std::string brief(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number,
                                     std::chars_format::general, 4)
                           .ptr};
}

/// What the unit is, but for its connections. Nothing in it needs escaping in DOT.
std::vector<std::string> facts_of(const Unit& unit) {
  std::vector<std::string> facts{join(unit, " = ", brief(unit.value()))};
  const nn::Activation activation = unit.activation();
  if (activation.name() == "custom") {
    facts.emplace_back("function");
  } else if (activation.name() != "identity") {
    facts.push_back(detail::read_text(activation.to_setting()));
  }
  if (unit.kind() == Kind::neuron) facts.push_back(join("bias ", brief(unit.bias())));
  if (unit.kind() == Kind::input) {
    const std::size_t size = detail::NetworkAccess::unit(unit).feed.size();
    facts.push_back(join("at ", unit.position(), " of ", size));
    if (unit.loop()) facts.emplace_back("loops");
    if (unit.cap() != any) facts.push_back(join("cap ", unit.cap()));
  }
  return facts;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Unit& unit) {
  out << detail::listed(facts_of(unit));
  for (const auto& [parent, weight] : unit.connections()) {
    out << join(", ", brief(weight), " * ", parent);
  }
  return out;
}

std::ostream& operator<<(std::ostream& out, const Network& network) {
  for (const Unit& unit : network.units()) out << unit << '\n';
  const std::vector<Unit> outputs = network.outputs();
  return out << "outputs: " << (outputs.empty() ? "none" : detail::listed(outputs)) << '\n';
}

std::string to_dot(const Network& network) {
  constexpr std::array shapes{"diamond", "box", "ellipse"};
  std::string text =
      "digraph neurons {\n"
      "  rankdir=LR;\n"
      "  node [fontname=Helvetica, fontsize=11];\n"
      "  edge [fontname=Helvetica, fontsize=10];\n";
  for (const Unit& unit : network.units()) {
    std::string label;
    for (const std::string& fact : facts_of(unit)) label += join(label.empty() ? "" : "\\n", fact);
    text += join("  u", unit.index(), " [label=\"", label,
                 "\", shape=", shapes[static_cast<std::size_t>(unit.kind())], "];\n");
  }
  for (const Unit& unit : network.outputs())
    text += join("  u", unit.index(), " [peripheries=2];\n");
  for (const Unit& unit : network.units()) {
    for (const auto& [parent, weight] : unit.connections()) {
      text +=
          join("  u", parent.index(), " -> u", unit.index(), " [label=\"", brief(weight), "\"];\n");
    }
  }
  return text + "}\n";
}

}  // namespace tickgraph::neurons
