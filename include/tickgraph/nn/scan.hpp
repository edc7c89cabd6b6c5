#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/graph/graph.hpp"
#include "tickgraph/nn/detail/var_list.hpp"

namespace tickgraph::detail {
template <class T>
struct ScanAccess;

/// What only empty braces convert to.
struct NoVars {};
}  // namespace tickgraph::detail

namespace tickgraph::nn {

struct ScanOptions {
  std::string name = {};

  /// Runs each sequence from its last step to its first. Outputs keep the order of the inputs.
  bool reverse = false;

  /// Cuts the steps into pieces of this many, counted back from the last that runs, and lets no
  /// gradient pass from one piece to another. 0 cuts nothing.
  Size truncate = 0;

  /// After the sequences comes an input [batch] of whole numbers from 0 to `time`. Beyond its
  /// length a sequence is never read, its outputs are zero and its state stays as it is.
  bool lengths = false;

  /// The last inputs are what the delays hold at first, in the order of their creation: for an
  /// LSTM, h and c. Each has its delay's shape, or 1 for the batch to serve every sequence. A delay
  /// of several steps has those as a further first axis, the next value out first.
  bool initial_state = false;

  /// The last outputs are what the delays hold after the last step, in the same form.
  bool final_state = false;

  /// This many of the body's inputs, the last ones, are the same at every step. They are given as
  /// they are, without a time axis, and what depends on them alone is computed once.
  Size fixed_inputs = 0;

  /// How many steps to run. It is needed only if no input is a sequence.
  Size steps = 0;
};

/// A Scan's body as a graph, with its inputs and outputs in their order.
template <class T = float>
struct ScanBody : Graph<T> {
  std::vector<Var<T>> inputs;
  std::vector<Var<T>> outputs;
};

/// Runs the part of a graph between some Vars and others over sequences, as if it set the inputs,
/// read the outputs and ticked for each time step. Its backward is backpropagation through time.
///
///     auto body = g.child();
///     auto u = body.input("u", {tg::any, 3});
///     auto out = nn::Linear(1)(nn::LSTM(32)(u));
///     auto ys = nn::Scan(u, out)(xs);    // [batch, time, 3] to [batch, time, 1]
///
/// An input or output [batch, ...] of the body becomes [batch, time, ...]. The parameters are
/// shared with the body, so ticking that gives the same numbers, to rounding. The state is not
/// shared: every run starts from the delays' initial values, and no tick touches it. The body's
/// nodes follow the mode of the Scan's node unless they are pinned, and treat denormal numbers as
/// zero.
template <class T = float>
class Scan : public Module<Scan<T>, T> {
 public:
  static constexpr auto type = "Scan";
  static constexpr std::size_t output_count = any;

  /// Each takes a Var or a list, and there may be no input. It records what the outputs need,
  /// through delays too, so later changes to the body do not reach it. Throws if that includes an
  /// input that is not listed, or a delay that is not fed.
  Scan(const detail::VarList<T>& inputs, const detail::VarList<T>& outputs,
       const ScanOptions& options = {});

  Scan(const Scan& other);
  Scan& operator=(const Scan& other);
  ~Scan();

  /// Adds a node, and returns its outputs.
  std::vector<Var<T>> operator()(const std::vector<Var<T>>& inputs) const;

  /// The same where there is one output.
  template <std::same_as<Var<T>>... Vars>
  Var<T> operator()(const Vars&... inputs) const {
    return only_output({inputs...});
  }

  /// A new graph of the body, ready to tick. It shares the parameters, and its delays hold their
  /// initial values.
  [[nodiscard]] ScanBody<T> body() const;

  /// These have their names in the body.
  void parameters(auto&& visit) { visit_weights(true, std::ref(visit)); }
  void statistics(auto&& visit) { visit_weights(false, std::ref(visit)); }
  void settings(auto&& visit) {
    visit("reverse", options_.reverse);
    visit("truncate", options_.truncate);
    visit("lengths", options_.lengths);
    visit("initial_state", options_.initial_state);
    visit("final_state", options_.final_state);
    visit("fixed_inputs", options_.fixed_inputs);
    visit("steps", options_.steps);
    visit("tangent_states", tangent_states_);
  }

  bool draws_noise() const;
  bool passes_gradient(std::size_t input) const;

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const;

 private:
  friend struct detail::ScanAccess<T>;
  using Visitor = std::function<void(std::string_view name, Weight<T>& weight)>;

  Scan(const ScanOptions& options, std::unique_ptr<detail::Blueprint<T>> body);

  void visit_weights(bool parameters, const Visitor& visit);
  Var<T> only_output(const std::vector<Var<T>>& inputs) const;

  ScanOptions options_;  ///< Without the name, which the base has.
  std::unique_ptr<detail::Blueprint<T>> body_;

  /// It is `any` unless this Scan is the derivative of another. Then so many delays, the last ones,
  /// hold tangents, which truncation clears as it does gradients.
  Size tangent_states_ = any;
};

template <class Vars, class T = detail::ValueTypeOf<Vars>>
Scan(const Vars&, const std::type_identity_t<detail::VarList<T>>&, const ScanOptions& = {})
    -> Scan<T>;

template <class T>
Scan(std::initializer_list<Var<T>>, const std::type_identity_t<detail::VarList<T>>&,
     const ScanOptions& = {}) -> Scan<T>;

// For a body without inputs: `nn::Scan({}, out, {.steps = 100})`.

template <class Vars, class T = detail::ValueTypeOf<Vars>>
Scan(detail::NoVars, const Vars&, const ScanOptions&) -> Scan<T>;

template <class T>
Scan(detail::NoVars, std::initializer_list<Var<T>>, const ScanOptions&) -> Scan<T>;

}  // namespace tickgraph::nn
