#include "tickgraph/modules/window.hpp"

#include <variant>

namespace tickgraph::nn {

Setting Extent::to_setting() const {
  return sizes_.size() == 1 ? detail::to_setting(sizes_[0]) : detail::to_setting(sizes_);
}

Extent Extent::from_setting(const Setting& setting) {
  Extent extent;
  extent.sizes_ = detail::from_setting<std::vector<std::size_t>>(setting);
  return extent;
}

void Padding::choose(std::string_view name) {
  for (const std::string_view known : {"same", "valid", "causal"}) {
    if (name == known) name_ = known;
  }
  if (name_.empty())
    throw Error("padding must be same, valid, causal or numbers, got '", name, "'");
}

Setting Padding::to_setting() const {
  if (!name_.empty()) return std::string(name_);
  return sizes_.size() == 1 ? detail::to_setting(sizes_[0]) : detail::to_setting(sizes_);
}

Padding Padding::from_setting(const Setting& setting) {
  if (const auto* name = std::get_if<std::string>(&setting)) return *name;
  Padding padding = 0;
  padding.sizes_ = detail::from_setting<std::vector<std::size_t>>(setting);
  return padding;
}

}  // namespace tickgraph::nn
