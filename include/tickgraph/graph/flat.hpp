#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tickgraph/core/parameter.hpp"

namespace tickgraph {
namespace detail {
template <class T>
struct FlatState;
template <class T>
struct FlatAccess;
}  // namespace detail

/// A shared handle to parameters that lie in one contiguous buffer: tied ones once, no padding.
///
/// The modules' own weights are this buffer. While any handle to it lives, a new tie, or a node
/// that brings a new parameter to a flattened graph, is an error. It may outlive its graphs.
template <class T = float>
class Flat {
 public:
  struct Entry {
    std::string name;
    std::size_t offset = 0;
    Shape shape;
    Parameter<T> parameter;
  };

  /// The values, open for writing in place. Until it ends, evaluating a graph that reads them
  /// throws; when it ends, what depends on them is stale.
  class Edit : public std::span<T> {
   public:
    Edit(const Edit&) = delete;
    Edit& operator=(const Edit&) = delete;
    ~Edit();

   private:
    friend class Flat;
    explicit Edit(const Flat& flat);

    std::shared_ptr<detail::FlatState<T>> state_;
  };

  // Copied, never moved, so that a handle is never empty.
  Flat(const Flat&) = default;
  Flat& operator=(const Flat&) = default;
  ~Flat() = default;

  std::size_t size() const;

  /// Each parameter, in the order of the buffer, which is that of first use. The list lasts as
  /// long as a handle does. That of a graph also lasts until a `flatten` of it gives another list.
  const std::vector<Entry>& layout() const;

  std::span<const T> values() const;

  /// The same length and offsets as the values.
  std::span<T> gradients() const;
  void zero_gradients() const;

  /// Copies `size()` values in. Only what depends on a parameter that differs goes stale.
  void assign(std::span<const T> values) const;

  [[nodiscard]] Edit edit() const { return Edit(*this); }

  /// A raw pointer for C libraries. After writing through it, call `touch`.
  T* data() const;
  void touch() const;

 private:
  friend struct detail::FlatAccess<T>;
  explicit Flat(std::shared_ptr<detail::FlatState<T>> state);

  std::shared_ptr<detail::FlatState<T>> state_;
};

/// Puts these parameters into one buffer. Their values, gradients and ties survive.
///
/// Parameters that already form one run of a buffer get a view of that run. Any other overlap with
/// a flat vector that is still in use is an error.
template <class T>
Flat<T> flatten(const std::vector<Parameter<T>>& parameters);

template <class T>
Flat<T> flatten(std::initializer_list<Parameter<T>> parameters) {
  return flatten(std::vector<Parameter<T>>(parameters));
}

}  // namespace tickgraph
