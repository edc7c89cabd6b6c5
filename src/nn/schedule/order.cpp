#include "nn/schedule/order.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "core/text.hpp"

namespace tickgraph::detail {
namespace {

using Index = std::uint32_t;

/// An order of steps that stays valid while constraints are added to it.
class Order {
 public:
  explicit Order(std::size_t steps) : before_(steps), position_(steps), cause_(steps, none) {}

  /// Puts a step last. `before` are those that must run before it.
  void add(Index step, Indices before) {
    before_[step] = std::move(before);
    position_[step] = steps_.size();
    steps_.push_back(step);
  }

  const Indices& steps() const { return steps_; }

  /// How many places `step` must move to be the last of `group`, which includes it.
  std::size_t distance(Index step, const Indices& group) const {
    return position_[last_of(group)] - position_[step];
  }

  /// Makes `step` the last of `group` for good, and returns nothing. If one of them must run after
  /// it, nothing changes, and the chain of steps from `step` to that one is returned.
  Indices put_last(Index step, const Indices& group) {
    const std::span window(&steps_[position_[step]], distance(step, group) + 1);
    const auto stays = [&](Index other) { return cause_[other] == none; };
    cause_[step] = step;
    for (const Index later : window.subspan(1)) {
      const auto cause = std::ranges::find_if_not(before_[later], stays);
      if (cause != before_[later].end()) cause_[later] = *cause;
    }
    Indices chain;
    const auto blocked =
        std::ranges::find_if(group, [&](Index other) { return other != step && !stays(other); });
    if (blocked == group.end()) {
      std::stable_partition(window.begin(), window.end(), stays);
      for (const Index other : group) {
        if (other != step) before_[step].push_back(other);
      }
    } else {
      for (chain = {*blocked}; chain.back() != step;) chain.push_back(cause_[chain.back()]);
      std::ranges::reverse(chain);
    }
    for (const Index& moved : window) {
      position_[moved] = static_cast<std::size_t>(&moved - steps_.data());
      cause_[moved] = none;
    }
    return chain;
  }

 private:
  static constexpr Index none = std::numeric_limits<Index>::max();

  Index last_of(const Indices& group) const {
    return std::ranges::max(group, {}, [&](Index step) { return position_[step]; });
  }

  Indices steps_;
  std::vector<Indices> before_;
  std::vector<std::size_t> position_;
  Indices cause_;  ///< Within `put_last`: the step through which this one comes to be later.
};

/// The size with 1 for each `any`.
std::size_t least_size(Shape shape) {
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == any) shape[axis] = 1;
  }
  return shape.size();
}

template <class T>
class Scheduler {
 public:
  explicit Scheduler(const Draft<T>& draft)
      : draft_(draft),
        steps_(draft.blueprint.steps),
        order_(steps_.size()),
        values_(steps_.size()),
        turns_(steps_.size()) {
    for (Index index = 0; index < steps_.size(); ++index) {
      values_[index].resize(steps_[index].outputs.size());
      turns_[index].step = index;
      if (!steps_[index].module) continue;
      Indices before;
      for (const Port input : steps_[index].inputs) {
        before.push_back(input.step);
        value(input).readers.push_back(index);
      }
      order_.add(index, std::move(before));
    }
    for (const Port port : lasting_ports(draft.blueprint)) value(port).lasting = true;
  }

  std::vector<Turn> run() {
    for (const Port port : draft_.in_place) demand(port);
    // From the end, since the last reader of a value can overwrite it without any reordering.
    for (auto index = static_cast<Index>(steps_.size()); index-- > 0;) {
      if (steps_[index].module && !turns_[index].overwrites) offer(index);
    }
    std::vector<Turn> turns;
    for (const Index index : order_.steps()) {
      turns_[index].stage = turns.size();
      turns.push_back(turns_[index]);
    }
    return turns;
  }

 private:
  struct Value {
    Indices readers;
    bool lasting = false;
    std::optional<Index> overwriter;
  };

