#pragma once

#include <cstddef>
#include <iosfwd>
#include <span>
#include <vector>

#include "transform/compile/placement.hpp"
#include "transform/compile/schedule.hpp"

namespace tickgraph::detail {

/// Modules in a fixed order, over one block of memory. It keeps no record of what is valid.
template <class T>
class Plan {
 public:
  /// `sources` has, by step, the slot of each input and delay, which the caller keeps.
  Plan(Blueprint<T> blueprint, const std::vector<Turn>& turns, std::span<Slot<T>* const> sources);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  /// Finds the values of the parameters that steps read as Vars, which a tie or `flatten` moves.
  void find_parameters();

  /// Runs every setup on the present shapes of the sources, and lays out the block.
  void prepare();

  /// Runs every forward. The last `prepare` must have succeeded, on the present shapes.
  void run();

  const Slot<T>& slot(Port port) const { return *values_[index_of(port)].slot; }
  std::size_t block_bytes() const { return block_.capacity_bytes(); }
  void print(std::ostream& out) const;

 private:
  /// Memory that never shrinks, so that smaller shapes get the layout of the largest.
  struct Room {
    std::size_t bytes = 0;
    std::size_t region = 0;
  };

  struct Value {
    Slot<T>* slot = nullptr;
    std::size_t last_turn = 0;  ///< The last in which it must be there.
    Room room = {};
  };

  struct Task {
    const ErasedModule<T>* code = nullptr;
    std::byte* scratch = nullptr;
    Call<T> call = {};
    Turn turn = {};
    Room saved_room = {};
    Room scratch_room = {};
    bool activated_layer = false;  ///< A Linear or convolution with an activation.
  };

  std::size_t index_of(Port port) const { return first_values_[port.step] + port.output; }
  Value& value(Port port) { return values_[index_of(port)]; }
  const AnyModule<T>& module_of(const Task& task) const {
    return blueprint_.steps[task.turn.step].module;
  }

  void add_task(const Turn& turn);
  void prepare_task(std::size_t turn);
  bool goes_in_place(const Task& task) const;
  void claim(Room& room, std::size_t bytes, std::size_t first, std::size_t last);
  void forget_sizes();

  Blueprint<T> blueprint_;
  std::vector<std::size_t> first_values_;  ///< By step.
  std::vector<Value> values_;
  std::vector<Slot<T>> slots_;  ///< Beside the values, but unused for the sources.
  std::vector<Slot<T>*> inputs_;
  std::vector<Task> tasks_;
  Environment environment_;
  Needs<T> needs_;
  Placement placement_;
  Buffer block_;
};

}  // namespace tickgraph::detail
