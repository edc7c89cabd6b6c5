#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <vector>

#include "tickgraph/nn/detail/var_list.hpp"

namespace tickgraph::nn {

struct SubgraphOptions {
  std::string name = {};
};

/// The part of a graph between some Vars and others, used like a module.
///
///     auto body = g.child();
///     auto u = body.input("u", {tg::any, 3});
///     nn::Subgraph encoder(u, nn::LSTM(32)(u), {.name = "encoder"});
///     auto code = encoder(x);
///
/// Applying it copies that part into the graph of x as ordinary nodes, with "encoder." in front of
/// every name; an unnamed one gets a number. The parameters are shared with the body and between
/// applications. Each application has its own delays, which start at their initial values. A Var
/// whose name an earlier application has taken gets none.
template <class T = float>
class Subgraph {
 public:
  using value_type = T;

  /// Each takes a Var or a list. It records what the outputs need, through delays too, so later
  /// changes to the body do not reach it. Throws if that includes an input that is not listed.
  Subgraph(const detail::VarList<T>& inputs, const detail::VarList<T>& outputs,
           const SubgraphOptions& options = {});

  const std::string& name() const { return name_; }

  /// A copy under another name. It shares the weights.
  [[nodiscard]] Subgraph named(const std::string& name) const;

  /// Its parameters and statistics, under their names in the body.
  std::vector<NamedWeight<T>> weights() const;

  /// Adds the nodes, and returns the outputs. Throws, and adds nothing, if the inputs do not fit.
  std::vector<Var<T>> operator()(const std::vector<Var<T>>& inputs) const;

  /// The same where there is one output.
  template <std::same_as<Var<T>>... Vars>
  Var<T> operator()(const Vars&... inputs) const {
    return only_output({inputs...});
  }

 private:
  struct Body;

  std::string place() const;
  Var<T> only_output(const std::vector<Var<T>>& inputs) const;

  std::string name_;
  std::shared_ptr<const Body> body_;
};

template <class Vars, class T = detail::ValueTypeOf<Vars>>
Subgraph(const Vars&, const std::type_identity_t<detail::VarList<T>>&, const SubgraphOptions& = {})
    -> Subgraph<T>;

template <class T>
Subgraph(std::initializer_list<Var<T>>, const std::type_identity_t<detail::VarList<T>>&,
         const SubgraphOptions& = {}) -> Subgraph<T>;

}  // namespace tickgraph::nn
