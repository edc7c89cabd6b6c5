#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/invoke.hpp"

namespace tickgraph::detail {

/// How the rows of a module's outputs depend on its inputs. It starts as what `row_wise` says. The
/// library's modules for which that is not the whole truth correct it in `describe_rows`.
struct RowUse {
  enum class Kind : std::uint8_t {
    mixed,
    each,  ///< Each row is one fixed function of that row of the inputs that have `rows`.
    take,  ///< Input 1 has `rows`, which name the rows of input 0 that each reads.
    sum,   ///< The first axes are added up.
    mean,
  };
  enum class Role : std::uint8_t {
    shared,  ///< Every row may read all of it.
    rows,
    unread,  ///< Only its shape matters.
  };

  // Given.
  std::vector<Shape> inputs = {};
  Shape output = {};
  bool training = false;

  Kind kind = Kind::mixed;
  std::vector<Role> roles = {};  ///< By input.
  bool draws = false;            ///< A second run would draw other noise.
  bool needs_setup = true;       ///< If not, forward can take other numbers of rows as they come.
};

/// Fills in all that is not given.
template <class T>
void describe_rows(const AnyModule<T>& module, RowUse& use) {
  std::size_t widest = 0;
  for (const Shape& input : use.inputs) widest = std::max(widest, input.rank());
  use.roles.clear();
  for (const Shape& input : use.inputs)
    use.roles.push_back(input.rank() == widest ? RowUse::Role::rows : RowUse::Role::shared);
  use.kind =
      widest > 0 && erased(module).row_wise(widest) ? RowUse::Kind::each : RowUse::Kind::mixed;
  use.draws = erased(module).draws_noise();
  use.needs_setup = true;
  erased(module).describe_rows(use);
}

}  // namespace tickgraph::detail
