#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {
namespace detail {
template <class T>
class Program;

/// The outputs of a program, where `Results` can read them without a call.
template <class T>
struct ProgramOutputs {
  const Slot<T>* const* slots = nullptr;
  std::size_t ready = 0;  ///< Their count if the last run succeeded, and otherwise 0.
};
}  // namespace detail

template <class T = float>
class Compiled;

template <class T = float>
struct CompileOptions {
  /// Vars besides the outputs that can be read after a call. Nothing overwrites them.
  std::vector<Var<T>> keep = {};

  /// Vars that must take the memory of an input of their node: the first that is intermediate, has
  /// their size, and that the module `overwrites`. Other nodes do so where they can.
  std::vector<Var<T>> in_place = {};
};

/// The function from `inputs` to `outputs`, with training off but for nodes that are pinned.
///
///     auto f = tg::compile(g, {x}, {logits});
///     xt::xarray<float> scores = f(images)[0];
///
/// Any Var may be an input; what only it needed never runs. The function shares the graph's
/// parameters and statistics, and follows their changes. Its delays start as copies of the graph's.
/// The graph is untouched, and may be edited or destroyed afterwards.
///
/// Throws if the outputs need an input that is not listed, or if `in_place` cannot be met.
template <class T>
Compiled<T> compile(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                    const std::vector<Var<T>>& outputs, const CompileOptions<T>& options = {});

/// What a compiled function computed last. It copies nothing: its views are good until the function
/// computes again, and while either of the two lives.
template <class T = float>
class Results {
 public:
  /// The number of outputs.
  std::size_t size() const;

  /// An output by its position, or an output or kept value by its Var, as a plain or an xtensor
  /// view. Throws if there is none such, or if the last call failed.
  View<const T> view(std::size_t index) const {
    if (index >= outputs_->ready) refuse(index);
    return outputs_->slots[index]->view();
  }
  View<const T> view(const Var<T>& var) const;
  template <class Key, class Bridge = detail::XtensorBridge<T>>
  auto operator[](const Key& key) const {
    return Bridge::adapt(view(key));  // needs <tickgraph/xtensor.hpp>
  }

  /// Writes each output into a contiguous array of the caller's, in row-major order. Throws, and
  /// writes nothing, unless there is one of the right size for each.
  template <class... Arrays>
    requires(std::constructible_from<std::span<T>, Arrays&> && ...)
  void write_to(Arrays&&... arrays) const {
    write_each({std::span<T>(arrays)...});
  }

 private:
  friend class Compiled<T>;
  explicit Results(const std::shared_ptr<detail::ProgramOutputs<T>>& outputs) : outputs_(outputs) {}

  const detail::Program<T>& program() const;
  [[noreturn]] void refuse(std::size_t index) const;
  void write_each(std::initializer_list<std::span<T>> arrays) const;

  std::shared_ptr<detail::ProgramOutputs<T>> outputs_;
};

/// A shared handle to a fixed schedule of modules over one planned block of memory.
///
/// Once it has run at the largest shapes, a call and a tick allocate nothing. It belongs to one
/// thread at a time; compile once for each thread.
template <class T>
class Compiled {
 public:
  using value_type = T;

  // Copied, never moved, so that a handle is never empty.
  Compiled(const Compiled&) = default;
  Compiled& operator=(const Compiled&) = default;
  ~Compiled() = default;

  /// Takes what `Var::set` does for each input, and computes the outputs and what feeds the delays.
  /// The inputs are copied first, so they may be views of earlier results. If it throws, the delays
  /// are as they were, and there are no results until a call succeeds.
  template <class... Rest>
  Results<T> operator()(const ArrayRef<T>& first, const Rest&... rest) const {
    if constexpr (sizeof...(Rest) == 0) {
      return call({&first, 1});
    } else {
      return call(std::array<ArrayRef<T>, 1 + sizeof...(Rest)>{first, ArrayRef<T>(rest)...});
    }
  }
  Results<T> operator()() const { return call({}); }

  /// The same for a number of inputs that is known only at run time.
  Results<T> call(std::span<const ArrayRef<T>> inputs) const {
    Results<T> results(outputs_);
    run(inputs);
    return results;
  }

  /// Advances every delay, or none if it throws. It first computes again, from the last call's
  /// inputs, if a delay or a weight has changed since.
  void tick() const;

  /// As a graph's, for the delays that the outputs need.
  State<T> state() const;
  void restore(const State<T>& state) const;
  void reset() const;
  void reset(Size batch) const;

  /// The size of the planned block and of the copies of the inputs, for the largest shapes so far.
  std::size_t memory_bytes() const;

  /// The schedule, one line for each step.
  friend std::ostream& operator<<(std::ostream& out, const Compiled& function) {
    return function.print(out);
  }

 private:
  friend Compiled compile<T>(const Graph<T>&, const std::vector<Var<T>>&,
                             const std::vector<Var<T>>&, const CompileOptions<T>&);
  friend class detail::Program<T>;
  explicit Compiled(std::shared_ptr<detail::ProgramOutputs<T>> outputs)
      : outputs_(std::move(outputs)) {}

  detail::Program<T>& program() const;
  void run(std::span<const ArrayRef<T>> inputs) const;
  std::ostream& print(std::ostream& out) const;

  std::shared_ptr<detail::ProgramOutputs<T>> outputs_;  ///< The base of the program.
};

}  // namespace tickgraph
