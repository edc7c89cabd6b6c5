// A file does not say which axis is time, so the option `streaming` tries the likely ones.

#include <algorithm>

#include "onnx/plan.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// By step: whether its values reach the sequence of a Scan.
std::vector<bool> feeding_scans(const Net& net) {
  std::vector<bool> feeds(net.steps.size());
  for (std::size_t i = feeds.size(); i-- > 0;) {
    const Step& step = net.steps[i];
    if (step.type == "Scan") {
      feeds[step.inputs[0].step] = true;
    } else if (feeds[i] && step.type != "Positions") {
      for (const Port port : step.inputs) feeds[port.step] = true;
    }
  }
  return feeds;
}

/// By input: `axis` if it has that as time, or else `any`. Free sizes go before the longest. `may`
/// says by step which inputs come into question.
Order inputs_along(const Plan& plan, std::size_t axis, const std::vector<bool>& may) {
  Order sizes;
  for (const Net::End& input : plan.net.inputs) {
    const Shape& shape = plan.net.steps[input.port.step].shapes[0];
    sizes.push_back(may[input.port.step] && axis < shape.rank() ? shape[axis] : 0);
  }
  const std::size_t longest = sizes.empty() ? 0 : std::ranges::max(sizes);
  for (std::size_t& size : sizes) size = size == longest && size != 0 ? axis : any;
  return sizes;
}

}  // namespace

std::vector<Order> time_candidates(const Plan& plan) {
  std::vector<std::pair<int, Order>> ranked;
  const auto consider = [&](std::size_t axis, const std::vector<bool>& may) {
    Order axes = inputs_along(plan, axis, may);
    if (std::ranges::count(ranked, axes, &std::pair<int, Order>::second) > 0) return;
    const auto timed = std::ranges::find(axes, axis);
    if (timed == axes.end()) return;
    const Port port = plan.net.inputs[static_cast<std::size_t>(timed - axes.begin())].port;
    const bool is_free = plan.net.steps[port.step].shapes[0][axis] == any;
    ranked.emplace_back((plan.likely_time_axes.contains(axis) ? 2 : 0) + (is_free ? 1 : 0),
                        std::move(axes));
  };
  const std::vector<bool> feeds = feeding_scans(plan.net);
  // Any model would stream along its batch, so the first axis needs a recurrent node to speak for
  // it.
  for (std::size_t axis = 4; axis-- > (plan.recurrent ? 0 : 1);) {
    consider(axis, feeds);
    consider(axis, std::vector<bool>(plan.net.steps.size(), true));
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<int, Order>::first);
  std::vector<Order> candidates;
  for (auto& [rank, axes] : ranked) {
    // A recurrent node refuses any wrong axis. Without one, a wrong axis might pass unnoticed.
    if (plan.recurrent || rank == ranked[0].first) candidates.push_back(std::move(axes));
  }
  return candidates;
}

TimeAxis time_axis_of(const Plan& plan, const Order& axes, std::size_t size) {
  TimeAxis time;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Net::End& input = plan.net.inputs[i];
    if (axes[i] == any || plan.net.steps[input.port.step].shapes[0][axes[i]] != size) continue;
    time.axis = axes[i];
    time.inputs.insert(input.name);
  }
  return time;
}

bool differ_only_in_shapes(const Plan& a, const Plan& b) {
  const auto same_numbers = [](const SharedTensor& x, const SharedTensor& y) {
    return x == y || (x && y && x->bytes == y->bytes);
  };
  const auto same_step = [&](const Step& x, const Step& y) {
    return x.type == y.type && x.inputs == y.inputs && same_numbers(x.values, y.values) &&
           (x.type == "Reshape" || x.settings == y.settings) &&
           // A loop's body could hold anything. That of a recurrent node holds only its weights.
           (!x.body || x.body->steps.back().type.ends_with("Cell"));
  };
  return std::ranges::equal(a.net.steps, b.net.steps, same_step) &&
         std::ranges::equal(a.weights, b.weights, same_numbers, &StoredWeight::tensor,
                            &StoredWeight::tensor);
}

}  // namespace tickgraph::formats::onnx
