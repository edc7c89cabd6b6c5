#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tickgraph/graph/flat.hpp"
#include "tickgraph/graph/var.hpp"

namespace tickgraph {

struct GraphOptions {
  Seed seed = 0;  ///< Fixes initial weights and noise.
};

struct DelayOptions {
  std::string name = {};
  Size steps = 1;  ///< How many ticks a value takes to come out.

  /// The Var shows all `steps` values, oldest first, along a further first axis. What feeds it has
  /// any number of values along a further second axis, and a tick appends them all. So a window of
  /// shape [batch, 3] is [steps, batch, 3], and is fed [batch, any, 3].
  bool window = false;
};

struct BackwardOptions {
  bool accumulate = false;  ///< Add to the gradients instead of overwriting them.
};

struct CloneOptions {
  bool share_parameters = false;  ///< Statistics are shared with them.
};

/// What a graph's delays hold, in the order of their creation.
template <class T = float>
struct State {
  struct Delay {
    Shape shape;
    std::vector<T> values;  ///< The present value, then those on their way, oldest first.
    friend bool operator==(const Delay&, const Delay&) = default;
  };
  std::vector<Delay> delays;
  friend bool operator==(const State&, const State&) = default;
};

/// A shared handle to a graph of modules that computes only what is stale and asked for.
///
///     tg::Graph g;
///     auto x = g.input("x", {tg::any, 3});
///     auto y = nn::Linear(2)(x);
///     x.set({{1, 2, 3}});    // y is stale
///     auto out = y.value();  // y is computed, and valid
///
/// These always hold:
/// 1. A valid Var holds what a fresh evaluation would give now.
/// 2. A stale Var has only stale descendants, up to the next delay.
/// 3. An update runs each needed stale node once, and no other node.
/// 4. An exception in a module leaves that node stale and the graph usable.
/// 5. Nothing recurses on the graph's depth.
/// 6. Once each has run at the largest shapes, `set`, `set_rows`, `update`, `tick`, `backward` and
///    trials allocate nothing.
/// 7. After `set_rows`, a Var may be stale in only some rows. An update then computes just those,
///    and the result differs from a fresh evaluation by rounding alone, after any number of
///    changes.
/// 8. Undoing a trial puts back every input, delay, value and validity, and computes nothing.
///
/// A graph belongs to one thread at a time. Graphs that share parameters may be cloned, evaluated
/// with training off, ticked and destroyed on different threads at once.
template <class T>
class Graph {
 public:
  using value_type = T;

  /// Like a database's transaction: unless it is kept, its end undoes what has been set, ticked and
  /// computed since it began. That costs what the trial changed, and never throws or allocates. It
  /// ends the views of what it puts back.
  ///
  /// While it is open, statistics stay still, and an edit, a `backward`, another trial or a change
  /// of mode or shape throws. A weight that is written stays so, and undoing leaves its readers
  /// stale.
  class Trial {
   public:
    Trial(Trial&&) noexcept = default;
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    Trial& operator=(Trial&&) = delete;
    ~Trial() { undo(); }

    /// Each ends the trial, and does nothing if it has ended.
    void keep();
    void undo() noexcept;

   private:
    friend class Graph;
    explicit Trial(std::shared_ptr<detail::Engine<T>> engine);

    std::shared_ptr<detail::Engine<T>> engine_;
  };

  Graph() : Graph(GraphOptions{}) {}
  explicit Graph(const GraphOptions& options);

  // Copied, never moved, so that a handle is never empty.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;
  ~Graph() = default;

  // Building. A call that throws adds nothing.

  /// A Var that has no value until it is `set`.
  Var<T> input(const std::string& name, const Shape& shape) const;

  Var<T> constant(const ArrayRef<T>& values) const;

  /// A new parameter with these values, as a Var.
  Var<T> parameter(const std::string& name, const ArrayRef<T>& values) const;

  /// A module's parameter as a Var. It must be ready.
  Var<T> parameter(const Parameter<T>& parameter) const;

  /// A Var that is always valid, and at each `tick` takes the value of the Var that feeds it. Only
  /// its first size may be `any`: that starts at 1, and `initial` is then one row.
  Var<T> delay(const Shape& shape, const ArrayRef<T>& initial = 0,
               const DelayOptions& options = {}) const;

