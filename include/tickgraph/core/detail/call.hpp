#pragma once

// The memory behind a module's contexts. It is here only so that their accessors can be inlined.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "tickgraph/core/mode.hpp"
#include "tickgraph/core/random.hpp"
#include "tickgraph/core/view.hpp"

namespace tickgraph::detail {

/// One array and its gradient.
template <class T>
struct Slot {
  T* data = nullptr;
  std::size_t size = 0;
  T* gradient = nullptr;              ///< Null unless the gradient is wanted.
  bool first = false;                 ///< The gradient's memory holds nothing yet.
  bool claimed = false;               ///< The call about to run has been given this gradient once.
  std::uint8_t open_axes = 0;         ///< One bit for each axis that was declared as `any`.
  bool tracked = false;               ///< The user wants this gradient kept.
  std::uint32_t gradient_buffer = 0;  ///< Which of its owner's buffers `gradient` points into.
  Shape shape;

  View<T> view() const { return {data, shape, size}; }
  Gradient<T> gradient_view() const {
    return gradient == nullptr ? Gradient<T>() : Gradient<T>({gradient, shape, size}, first);
  }
};

/// The base of a call that probes are watching.
struct AnySite {};

/// What the calls of one graph have in common.
struct Environment {
  std::byte* scratch = nullptr;
  const AnySite* site = nullptr;  ///< The call under way, if probes are watching it.
  std::size_t moment = any;       ///< In a Scan: the step under way.
  bool backward_follows = true;
  bool learns = true;  ///< A backward gives the parameters their gradients.
  bool training = false;
  bool hold_statistics = false;
  bool hold_noise = false;
  bool drew_freely = false;  ///< Noise was drawn while it was not held.
  Seed held_draw;            ///< Takes the place of each call's draw count while noise is held.
};

struct Local {
  virtual ~Local() = default;

  /// Its value as bytes, or none if a copy of those would not be a copy of it.
  virtual std::span<std::byte> bytes() = 0;
};

template <class Value>
struct LocalOf final : Local {
  std::span<std::byte> bytes() override {
    if (!std::is_trivially_copyable_v<Value>) return {};
    return std::as_writable_bytes(std::span(std::addressof(value), 1));
  }

  Value value{};
};

/// What a module has computed from its weights.
struct DerivedMemory {
  /// Calls of one schedule may share it. This costs a node half of what a shared pointer would.
  struct Release {
    void operator()(DerivedMemory* derived) const {
      if (--derived->calls == 0) std::default_delete<DerivedMemory>()(derived);
    }
  };

  virtual ~DerivedMemory() = default;

  std::size_t calls = 1;
  std::byte* memory = nullptr;
  std::size_t form = 0;
  bool fresh = false;  ///< No weight has changed since the memory was filled.
};

/// One application of a module: everything that the module itself must not hold.
template <class T>
struct Call {
  Slot<T>* const* inputs = nullptr;
  Slot<T>* outputs = nullptr;
  std::uint32_t input_count = 0;
  std::uint32_t output_count = 0;
  Environment* environment = nullptr;
  std::byte* saved = nullptr;
  std::unique_ptr<Local> local;
  std::unique_ptr<DerivedMemory, DerivedMemory::Release> derived;
  Seed seed;
  std::uint64_t draws = 0;
  Mode mode = Mode::follow;
  bool draws_noise = false;
  bool drew = false;       ///< Its outputs may hold noise.
  bool drew_held = false;  ///< Its last draw was the held one.
  bool read_mode = false;  ///< The module has asked whether it trains, so its result may differ.
  bool infers_inside = false;  ///< It holds a node with weights that is pinned to inference.

  bool infers() const { return infers_inside || !training(); }
  bool training() const {
    return mode == Mode::follow ? environment->training : mode == Mode::training;
  }
};

}  // namespace tickgraph::detail
