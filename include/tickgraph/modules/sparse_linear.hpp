#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/activation.hpp"

namespace tickgraph::detail {

/// One activation for all units, or one for each. As a setting: "relu", or "relu;tanh;relu".
struct ActivationList {
  std::vector<nn::Activation> items;

  const nn::Activation& of(std::size_t unit) const { return items[items.size() == 1 ? 0 : unit]; }

  Setting to_setting() const;
  static ActivationList from_setting(const Setting& setting);
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

struct SparseLinearOptions {
  std::string name = {};
  Activation activation = {};
  bool bias = true;
  Initializer weight_initializer = "random_uniform";
  Initializer bias_initializer = "zeros";
  std::vector<Activation> activations = {};  ///< One for each unit, in place of `activation`.

  /// Units, in rising order, that have one parent and neither weight nor bias: activation(x[p]).
  std::vector<Size> relays = {};
};

/// An affine map in which each unit reads only its parents, which are positions on the last axis:
/// y[u] = activation(b[u] + the sum over its parents p of w[u, p] x[p]).
///
///     nn::SparseLinear ring({{2, 1}, {0, 2}, {1, 0}});    // three units with two parents each
///
/// Takes [..., in] and gives [..., units]. The weight is a list with an entry for each connection,
/// unit after unit, in the order given. A unit whose output has a gradient of zero passes none on,
/// even where its values or its derivative are not finite.
template <class T = float>
class SparseLinear : public Module<SparseLinear<T>, T> {
 public:
  static constexpr auto type = "SparseLinear";
  static constexpr std::size_t input_count = 1;

  SparseLinear() : SparseLinear(std::vector<std::vector<Size>>()) {}

  /// Throws if a position or the number of connections needs more than 32 bits.
  explicit SparseLinear(const std::vector<std::vector<Size>>& parents,
                        const SparseLinearOptions& options = {});

  /// Each throws if it has none. A module with nothing but relays has neither.
  const Parameter<T>& weight() const;
  const Parameter<T>& bias() const;

  void parameters(auto&& visit) {
    if (weighted()) visit("weight", weight_);
    if (weighted() && has_bias_) visit("bias", bias_);
  }
  void settings(auto&& visit) {
    visit("counts", counts_);
    visit("parents", parents_);
    visit("relays", relays_);
    visit("activation", activations_);
    visit("bias", has_bias_);
    visit("weight_initializer", weight_initializer_);
    visit("bias_initializer", bias_initializer_);
  }

  bool row_wise(std::size_t rank) const { return rank >= 2; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const;

 private:
  bool weighted() const { return counts_.size() > relays_.size(); }

  std::vector<std::uint32_t> counts_;   ///< Of each unit's parents.
  std::vector<std::uint32_t> parents_;  ///< Unit after unit.
  std::vector<std::uint32_t> relays_;
  detail::ActivationList activations_;
  bool has_bias_;
  Parameter<T> weight_;
  Parameter<T> bias_;
  Initializer weight_initializer_;
  Initializer bias_initializer_;
};

}  // namespace tickgraph::nn
