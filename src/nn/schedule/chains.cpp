#include <algorithm>
#include <optional>

#include "kernels/chain.hpp"
#include "modules/fused_activation.hpp"
#include "nn/schedule/flow.hpp"
#include "nn/schedule/passes.hpp"
#include "nn/schedule/purity.hpp"

namespace tickgraph::detail {
namespace {

using kernels::Link;

/// Elementwise modules as one pass over memory. It has no backward.
template <class T>
class Chain : public Module<Chain<T>, T> {
 public:
  static constexpr auto type = "Chain";

  Chain(const std::string& name, std::vector<Link> links)
      : Module<Chain, T>(name), links_(std::move(links)) {}

  bool overwrites(std::size_t /*input*/) const { return true; }
  bool row_wise(std::size_t rank) const { return rank >= 1; }

  void setup(Setup<T>& s) const {
    Shape shape = s.input(0);
    for (std::size_t i = 1; i < s.input_count(); ++i) shape = broadcast(shape, s.input(i));
    s.output(shape);
  }
  void forward(Forward<T>& c) const {
    const Call<T>& call = ContextAccess<T>::call(c);
    kernels::run_chain<T>(links_, {call.inputs, call.input_count}, call.outputs[0]);
  }
  double operations(const Forward<T>& c) const { return c.output(0).size() * links_.size(); }

 private:
  std::vector<Link> links_;
};

/// What the step computes, if it is a row of the table of functions.
template <class T>
std::optional<Link> link_of(const Step<T>& step) {
  if (!is_pure(step.module)) return std::nullopt;
  if (const auto op = kernels::find_operator(&kernels::Facts::type, step.module.type()))
    return Link{.op = op};
  const auto function = activation_of(step.module.type(), step.module.settings());
  if (!function) return std::nullopt;
  return Link{.function = FusedActivation(*function).named()};
}

/// By step: the members of the chain that ends in it, from the last to the first.
///
/// A step joins a chain if only that chain reads it, and it has the chain's shape, so that nothing
/// is computed more often than before.
template <class T>
std::vector<Indices> find_chains(const Draft<T>& draft,
                                 const std::vector<std::optional<Link>>& links) {
  constexpr auto unread = static_cast<std::uint32_t>(-1);
  constexpr auto shared = unread - 1;
  const std::vector<Step<T>>& steps = draft.blueprint.steps;
  const Flow flow = flow_of(draft);
  std::vector<Indices> chains(steps.size());
  Indices reader(steps.size(), unread);  // The end of the one chain that reads it.
  for (const Port port : lasting_ports(draft.blueprint)) reader[port.step] = shared;
  for (auto i = static_cast<std::uint32_t>(steps.size()); i-- > 0;) {
    std::uint32_t end = shared;
    if (links[i]) {
      end = reader[i];
      const bool joins = end < shared && chains[end].size() < kernels::max_links &&
                         flow.pace[end] == flow.pace[i] &&
                         steps[end].outputs[0].shape == steps[i].outputs[0].shape;
      if (!joins) end = i;
      chains[end].push_back(i);
    }
    for (const Port input : steps[i].inputs) {
      std::uint32_t& known = reader[input.step];
      known = known == unread || known == end ? end : shared;
    }
  }
  return chains;
}

/// Makes the last member of a chain do the work of all. Nothing reads the others afterwards.
template <class T>
void join_chain(std::vector<Step<T>>& steps, Indices members,
                const std::vector<std::optional<Link>>& all_links) {
  std::ranges::reverse(members);
  std::vector<Port> inputs;
  const auto place_of_value = [&](Port port) {
    const auto member = std::ranges::find(members, port.step);
    if (member != members.end()) return static_cast<std::uint8_t>(member - members.begin());
    if (std::ranges::count(inputs, port) == 0) inputs.push_back(port);
    return static_cast<std::uint8_t>(members.size() +
                                     (std::ranges::find(inputs, port) - inputs.begin()));
  };
  std::vector<Link> links;
  std::string title;
  for (const std::uint32_t member : members) {
    Link& link = links.emplace_back(*all_links[member]);
    link.a = place_of_value(steps[member].inputs.front());
    link.b = place_of_value(steps[member].inputs.back());
    title += (title.empty() ? "" : " + ") + title_of(steps[member]);
  }
  Step<T>& last = steps[members.back()];
  last.module = Chain<T>(title, std::move(links));
  last.inputs = std::move(inputs);
  last.fused = std::move(title);
}

}  // namespace

template <class T>
void fuse_chains(Draft<T>& draft) {
  if (draft.backward) return;
  std::vector<Step<T>>& steps = draft.blueprint.steps;
  const std::vector<bool> fixed = fixed_steps(draft);
  std::vector<std::optional<Link>> links(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!fixed[i]) links[i] = link_of(steps[i]);
  }
  for (Indices& members : find_chains(draft, links)) {
    // A chain handles a single number faster than the module itself does.
    if (members.size() > 1 ||
        (members.size() == 1 && steps[members[0]].outputs[0].shape.size() == 1)) {
      join_chain(steps, std::move(members), links);
    }
  }
  remove_dead_steps(draft);
}

template void fuse_chains(Draft<float>&);
template void fuse_chains(Draft<double>&);

}  // namespace tickgraph::detail
