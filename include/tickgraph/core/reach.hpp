#pragma once

#include <cstddef>

namespace tickgraph {

/// How far a module looks across time. `streaming` asks a module's optional member
/// `void reach(tg::Reach& r) const`, which may also throw an Error to refuse the axis.
///
/// The outputs must have the inputs' steps, on the same axis, and step t must follow from the steps
/// t - past to t + future in the same way for every t. Steps before the first count as zeros.
struct Reach {
  std::size_t axis = 1;  ///< Given: the axis of the inputs that is time.
  std::size_t past = 0;
  std::size_t future = 0;
};

}  // namespace tickgraph
