#pragma once

#include <string>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

struct DropoutOptions {
  std::string name = {};
};

/// In training, zeroes each value with probability `rate`, and divides the others by 1 - rate.
/// Outside training, y = x.
///
/// Each forward draws a mask, which its backward uses too. The masks follow from the seed of the
/// graph, and are the same in both types, on every processor and with any number of threads.
template <class T = float>
class Dropout : public Module<Dropout<T>, T> {
 public:
  static constexpr auto type = "Dropout";
  static constexpr std::size_t input_count = 1;
  static constexpr bool draws_noise = true;
  static constexpr bool stores_gradients = true;

  Dropout() : Dropout(0.5) {}
  explicit Dropout(double rate, const DropoutOptions& options = {})
      : Module<Dropout, T>(options.name), rate_(rate) {}

  void settings(auto&& visit) { visit("rate", rate_); }
  bool overwrites(std::size_t /*input*/) const { return true; }

  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  double rate_;
};

}  // namespace tickgraph::nn
