#pragma once

// Makes a Scan of a loop's body. The body is lowered into the plan like any other nodes, on
// placeholders. The steps that depend on those are then copied into the Scan, so all that is the
// same in every round stays outside.

#include <set>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {

class ScanMaker {
 public:
  /// `starts` are the states' first values. A free size of theirs is the batch.
  ScanMaker(Builder& builder, const Values& starts);

  std::size_t first_step() const { return first_step_; }

  // Each gives what the body sees.
  Value add_sequence(const Value& sequence, std::size_t axis);
  Value add_state(const Value& start);
  /// For the next round. States are counted as they were added.
  void feed(std::size_t state, const Value& next);

  struct Results {
    Values stacks;  ///< With the rounds as a further first axis.
    Values finals;  ///< By state. Only those that are wanted mean anything.
  };
  Results finish(Dim rounds, const Values& outputs, const std::vector<bool>& wanted_states,
                 const std::string& name, bool reverse);

 private:
  struct Sequence {
    Value whole;
    std::size_t axis;
    std::size_t step;
  };
  struct State {
    Value start;
    std::size_t step;
  };

  std::size_t batch_axis(const Dims& dims) const;
  Value with_batch_first(const Value& value, std::size_t batch, std::size_t then = any);
  Value as_in_file(const Value& stored, std::size_t batch, std::size_t rank);
  Port stored_state(const Value& value, const Value& like);
  Value state_at(Port port, const Value& like);
  Port stored_sequence(const Sequence& sequence, Dim rounds);
  Value stack_at(Port port, const Value& output, Dim rounds);
  SharedTensor uniform_start(const State& state) const;
  void reach(Port port);
  Port add_output(const Value& value);
  std::shared_ptr<Net> copy_body(const Ports& outputs, Ports& arguments) const;

  Builder& builder_;
  std::size_t first_step_;
  Dim batch_ = 1;
  std::vector<Sequence> sequences_;
  std::vector<State> states_;
  std::set<std::size_t> reached_;
};

}  // namespace tickgraph::formats::onnx
