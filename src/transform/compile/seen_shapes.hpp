#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "nn/schedule/schedule.hpp"

namespace tickgraph::detail {

/// What the setups of a schedule gave for the last few shapes of its inputs and delays, so that
/// going back to one of those is a copy. Only the first `remember` allocates.
template <class T>
class SeenShapes {
 public:
  explicit SeenShapes(Schedule<T>& schedule) : schedule_(schedule) {}

  /// After `find_shapes` and `lay_out`.
  void remember();

  /// Does the work of those two if it can. If not, they must be called.
  bool recall();

  /// After a change of the layout, or of anything else that setups read.
  void forget() { count_ = 0; }

 private:
  struct Entry {
    std::vector<Slot<T>> slots;
    std::vector<std::byte> locals;
  };

  void survey();

  Schedule<T>& schedule_;
  bool surveyed_ = false;
  std::vector<Slot<T>*> open_;  ///< Those with an open size, the inputs and delays first.
  std::size_t sources_ = 0;
  std::vector<std::span<std::byte>> locals_;
  std::vector<typename Schedule<T>::Task*> opaque_;  ///< No copy does what their setups do.
  std::array<Entry, 8> entries_;
  std::size_t count_ = 0;  ///< Ever made. The newest replaces the oldest.
};

}  // namespace tickgraph::detail
