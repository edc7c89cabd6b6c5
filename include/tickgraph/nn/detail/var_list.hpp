#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include "tickgraph/graph/var.hpp"

namespace tickgraph::detail {

template <class T>
struct Blueprint;

/// An argument that is one Var or several.
template <class T>
struct VarList {
  VarList(const Var<T>& var) : vars{var} {}
  VarList(std::initializer_list<Var<T>> list) : vars(list) {}
  VarList(std::vector<Var<T>> list) : vars(std::move(list)) {}

  std::vector<Var<T>> vars;
};

/// For deduction guides: the type in which a Var, or a list of them, works.
template <class T>
T value_type_of(const Var<T>&);
template <class T>
T value_type_of(const std::vector<Var<T>>&);

template <class Vars>
using ValueTypeOf = decltype(value_type_of(std::declval<Vars>()));

}  // namespace tickgraph::detail
