#pragma once

// Memory runs out at each allocation of an operation in turn.

#include <doctest/doctest.h>

#include <functional>
#include <new>
#include <sstream>
#include <string>

#include "support/allocations.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::testing {

/// Numbers as text that tells any two apart.
template <class Numbers>
std::string exactly(const Numbers& numbers) {
  std::string text;
  for (const auto number : numbers) text += detail::join(number, ' ');
  return text + '\n';
}

/// A graph's nodes, and its loss, weights and gradients before and after a tick, which is undone.
template <class T>
std::string behaviour_of(const Graph<T>& graph, const Var<T>& loss) {
  std::ostringstream text;
  const State<T> state = graph.state();
  for (int step = 0; step < 2; ++step) {
    graph.update();
    graph.backward(loss, 1);
    text << exactly(loss.view());
    for (const Parameter<T>& parameter : graph.parameters()) text << exactly(parameter.grad_view());
    if (step == 0) graph.tick();
  }
  text << graph;
  for (const auto& [name, weight] : graph.weights()) text << name << ' ' << exactly(weight.view());
  graph.restore(state);
  return text.str();
}

/// What a failed operation must leave behind, besides a subject on which it can be tried again.
enum class Leaves { all_as_it_was, any_state };

/// Whether `action` ends early when `refused` allocations fail after the first `granted`.
inline bool runs_out(std::size_t granted, std::size_t refused,
                     const std::function<void()>& action) {
  try {
    const MemoryShortage shortage(MemoryShortage::unlimited, granted, refused);
    action();
    return false;
  } catch (const Error& error) {
    REQUIRE_MESSAGE(std::string(error.what()).find("memory") != std::string::npos,
                    std::string(error.what()));
  } catch (const std::bad_alloc&) {
    return true;
  }
  return true;
}

/// Without the long tests, 16 or so of an operation's allocations stand for all.
constexpr std::size_t stride_through([[maybe_unused]] std::size_t allocations) {
#ifdef SAMPLED_SHORTAGES
  return 1 + allocations / 16;
#else
  return 1;
#endif
}

/// For each allocation of `operation`, on a new `Subject(arguments...)`: that one alone fails, and
/// then it and all later ones do. After a second try, the subject's `results()` must be those of
/// one that never lacked memory.
template <class Subject, class... Arguments>
void check_every_failure(const std::string& name, const std::function<void(Subject&)>& operation,
                         Leaves leaves = Leaves::all_as_it_was, const Arguments&... arguments) {
  CAPTURE(name);
  const std::string before = Subject(arguments...).results();
  Subject undisturbed(arguments...);
  const std::size_t count = allocations_in([&] { operation(undisturbed); });
  const std::string after = undisturbed.results();
  for (std::size_t granted = 0; granted < count; granted += stride_through(count)) {
    for (const bool lasting : {false, true}) {
      CAPTURE(granted);
      CAPTURE(lasting);
      Subject subject(arguments...);
      if (runs_out(granted, lasting ? MemoryShortage::unlimited : 1, [&] { operation(subject); })) {
        // Looking may repair what a second try would trip over, so only one of the two looks first.
        if (lasting && leaves == Leaves::all_as_it_was) REQUIRE(subject.results() == before);
        operation(subject);
      }
      REQUIRE(subject.results() == after);
    }
  }
}

}  // namespace tickgraph::testing
