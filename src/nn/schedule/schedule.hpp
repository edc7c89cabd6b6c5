#pragma once

// The second way to run a graph: modules in a fixed order over one planned block of memory, with no
// record of what is valid. A compiled function is a schedule that runs for one moment, and a Scan
// is one that runs for many.
//
// In a Scan, a value that depends on a sequence or a delay *varies*: it has an array for each
// moment, one after another. The tasks fall into *stages*: a loop of tasks that read each other
// through delays, or one task outside any loop. A stage runs over all moments before the next
// begins, so a row-wise task outside a loop takes them all in one call.

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "nn/schedule/order.hpp"
#include "nn/schedule/placement.hpp"

namespace tickgraph::detail {

/// Its owner gives the inputs and delays their shapes and values. To run it on new shapes, call
/// `find_shapes`, `lay_out` and `bind`. Only the first round at the largest shapes allocates.
template <class T>
class Schedule {
 public:
  /// Memory that never shrinks, so that smaller shapes keep the layout of the largest.
  struct Room {
    std::size_t bytes = 0;
    std::size_t region = 0;
  };

  /// One output of a step.
  struct Value {
    bool varies = false;
    bool placed = false;   ///< It lies in the block, and not in memory of the owner's.
    std::size_t lead = 0;  ///< The moments of room in front of it, which the owner may use.
    std::size_t last_stage = 0;
    Room room = {};
  };

  /// A module's step, or in a Scan a delay's.
  struct Task {
    const ErasedModule<T>* code = nullptr;  ///< Null for a delay.
    std::byte* scratch = nullptr;
    Call<T> call = {};
    Turn turn = {};
    std::uint32_t output = 0;  ///< The first of its values.
    Indices inputs = {};
    const Call<T>* source = nullptr;   ///< What makes its first input, if a module does.
    std::vector<Slot<T>*> slots = {};  ///< Of the inputs.
    bool stepwise = false;             ///< It runs once for each moment, and not once for all.
    std::size_t saved_stride = 0;      ///< In bytes, from one moment to the next.
    Room saved_room = {};
    Room scratch_room = {};
  };

  explicit Schedule(Draft<T> source);
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  ~Schedule() = default;

  /// Runs every setup on the shapes of one moment, in which sizes may still be `any`.
  void find_shapes();

  /// Makes room for `moments` moments of those shapes. Returns whether the layout has changed.
  bool lay_out(std::size_t moments);

  /// Runs a task's setup again, on shapes that have been laid out before. Returns whether it still
  /// gives the shapes that its outputs have, and fits its room.
  bool confirm(Task& task);

  /// Points everything into a block of `bytes()`. Backward needs `scratch` of `scratch_bytes()`.
  void bind(std::byte* block, std::byte* scratch = nullptr);
  std::size_t bytes() const { return bytes_; }
  std::size_t scratch_bytes() const { return draft.backward ? work_.bytes + value_bytes_ : 0; }

  /// Where the gradient of a value in the block lies.
  T* gradient_of(const T* data) const {
    return reinterpret_cast<T*>(gradients_ + (reinterpret_cast<const std::byte*>(data) - block_));
  }

  /// Catches up with the weights. It must come between any change to them and a run.
  void follow_weights();

  /// Runs every task once, for a schedule in which nothing varies.
  void run() {
    for (Task& task : tasks) run(task);
  }
  void run(Task& task) {
    environment.scratch = task.scratch;
    run_forward(*task.code, task.call);
  }

  std::uint32_t index_of(Port port) const { return first_values_[port.step] + port.output; }
  Slot<T>& slot(Port port) { return now[index_of(port)]; }
  Slot<T>& whole(std::size_t value) { return values[value].varies ? all[value] : now[value]; }
  const Step<T>& step_of(const Task& task) const { return draft.blueprint.steps[task.turn.step]; }
  std::byte* saved_of(const Task& task) const { return address_of(task.saved_room); }

  Draft<T> draft;
  std::vector<Value> values;
  std::vector<Slot<T>> now;  ///< By value: at one moment.
  std::vector<Slot<T>> all;  ///< By value: the rows of all moments, if it varies.
  std::vector<Task> tasks;
  Environment environment;
  std::size_t time = 1;

 private:
  void add_task(const Turn& turn);
  void set_up(Task& task, bool stacked);
  bool stacks(const Task& task) const;
  void check_in_place(Task& task);
  void need(Room& room, std::size_t count, std::size_t bytes_each);
  void place();
  std::byte* address_of(const Room& room) const { return block_ + placement_.offset(room.region); }

  Indices first_values_;  ///< By step.
  Needs<T> needs_;
  std::unordered_map<std::string, DerivedMemory*> derived_;  ///< By their modules' signatures.
  Placement placement_;
  std::size_t bytes_ = 0;
  std::size_t value_bytes_ = 0;  ///< With backward, the values come first in the block.
  Room work_;                    ///< With backward, the scratch that the tasks share.
  std::byte* block_ = nullptr;
  std::byte* gradients_ = nullptr;
  bool outgrown_ = true;  ///< A room has grown since the last placement.
  bool bound_ = false;    ///< Memory has been found for the rooms as they are.
};

}  // namespace tickgraph::detail
