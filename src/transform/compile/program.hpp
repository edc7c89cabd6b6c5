#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tickgraph/transform/compile.hpp"
#include "transform/compile/seen_shapes.hpp"

namespace tickgraph::detail {

/// A line for each task, with those of a Scan indented below it.
template <class T>
void print_schedule(std::ostream& out, const Schedule<T>& schedule, const std::string& indent = {});

/// What `Compiled` is a handle to: a schedule, with its inputs, its delays and the weights it
/// follows.
template <class T>
class Program : public ProgramOutputs<T> {
 public:
  /// The draft describes a part of `source`.
  Program(const Graph<T>& source, Draft<T> draft);

  static Program& of(const Compiled<T>& function) { return function.program(); }
  Schedule<T>& schedule() { return schedule_; }

  void call(std::span<const ArrayRef<T>> inputs);
  void tick();

  State<T> state() const { return holder_.state(); }
  void restore(const State<T>& state);
  void reset(std::optional<std::size_t> batch);

  [[noreturn]] static void refuse_results() {
    refuse("the compiled function has no results: its last run failed");
  }

  std::size_t memory_bytes() const;

  /// What the results are, for those who ask for them by Var.
  struct Catalogue {
    std::weak_ptr<const Engine<T>> source;
    std::vector<std::uint64_t> keys;  ///< Of the outputs, then of the Vars to keep.
    std::size_t output_count = 0;
  } catalogue;

 private:
  /// An input's node in the holder, and the schedule's copy of that node's slot.
  struct Source {
    Node<T>* node;
    Slot<T>* slot;
  };

  struct Loop {
    Delay<T>* delay;
    Slot<T>* slot;
    Slot<T>* feed = nullptr;  ///< Null if nothing feeds it.
    bool may_lend = false;    ///< The feed may be computed straight into the delay's spare place.
  };

  [[noreturn]] [[gnu::noinline]] static void refuse(const char* message) { throw Error(message); }

  void add_loop(Delay<T>& delay, std::uint32_t step, std::vector<bool>& spoken_for);
  [[gnu::noinline]] void set_inputs(std::span<const ArrayRef<T>> inputs);
  [[gnu::noinline]] void prepare();
  [[gnu::noinline]] void prepare_tick();
  [[gnu::always_inline]] void compute();

  /// A graph of just the inputs and the delays, so that setting, saving and resetting them go by
  /// the rules of any graph.
  Graph<T> holder_;
  Engine<T>& engine_;
  Schedule<T> schedule_;
  SeenShapes<T> seen_{schedule_};
  Buffer block_;
  std::vector<Source> inputs_;
  std::vector<Loop> loops_;  ///< The windows come last.
  std::size_t plain_loops_ = 0;
  std::vector<const Slot<T>*> outputs_;
  DerivedFrom<T> weights_;  ///< Fresh if the schedule has followed their last change.

  int threads_ = 0;          ///< At the last setups, which may size their scratch by it.
  bool prepared_ = false;    ///< The schedule is bound for the present shapes.
  bool can_tick_ = false;    ///< At those shapes, every delay is fed its own.
  bool has_inputs_ = false;  ///< The last call's inputs were all taken in.
  bool current_ = false;     ///< The last run succeeded, and no delay has changed since.
};

}  // namespace tickgraph::detail
