#pragma once

#include <string>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

struct EmbeddingOptions {
  std::string name = {};
  Initializer weight_initializer = "random_uniform";
};

/// Looks up a row of the weight for each token id: y[..., :] = W[id[...], :].
///
/// Takes ids of any shape [...] and gives [..., features]. An id must be a whole number below
/// `tokens`, which in `float` is at most 2^24. W is [tokens, features], so a `Linear` with
/// `transposed` can tie to it. The ids get no gradient.
template <class T = float>
class Embedding : public Module<Embedding<T>, T> {
 public:
  static constexpr auto type = "Embedding";
  static constexpr std::size_t input_count = 1;

  Embedding() : Embedding(1, 1) {}
  Embedding(Size tokens, Size features, const EmbeddingOptions& options = {});

  const Parameter<T>& weight() const { return weight_; }

  /// Makes the two parameters one, with the values of `other`; see `Weight::tie`.
  void tie_weight(const Parameter<T>& other) const { weight_.tie(other); }

  void parameters(auto&& visit) { visit("weight", weight_); }
  void settings(auto&& visit) {
    visit("tokens", tokens_);
    visit("features", features_);
    visit("weight_initializer", weight_initializer_);
  }
  bool passes_gradient(std::size_t /*input*/) const { return false; }

  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  Size tokens_;
  Size features_;
  Initializer weight_initializer_;
  Parameter<T> weight_;
};

}  // namespace tickgraph::nn
