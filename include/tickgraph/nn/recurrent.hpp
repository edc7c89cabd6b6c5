#pragma once

// Recurrent layers, one time step at a time: a `Linear`, a cell of "modules/cells.hpp", and delays
// that start at zero. Set the input, read the output, then tick. `Scan` runs one over sequences.
//
//     auto h = nn::LSTM(32, {.name = "lstm"})(x);    // [batch, in] to [batch, 32]
//
// x may also be [in]. The delays are the Vars "lstm.h" and, for an LSTM, "lstm.c". Applying a layer
// again shares its parameters, and adds delays of its own, which have no names. The parameters:
//
//     lstm.weight              [in, gates * units]      PyTorch's weight_ih, transposed
//     lstm.bias                [gates * units]          bias_ih + bias_hh
//     lstm.recurrent_weight    [units, gates * units]   weight_hh, transposed
//     gru.recurrent_bias       [units]                  the last third of bias_hh
//
// A GRU's `bias` leaves out that last third. Keras's kernel and recurrent_kernel have our shapes.

#include <string>
#include <vector>

#include "tickgraph/graph/var.hpp"
#include "tickgraph/modules/cells.hpp"
#include "tickgraph/modules/linear.hpp"

namespace tickgraph::detail {

template <class Derived, class CellType>
class Recurrent {
  using T = typename CellType::value_type;

 public:
  using value_type = T;

  const std::string& name() const { return name_; }

  /// A copy under another name. It shares the weights.
  [[nodiscard]] Derived named(const std::string& name) const;

  const Parameter<T>& weight() const { return projection_.weight(); }
  const Parameter<T>& recurrent_weight() const { return cell_.recurrent_weight(); }

  /// Throws if it has none.
  const Parameter<T>& bias() const { return projection_.bias(); }

  /// Its parameters, under their names within the layer.
  std::vector<NamedWeight<T>> weights() const;

  /// Adds the nodes, and returns the next h. Throws, and adds nothing, if x does not fit.
  Var<T> operator()(const Var<T>& x) const;
  template <class Other>
  Var<Other> operator()(const Var<Other>& x) const {
    detail::require_one_type<T, Other>();
    return x;
  }

 protected:
  template <class Options>
  Recurrent(Size units, std::size_t gates, const Options& options, CellType cell);

  const CellType& cell() const { return cell_; }

 private:
  std::string name_;
  Size units_;
  nn::Linear<T> projection_;
  CellType cell_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

struct RNNOptions {
  std::string name = {};
  Activation activation = "tanh";
  bool bias = true;
  Initializer weight_initializer = {};
  Initializer recurrent_initializer = "orthogonal";
  Initializer bias_initializer = "zeros";
};

/// Elman's layer, with one gate; see `RNNCell`.
template <class T = float>
class RNN : public detail::Recurrent<RNN<T>, RNNCell<T>> {
 public:
  explicit RNN(Size units, const RNNOptions& options = {});
};

struct LSTMOptions {
  std::string name = {};
  bool bias = true;
  Initializer weight_initializer = {};
  Initializer recurrent_initializer = "orthogonal";
  Initializer bias_initializer = "zeros";
};

/// Its gates are input, forget, candidate and output; see `LSTMCell`.
template <class T = float>
class LSTM : public detail::Recurrent<LSTM<T>, LSTMCell<T>> {
 public:
  explicit LSTM(Size units, const LSTMOptions& options = {});
};

struct GRUOptions {
  std::string name = {};
  bool reset_after = true;  ///< As in PyTorch and Keras. The first GRU had the gate before.
  bool bias = true;
  Initializer weight_initializer = {};
  Initializer recurrent_initializer = "orthogonal";
  Initializer bias_initializer = "zeros";
};

/// Its gates are reset, update and candidate; see `GRUCell`.
template <class T = float>
class GRU : public detail::Recurrent<GRU<T>, GRUCell<T>> {
 public:
  explicit GRU(Size units, const GRUOptions& options = {});

  /// Throws if it has none.
  const Parameter<T>& recurrent_bias() const { return this->cell().recurrent_bias(); }
};

}  // namespace tickgraph::nn
