#pragma once

#include "transform/derivative/session.hpp"

namespace tickgraph::detail {

/// Makes nodes that do for many directions at once what a description does for one. The directions
/// lie along a further axis: the first, or by rows the second, so that the batch stays in front.
template <class T>
class Directions {
 public:
  /// The description is among the nodes from `first_id` on.
  Directions(Session<T>& session, std::size_t axis, std::size_t first_id)
      : session_(session), axis_(axis), first_id_(first_id) {}

  /// Says that `all` holds the values of `one` in every direction.
  void seed(const Var<T>& one, const Var<T>& all);

  /// The values of these Vars in every direction. An empty Var stays empty.
  Vars<T> all(const Vars<T>& ones);

  /// The same, but a Var that is the same in every direction stays as it is.
  Vars<T> where_they_differ(const Vars<T>& ones);

  /// The sum of its values over the directions. What is linear is applied to the sum, once, and not
  /// to each direction.
  Var<T> summed(const Var<T>& one);

 private:
  std::size_t axis_in(const Var<T>& one) const { return std::min(axis_, one.shape().rank()); }
  void add(Node<T>& node);
  AnyModule<T> directed_module(Node<T>& node, const Vars<T>& all, Vars<T>& inputs);
  bool align(const Var<T>& output, const Vars<T>& all, Vars<T>& inputs);
  void add_sum(Node<T>& node, VarMap<T>& sums);

  Session<T>& session_;
  std::size_t axis_;
  std::size_t first_id_;
  Length<T> count_;
  VarMap<T> all_;
};

}  // namespace tickgraph::detail
