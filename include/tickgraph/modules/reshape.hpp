#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// The same values, in row-major order, under another shape.
///
/// The last `any` (or -1) in the shape takes what is left over. An earlier one keeps the input's
/// size at its position, so {any, any, 2, 4} splits the features of [batch, time, 8].
template <class T = float>
class Reshape : public Module<Reshape<T>, T> {
 public:
  static constexpr auto type = "Reshape";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  explicit Reshape(const Shape& shape = {any}) : shape_(shape) {}

  void settings(auto&& visit) { visit("shape", shape_); }

  bool overwrites(std::size_t /*input*/) const { return true; }
  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  Shape shape_;
};

/// Joins every axis but the first: takes [batch, ...] and gives [batch, features].
template <class T = float>
struct Flatten : Module<Flatten<T>, T> {
  static constexpr auto type = "Flatten";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  bool overwrites(std::size_t /*input*/) const { return true; }
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
};

}  // namespace tickgraph::nn
