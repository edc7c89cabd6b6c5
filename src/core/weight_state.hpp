#pragma once

// The shared object behind every handle to a weight, and the way in which graphs hear of it.

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/buffer.hpp"
#include "tickgraph/core/parameter.hpp"

namespace tickgraph::detail {

enum class WeightEvent : std::uint8_t {
  written,     ///< New values, perhaps at a new address.
  moved,       ///< A module in training is moving the statistic.
  relocated,   ///< The same values at a new address.
  edit_began,  ///< The values are open for writing in place.
  edit_ended,
};

/// Memory for values and gradients: one weight's own, or a flat buffer that many share.
struct WeightStorage {
  Buffer values;
  Buffer gradients;
};

template <class T>
class Watcher;

template <class T>
struct WeightState : WeightCell<T> {
  std::string name;
  bool is_parameter = true;
  std::shared_ptr<WeightStorage> storage;  ///< Null until the weight is ready.
  Initializer initializer;
  Seed seed;
  Buffer staging;  ///< An expression is evaluated here first, since it may read the weight.

  std::atomic<std::uint32_t> flat_handles = 0;
  std::uint32_t open_edits = 0;

  std::vector<std::weak_ptr<WeightCell<T>>> tied_here;
  std::mutex watchers_mutex;  ///< Graphs on different threads attach and detach at once.
  Watcher<T>* watchers = nullptr;

  /// "parameter 'hidden.weight'", for messages.
  std::string place() const;

  /// Makes the weight ready, with `storage.values` as its values.
  void adopt(std::shared_ptr<WeightStorage> own, const Shape& own_shape);

  /// Allocates a zero gradient if there is none yet. Inference never needs one.
  void ensure_gradient();

  void notify(WeightEvent event) const;
};

template <class T>
struct WeightAccess {
  static WeightState<T>& state(const Weight<T>& weight) {
    return static_cast<WeightState<T>&>(weight.cell());
  }

  /// What a handle has in common with its copies, but not with handles that were tied to it.
  static const void* origin(const Weight<T>& weight) { return weight.cell_.get(); }
};

template <class T>
WeightState<T>& state_of(const Weight<T>& weight) {
  return WeightAccess<T>::state(weight);
}

/// A new weight with the same name, values, frozen flag and initializer.
template <class T>
Weight<T> duplicate(const Weight<T>& weight);

/// Storage whose values an initializer has drawn.
template <class T>
std::shared_ptr<WeightStorage> draw(const Initializer& initializer, const Shape& shape, Seed seed);

/// Hears of every change to a weight, through later ties too, for as long as it lives.
template <class T>
class Watcher {
 public:
  explicit Watcher(const Weight<T>& weight);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  virtual ~Watcher();

  const Weight<T>& weight() const { return weight_; }

  /// The weight's next watcher, or null. Hold its `watchers_mutex`.
  const Watcher* next() const { return next_; }

 private:
  friend struct WeightState<T>;
  friend class Weight<T>;

  virtual void notify(WeightEvent event) = 0;

  void attach(WeightState<T>& state);

  Weight<T> weight_;
  Watcher* next_ = nullptr;
  Watcher** link_ = nullptr;  ///< The pointer that points here.
};

}  // namespace tickgraph::detail
