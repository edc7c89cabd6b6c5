#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "transform/compile/plan.hpp"

namespace tickgraph::detail {

/// What `Compiled` is a handle to: a plan, with its inputs, its delays and the weights it follows.
template <class T>
class Program {
 public:
  /// The draft describes a part of `source`.
  Program(const Graph<T>& source, Draft<T> draft);

  void call(std::span<const ArrayRef<T>> inputs);
  void tick();

  State<T> state() const { return holder_.state(); }
  void restore(const State<T>& state);
  void reset(std::optional<std::size_t> batch);

  /// One of the draft's outputs. Throws unless the last computation succeeded.
  View<const T> result(std::size_t index) const;

  std::size_t memory_bytes() const;
  void print(std::ostream& out) const { plan_->print(out); }

  /// What the results are, for those who ask for them by Var.
  struct Catalogue {
    std::weak_ptr<const Engine<T>> source;
    std::vector<std::uint64_t> keys;  ///< Of the outputs, then of the Vars to keep.
    std::size_t output_count = 0;
  } catalogue;

 private:
  class Follower final : public Watcher<T> {
   public:
    Follower(Program& program, const Weight<T>& weight) : Watcher<T>(weight), program_(program) {}

   private:
    void notify(WeightEvent /*event*/) override { program_.derived_ = program_.current_ = false; }

    Program& program_;
  };

  struct Input {
    Node<T>* node;
    Shape planned = {};
  };

  struct Loop {
    Delay<T>* delay;
    const Slot<T>* source;  ///< Null if nothing feeds it.
  };

  void follow_weights(const Draft<T>& draft);
  void derive_from_weights();
  void compute();

  /// A graph of just the inputs and the delays, so that setting, saving and resetting them go by
  /// the rules of any graph.
  Graph<T> holder_;
  Engine<T>& engine_;
  std::vector<Input> inputs_;
  std::vector<Loop> loops_;
  std::vector<Port> outputs_;
  std::vector<FoldedNorm<T>> folds_;
  std::optional<Plan<T>> plan_;

  int planned_threads_ = 0;   ///< 0 if the plan must be prepared anyway.
  bool derived_ = false;      ///< No weight has changed since `derive_from_weights`.
  bool has_inputs_ = false;   ///< The last call's inputs were all taken in.
  bool has_results_ = false;  ///< The last call or computation succeeded.
  bool current_ = false;      ///< It did, and no delay or weight has changed since.

  std::deque<Follower> followers_;
};

}  // namespace tickgraph::detail
