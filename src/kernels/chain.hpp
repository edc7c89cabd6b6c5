#pragma once

#include <optional>
#include <span>

#include "kernels/function.hpp"
#include "tickgraph/core/detail/call.hpp"

namespace tickgraph::kernels {

/// One operation of a chain: `op` of a and b if there is one, and otherwise `function` of a. These
/// count through the results of the links, and then through the chain's inputs.
struct Link {
  std::optional<Operator> op = {};
  Function function = {};
  std::uint8_t a = 0;
  std::uint8_t b = 0;
};

/// A chain's values wait on the stack, in the first cache, which limits its length.
inline constexpr std::size_t max_links = 16;

/// y = the result of the last link, in one pass. Each input broadcasts to y's shape, and may be y's
/// memory if it has y's size.
template <class T>
void run_chain(std::span<const Link> links, std::span<detail::Slot<T>* const> inputs,
               const detail::Slot<T>& y);

}  // namespace tickgraph::kernels
