#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// The matrix product of two inputs, as NumPy's `matmul` has it.
///
/// Takes [..., rows, depth] and [..., depth, columns], and gives [..., rows, columns]. The leading
/// axes broadcast. An input with one axis is a row on the left and a column on the right, and the
/// result then lacks that axis.
template <class T = float>
class MatMul : public Module<MatMul<T>, T> {
 public:
  static constexpr auto type = "MatMul";
  static constexpr bool stores_gradients = true;
  static constexpr std::size_t input_count = 2;

  double operations(const Forward<T>& c) const;
  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
};

}  // namespace tickgraph::nn
