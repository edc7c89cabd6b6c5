#include "tickgraph/modules/cells.hpp"

#include <algorithm>

#include "common.hpp"
#include "fused_activation.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/gates.hpp"
#include "kernels/product.hpp"
#include "kernels/reduce.hpp"

namespace tickgraph {

template <class Derived, class T>
std::size_t detail::Cell<Derived, T>::setup_cell(Setup<T>& s, std::size_t gates) const {
  require_positive("units", units_);
  const std::size_t width = Shape{gates, units_}.size();
  Shape shape = s.input(0);
  require_an_axis(shape);
  if (!matches(shape.back(), width)) {
    throw Error("the first input is x W + b, so its last axis must be ", width, ", got shape ",
                shape);
  }
  shape.back() = units_;
  for (std::size_t i = 1; i < s.input_count(); ++i) {
    const Shape& state = s.input(i);
    if (!shape.matches(state)) {
      const bool batch_differs = shape.rank() > 1 && state.rank() > 1 && shape[0] != state[0];
      throw Error("the state must have shape ", shape, ", got ", state,
                  batch_differs ? "; reset(batch) changes the batch size of delays" : "");
    }
    s.output(shape);
  }
  s.parameter(weight_, {units_, width}, initializer_);
  return shape.size();
}

namespace nn {
namespace {

using detail::FusedActivation;
using detail::write_of;
using kernels::Write;

/// The product y = x U[:, first gate to last gate], where y has the columns of all gates.
template <class T>
struct RecurrentProduct {
  RecurrentProduct(const Context<T>& c, const Parameter<T>& weight)
      : u(c.value(weight).data()),
        units(c.value(weight).shape()[0]),
        width(c.value(weight).shape()[1]),
        rows(detail::rows_of(c.input(0).shape())),
        columns(width) {}

  RecurrentProduct gates(std::size_t begin, std::size_t end) const {
    RecurrentProduct part = *this;
    part.first = begin * units;
    part.columns = (end - begin) * units;
    return part;
  }

  void forward(const T* x, T* y) const {
    kernels::multiply<T>({rows, columns, units, {x, units}, {u + first, width}, y + first, width});
  }
  void input_gradient(kernels::Factor<T> dy, T* dx, Write write) const {
    if (dx == nullptr) return;
    kernels::multiply<T>({rows, units, columns, dy, {u + first, width, true}, dx, units, write});
  }
  void weight_gradient(const T* x, kernels::Factor<T> dy, const Gradient<T>& du) const {
    if (!du) return;
    kernels::multiply<T>(
        {units, columns, rows, {x, units, true}, dy, du.data() + first, width, write_of(du)});
  }

  /// Both gradients of h U, where h is the cell's second input.
  void backward(const Backward<T>& c, const Parameter<T>& weight, const T* dy) const {
    const auto dh = c.input_grad(1);
    input_gradient({dy, width}, dh.data(), write_of(dh));
    weight_gradient(c.input(1).data(), {dy, width}, c.grad(weight));
  }

