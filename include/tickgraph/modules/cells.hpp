#pragma once

// One step of a recurrent layer, as a function of the state. `RNN`, `LSTM` and `GRU` wire these to
// delays; use a cell itself for any other wiring.
//
// A cell takes z = x W + b, which a `Linear` gives, in place of x. That product needs no state, so
// a `Scan` takes it for all steps at once. z is [..., gates * units], with the gates side by side,
// and a state is [..., units]. U, the parameter "recurrent_weight", is [units, gates * units].

#include <optional>
#include <string>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/activation.hpp"

namespace tickgraph::detail {

template <class T>
struct CellAccess;

/// The weights of the Linear before a cell, where a schedule has made one step of the two.
template <class T>
struct Projection {
  std::optional<Parameter<T>> weight;
  std::optional<Parameter<T>> bias;
};

template <class Derived, class T>
class Cell : public Module<Derived, T> {
 public:
  static constexpr bool stores_gradients = true;

  const Parameter<T>& recurrent_weight() const { return weight_; }

  void parameters(auto&& visit) {
    visit("recurrent_weight", weight_);
    if (projection_.weight) visit("weight", *projection_.weight);
    if (projection_.bias) visit("bias", *projection_.bias);
  }
  void settings(auto&& visit) {
    visit("units", units_);
    visit("recurrent_initializer", initializer_);
  }
  bool row_wise(std::size_t rank) const { return rank >= 2; }

  double operations(const Forward<T>& c) const { return 2.0 * c.input(0).size() * units_; }

 protected:
  Cell(const std::string& name, Size units, const Initializer& initializer)
      : Module<Derived, T>(name), units_(units), initializer_(initializer) {}

  std::size_t units() const { return units_; }
  const Projection<T>& projection() const { return projection_; }

  /// Checks the inputs, and declares U and the next states. Returns the size of a state.
  std::size_t setup_cell(Setup<T>& s, std::size_t gates) const;

 private:
  friend struct CellAccess<T>;

  Size units_;
  Parameter<T> weight_;
  Initializer initializer_;
  Projection<T> projection_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

struct RNNCellOptions {
  std::string name = {};
  Activation activation = "tanh";
  Initializer recurrent_initializer = "orthogonal";
};

/// Elman's cell. Takes (z, h) and gives h' = activation(z + h U).
template <class T = float>
class RNNCell : public detail::Cell<RNNCell<T>, T> {
 public:
  static constexpr auto type = "RNNCell";
  static constexpr std::size_t input_count = 2;

  RNNCell() : RNNCell(1) {}
  explicit RNNCell(Size units, const RNNCellOptions& options = {});

  void settings(auto&& visit) {
    RNNCell::Cell::settings(visit);
    visit("activation", activation_);
  }

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  Activation activation_;
};

struct LSTMCellOptions {
  std::string name = {};
  Initializer recurrent_initializer = "orthogonal";
};

/// Takes (z, h, c) and gives (h', c'). The order of the gates is PyTorch's and Keras's.
///
///     [i, f, g, o] = z + h U
///     c' = sigmoid(f) * c + sigmoid(i) * tanh(g)
///     h' = sigmoid(o) * tanh(c')
template <class T = float>
class LSTMCell : public detail::Cell<LSTMCell<T>, T> {
 public:
  static constexpr auto type = "LSTMCell";
  static constexpr std::size_t input_count = 3;
  static constexpr std::size_t output_count = 2;

  LSTMCell() : LSTMCell(1) {}
  explicit LSTMCell(Size units, const LSTMCellOptions& options = {});

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  [[gnu::noinline]] void forward_batch(Forward<T>& c) const;
};

struct GRUCellOptions {
  std::string name = {};
  bool reset_after = true;  ///< As in PyTorch and Keras. The first GRU had the gate before.
  bool bias = true;         ///< Whether there is a bn. Only `reset_after` has one.
  Initializer recurrent_initializer = "orthogonal";
};

/// Takes (z, h) and gives h'. The gates are reset, update and candidate, as in PyTorch; Keras has
/// the first two the other way round. bn, the parameter "recurrent_bias", is [units].
///
///     r  = sigmoid(zr + h Ur)
///     u  = sigmoid(zu + h Uu)
///     n  = tanh(zn + r * (h Un + bn))    or, without `reset_after`, tanh(zn + (r * h) Un)
///     h' = u * h + (1 - u) * n
template <class T = float>
class GRUCell : public detail::Cell<GRUCell<T>, T> {
 public:
  static constexpr auto type = "GRUCell";
  static constexpr std::size_t input_count = 2;

  GRUCell() : GRUCell(1) {}
  explicit GRUCell(Size units, const GRUCellOptions& options = {});

  /// Throws if it has none.
  const Parameter<T>& recurrent_bias() const;

  void parameters(auto&& visit) {
    GRUCell::Cell::parameters(visit);
    if (has_bias()) visit("recurrent_bias", bias_);
  }
  void settings(auto&& visit) {
    GRUCell::Cell::settings(visit);
    visit("reset_after", reset_after_);
    visit("bias", wants_bias_);
  }

  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  bool has_bias() const { return reset_after_ && wants_bias_; }
  [[gnu::noinline]] void forward_batch(Forward<T>& c) const;

  bool reset_after_;
  bool wants_bias_;
  Parameter<T> bias_;
};

}  // namespace tickgraph::nn