  // Beyond these a step goes in place only on demand, so that compiling takes linear time.
  static constexpr std::size_t most_readers = 64;
  static constexpr std::size_t longest_move = 1024;

  Value& value(Port port) { return values_[port.step][port.output]; }

  /// Whether the step's first output can be the memory of this input, as far as those two go.
  bool suits(const Step<T>& step, Port input) {
    if (!steps_[input.step].module || value(input).lasting) return false;
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.inputs[i] == input && !erased(step.module).overwrites(i)) return false;
    }
    const Shape& from = steps_[input.step].outputs[input.output].shape;
    const Shape& to = step.outputs[0].shape;
    if (from.known() != to.known()) return false;
    // An open size may take in fixed ones, as when [any, 8] is reshaped to [any].
    return least_size(from) == least_size(to) || (!to.known() && step.inputs.size() == 1);
  }

  void take(Index index, Port input) {
    value(input).overwriter = index;
    turns_[index].overwrites = input;
  }

  void offer(Index index) {
    for (const Port input : steps_[index].inputs) {
      const Value& wanted = value(input);
      if (wanted.overwriter || wanted.readers.size() > most_readers) continue;
      if (!suits(steps_[index], input)) continue;
      if (order_.distance(index, wanted.readers) > longest_move) continue;
      if (order_.put_last(index, wanted.readers).empty()) return take(index, input);
    }
  }

  void demand(Port port) {
    const Step<T>& step = steps_[port.step];
    const auto input =
        std::ranges::find_if(step.inputs, [&](Port own) { return suits(step, own); });
    if (port.output != 0 || input == step.inputs.end()) {
      throw Error(place(port),
                  " has nothing to overwrite: a node's first output can take only an input of its "
                  "size that the module allows, that a module computed, and that is no output, is "
                  "not kept and feeds no delay");
    }
    if (turns_[port.step].demanded) return;
    const auto refusal = [&] { return join(place(port), " cannot overwrite ", place(*input)); };
    if (const auto other = value(*input).overwriter) {
      throw Error(refusal(), ", since ", place({*other}), " does");
    }
    Indices chain = order_.put_last(port.step, value(*input).readers);
    if (!chain.empty()) {
      const Index reader = chain.back();
      std::erase_if(chain, [&](Index link) { return link != reader && !turns_[link].demanded; });
      throw Error(refusal(), ", which ", place({reader}), " also needs: it must be followed by ",
                  listed(chain, [&](Index link) { return place({link}); }));
    }
    take(port.step, *input);
    turns_[port.step].demanded = true;
  }

  /// With its position among the demands, since most Vars have no name.
  std::string place(Port port) const {
    std::string text = place_of(draft_.blueprint, port);
    const auto found = std::ranges::find(draft_.in_place, port);
    if (found == draft_.in_place.end()) return text;
    return join(text, " (in_place[", found - draft_.in_place.begin(), "])");
  }

  const Draft<T>& draft_;
  const std::vector<Step<T>>& steps_;
  Order order_;
  std::vector<std::vector<Value>> values_;  ///< By step and output.
  std::vector<Turn> turns_;                 ///< By step.
};

}  // namespace

template <class T>
std::vector<Turn> order(const Draft<T>& draft, const Flow& flow) {
  if (!draft.scanned) return Scheduler<T>(draft).run();
  std::vector<Turn> turns;
  for (const Indices& stage : flow.stages) {
    const Step<T>& first = draft.blueprint.steps[stage[0]];
    if (!first.module && first.kind != NodeKind::delay) continue;
    const std::size_t number = turns.size();
    for (const Index step : stage) turns.push_back({step, number, stage.size() > 1});
  }
  return turns;
}

template std::vector<Turn> order(const Draft<float>&, const Flow&);
template std::vector<Turn> order(const Draft<double>&, const Flow&);

}  // namespace tickgraph::detail