  /// What `module(inputs...)` does, for a module of any type, or one without inputs.
  std::vector<Var<T>> apply(AnyModule<T> module, const std::vector<Var<T>>& inputs = {}) const;

  /// A separate, empty graph with a seed derived from this one's. Each call gives another.
  Graph child() const;

  // Looking up. Each throws if there is no such thing.

  Var<T> var(const std::string& name) const;

  /// In a clone: the Var that was made from `source`.
  Var<T> var(const Var<T>& source) const;

  /// By any of its names, such as "hidden.weight".
  Parameter<T> parameter(const std::string& name) const;

  /// Every parameter in the order of first use, tied ones once.
  std::vector<Parameter<T>> parameters() const;

  /// Every parameter and statistic in the order of first use, tied ones under each of their names.
  std::vector<NamedWeight<T>> weights() const;

  // Evaluating.

  /// Computes every stale node.
  void update() const;

  /// Computes the stale nodes that these Vars need.
  void update(const std::vector<Var<T>>& vars) const;
  template <std::same_as<Var<T>>... Vars>
  void update(const Var<T>& first, const Vars&... rest) const {
    update_each({&first, &rest...});
  }

  /// Calls of a module's forward so far.
  std::uint64_t evaluations() const;

  /// The rows that those calls have written, counting each node's first output. Undoing a trial
  /// takes back neither count.
  std::uint64_t rows_evaluated() const;

  [[nodiscard]] Trial trial() const { return Trial(engine_); }

  /// Off at first. A change makes stale the nodes that depend on it.
  void set_training(bool training) const;
  bool training() const;

  // Time.

  /// Computes what feeds every delay, then advances them all. If it throws, none has advanced.
  void tick() const;

  State<T> state() const;

  /// Throws, and changes nothing, unless the state comes from a graph with the same delays.
  void restore(const State<T>& state) const;

  /// Gives every delay its initial value, and those whose first size is `any` this `batch`.
  void reset() const;
  void reset(Size batch) const;

  // Learning.

  /// Updates `loss`, which is one number, and overwrites the gradients of this graph's parameters
  /// and tracked Vars. Those that it does not reach get zeros. Gradients stop at a delay. If a
  /// module throws in its backward, the gradients are incomplete, an accumulated sum included.
  void backward(const Var<T>& loss, const BackwardOptions& options = {}) const;

  /// The same for the sum of `output * seed`, where both have one shape.
  template <class = void>  // A template, so that `{.accumulate = true}` is never taken for a seed.
  void backward(const Var<T>& output, const ArrayRef<T>& seed,
                const BackwardOptions& options = {}) const {
    backward_from(output, &seed, options);
  }

  /// All parameters in one buffer. A second call gives the same buffer.
  Flat<T> flatten() const;

  /// A graph with the same nodes, names, ties, mode, inputs' values and delays' state.
  [[nodiscard]] Graph clone(const CloneOptions& options = {}) const;

  /// Whether both are handles to one graph.
  friend bool operator==(const Graph&, const Graph&) = default;

 private:
  friend struct detail::GraphAccess<T>;
  explicit Graph(std::shared_ptr<detail::Engine<T>> engine, int /*tag*/);

  void update_each(std::initializer_list<const Var<T>*> vars) const;
  void backward_from(const Var<T>& output, const ArrayRef<T>* seed,
                     const BackwardOptions& options) const;

  std::shared_ptr<detail::Engine<T>> engine_;
};

/// One buffer for the parameters of graphs that share some.
template <class T>
Flat<T> flatten(const std::vector<Graph<T>>& graphs);

template <class T, std::same_as<Graph<T>>... Graphs>
Flat<T> flatten(const Graph<T>& first, const Graphs&... rest) {
  return flatten(std::vector<Graph<T>>{first, rest...});
}

/// One line for each node: its type and shapes, and the validity of its inputs and outputs, with
/// the number of stale rows where that is not all.
template <class T>
std::ostream& operator<<(std::ostream& out, const Graph<T>& graph);

/// Its name, shape and validity. It computes nothing; print `value()` for the numbers.
template <class T>
std::ostream& operator<<(std::ostream& out, const Var<T>& var);

}  // namespace tickgraph