  const T* u;
  std::size_t units;
  std::size_t width;
  std::size_t rows;
  std::size_t first = 0;
  std::size_t columns;
};

/// Where to store the gradient of z, which the products then read: in its own place if that is
/// free.
template <class T>
T* place_for_dz(const Backward<T>& c) {
  return c.input_grad(0).first() ? c.input_grad(0).data() : c.scratch();
}

template <class T>
void deliver_dz(const Backward<T>& c, const T* values) {
  const auto dz = c.input_grad(0);
  if (dz && dz.data() != values) kernels::scale<T>(1, values, dz.data(), dz.size(), write_of(dz));
}

template <class T>
kernels::LstmStep<T> lstm_step(const Context<T>& c, const RecurrentProduct<T>& product) {
  return {product.rows, product.units, c.saved(), c.saved() + c.input(0).size(), c.input(2).data()};
}

template <class T>
kernels::GruStep<T> gru_step(const Context<T>& c, const RecurrentProduct<T>& product,
                             bool reset_after) {
  return {.rows = product.rows,
          .units = product.units,
          .reset_after = reset_after,
          .gates = c.saved(),
          .inner = c.saved() + c.input(0).size(),
          .h = c.input(1).data()};
}

}  // namespace

template <class T>
RNNCell<T>::RNNCell(Size units, const RNNCellOptions& options)
    : RNNCell::Cell(options.name, units, options.recurrent_initializer),
      activation_(options.activation) {}

template <class T>
void RNNCell<T>::setup(Setup<T>& s) const {
  const std::size_t size = this->setup_cell(s, 1);
  s.save(FusedActivation(activation_).saved_size(size));
  s.scratch(size);
}

template <class T>
void RNNCell<T>::forward(Forward<T>& c) const {
  const auto next = c.output(0);
  const std::size_t units = this->units();
  const FusedActivation activation(activation_);
  T* sum = activation.target(c.saved(), next.data());
  std::ranges::copy(c.input(0), sum);
  kernels::multiply<T>({.rows = detail::rows_of(next.shape()),
                        .columns = units,
                        .depth = units,
                        .a = {c.input(1).data(), units},
                        .b = {c.value(this->recurrent_weight()).data(), units},
                        .c = sum,
                        .c_stride = units,
                        .write = Write::add,
                        .activation = activation.in_store()});
  activation.finish(c.saved(), next.data(), next.size());
}

template <class T>
void RNNCell<T>::backward(Backward<T>& c) const {
  const auto next = c.output(0);
  const T* dz =
      FusedActivation(activation_)
          .backward(c.saved(), next.data(), c.output_grad(0).data(), place_for_dz(c), next.size());
  RecurrentProduct(c, this->recurrent_weight()).backward(c, this->recurrent_weight(), dz);
  deliver_dz(c, dz);
}

template <class T>
LSTMCell<T>::LSTMCell(Size units, const LSTMCellOptions& options)
    : LSTMCell::Cell(options.name, units, options.recurrent_initializer) {}

template <class T>
void LSTMCell<T>::setup(Setup<T>& s) const {
  const std::size_t size = this->setup_cell(s, 4);
  s.save(5 * size);
  s.scratch(4 * size);
}

template <class T>
void LSTMCell<T>::forward(Forward<T>& c) const {
  const RecurrentProduct product(c, this->recurrent_weight());
  product.forward(c.input(1).data(), c.saved());
  kernels::lstm(lstm_step(c, product), c.input(0).data(), c.output(0).data(), c.output(1).data());
}

template <class T>
void LSTMCell<T>::backward(Backward<T>& c) const {
  const RecurrentProduct product(c, this->recurrent_weight());
  const auto dc = c.input_grad(2);
  T* dz = place_for_dz(c);
  kernels::lstm_backward(lstm_step(c, product), c.output_grad(0).data(), c.output_grad(1).data(),
                         dz, dc.data(), write_of(dc));
  product.backward(c, this->recurrent_weight(), dz);
  deliver_dz(c, dz);
}

template <class T>
GRUCell<T>::GRUCell(Size units, const GRUCellOptions& options)
    : GRUCell::Cell(options.name, units, options.recurrent_initializer),
      reset_after_(options.reset_after),
      wants_bias_(options.bias) {}

template <class T>
const Parameter<T>& GRUCell<T>::recurrent_bias() const {
  if (has_bias()) return bias_;
  throw Error(detail::place_of(*this), ": only with reset_after and bias has it a recurrent bias");
}

template <class T>
void GRUCell<T>::setup(Setup<T>& s) const {
  const std::size_t size = this->setup_cell(s, 3);
  if (has_bias()) s.parameter(bias_, {this->units()}, "zeros");
  s.save(4 * size);
  s.scratch(4 * size);
}

template <class T>
void GRUCell<T>::forward(Forward<T>& c) const {
  const RecurrentProduct product(c, this->recurrent_weight());
  const kernels::GruStep<T> step = gru_step(c, product, reset_after_);
  const T* z = c.input(0).data();
  product.gates(0, reset_after_ ? 3 : 2).forward(step.h, step.gates);
  kernels::gru_reset<T>(step, z, has_bias() ? c.value(bias_).data() : nullptr);
  if (!reset_after_) product.gates(2, 3).forward(step.inner, step.gates);
  kernels::gru_blend(step, z, c.output(0).data());
}

template <class T>
void GRUCell<T>::backward(Backward<T>& c) const {
  const RecurrentProduct product(c, this->recurrent_weight());
  const RecurrentProduct sigmoids = product.gates(0, 2);
  const RecurrentProduct candidate = product.gates(2, 3);
  const kernels::GruStep<T> step = gru_step(c, product, reset_after_);
  const auto dh = c.input_grad(1);
  const auto du = c.grad(this->recurrent_weight());
  T* dz = place_for_dz(c);
  T* d_inner = c.scratch() + c.input(0).size();

  kernels::gru_blend_backward(step, c.output_grad(0).data(), dz, dh.data(), write_of(dh));
  if (reset_after_) {
    kernels::gru_reset_backward(step, dz, d_inner, dh.data());
    candidate.input_gradient({d_inner, step.units}, dh.data(), Write::add);
    candidate.weight_gradient(step.h, {d_inner, step.units}, du);
  } else {
    const kernels::Factor<T> dn{dz + candidate.first, product.width};
    candidate.input_gradient(dn, d_inner, Write::store);
    candidate.weight_gradient(step.inner, dn, du);
    kernels::gru_reset_backward(step, dz, d_inner, dh.data());
  }
  sigmoids.input_gradient({dz, product.width}, dh.data(), Write::add);
  sigmoids.weight_gradient(step.h, {dz, product.width}, du);
  if (const auto db = has_bias() ? c.grad(bias_) : Gradient<T>()) {
    kernels::column_sums(d_inner, step.rows, step.units, db.data(), write_of(db));
  }
  deliver_dz(c, dz);
}

template class RNNCell<float>;
template class RNNCell<double>;
template class LSTMCell<float>;
template class LSTMCell<double>;
template class GRUCell<float>;
template class GRUCell<double>;

}  // namespace nn
}  // namespace tickgraph
