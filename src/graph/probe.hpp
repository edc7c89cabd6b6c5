#pragma once

// How the profiler and the NaN trap see the calls of a graph's modules, and those inside a Scan.

#include <span>

#include "core/invoke.hpp"
#include "graph/node.hpp"

namespace tickgraph::detail {

template <class T>
struct Blueprint;
template <class T>
struct Site;

/// Is called around every forward and backward. If `after` throws, that call counts as failed.
template <class T>
struct Probe {
  virtual ~Probe() = default;
  virtual void before(const Site<T>& site) = 0;
  virtual void after(const Site<T>& site) = 0;
};

/// One call under probes: of a node's module, or of a step of a body that this module runs.
template <class T>
struct Site : AnySite {
  std::span<Probe<T>* const> probes;
  Node<T>& node;
  const AnyModule<T>& module;
  Call<T>& call;
  bool backward;

  // Of a step.
  const Site* outer = nullptr;
  const Blueprint<T>* body = nullptr;
  std::uint32_t step = 0;

  void run() const {
    for (Probe<T>* probe : probes) probe->before(*this);
    call.environment->site = this;
    try {
      backward ? run_backward(module, call) : run_forward(erased(module), call);
    } catch (...) {
      call.environment->site = nullptr;
      throw;
    }
    call.environment->site = nullptr;
    for (std::size_t i = probes.size(); i-- > 0;) probes[i]->after(*this);
  }
};

}  // namespace tickgraph::detail
