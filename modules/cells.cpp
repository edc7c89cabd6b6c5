#include "tickgraph/modules/cells.hpp"

#include <algorithm>

#include "common.hpp"
#include "core/invoke.hpp"
#include "fused_activation.hpp"
#include "kernels/broadcast.hpp"
#include "kernels/cell_row.hpp"
#include "kernels/gates.hpp"
#include "kernels/parallel.hpp"
#include "kernels/product.hpp"
#include "kernels/reduce.hpp"

namespace tickgraph {

template <class Derived, class T>
std::size_t detail::Cell<Derived, T>::setup_cell(Setup<T>& s, std::size_t gates) const {
  require_positive("units", units_);
  const std::size_t width = Shape{gates, units_}.size();
  Shape shape = s.input(0);
  require_an_axis(shape);
  if (projection_.weight) {
    const std::size_t in = projection_.weight->shape()[0];
    if (!matches(shape.back(), in))
      throw Error("the last axis must be ", in, ", got shape ", shape);
  } else if (!matches(shape.back(), width)) {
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

/// Whether an LSTM keeps U and its transpose as panels. That pays in a Scan that trains, where each
/// change of U is followed by two products for every step.
template <class T>
bool keeps_panels(const detail::Call<T>& call, std::size_t units) {
  return call.environment->backward_follows && call.environment->moment != any &&
         kernels::fits_panels<T>(4 * units, units);
}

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

  /// Has the products with all of U read the copies of `keeps_panels`.
  void use_panels(const Context<T>& c) {
    // Fewer rows read U faster than they could fill a tile.
    if (rows < 4 || !keeps_panels(detail::ContextAccess<T>::call(c), units)) return;
    const auto pack = [&](T* memory) {
      kernels::pack_panels<T>({u, width}, units, width, memory);
      kernels::pack_panels<T>({u, width, true}, width, units, memory + units * width);
    };
    panels = c.derived(pack, kernels::panel_form());
  }

  void forward(const T* x, T* y) const {
    if (panels != nullptr)
      return kernels::multiply_by_panels<T>({rows, width, units, {x, units}, {panels}, y, width});
    kernels::multiply<T>({rows, columns, units, {x, units}, {u + first, width}, y + first, width});
  }
  void input_gradient(kernels::Factor<T> dy, T* dx, Write write) const {
    if (dx == nullptr) return;
    if (panels != nullptr)
      return kernels::multiply_by_panels<T>(
          {rows, units, width, dy, {panels + units * width}, dx, units, write});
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
  const T* panels = nullptr;
};

/// z = x W + b: the first input, or if the cell has a projection, what that makes of it in `room`.
template <class T>
const T* z_of(const Forward<T>& c, const detail::Projection<T>& projection, T* room) {
  const auto x = c.input(0);
  if (!projection.weight) return x.data();
  const auto w = c.value(*projection.weight);
  const std::size_t width = w.shape()[1];
  kernels::multiply<T>({.rows = detail::rows_of(x.shape()),
                        .columns = width,
                        .depth = w.shape()[0],
                        .a = {x.data(), w.shape()[0]},
                        .b = {w.data(), width},
                        .c = room,
                        .c_stride = width,
                        .bias = projection.bias ? c.value(*projection.bias).data() : nullptr});
  return room;
}

/// The weights of a cell, for its steps of one row.
template <class T>
struct CellParameters {
  kernels::CellWeights<T> in(const Context<T>& c) const {
    const auto data_of = [&](const auto& optional) {
      return optional ? c.value(*optional).data() : nullptr;
    };
    return {gates,
            units,
            inputs(),
            data_of(projection.weight),
            data_of(projection.bias),
            c.value(recurrent).data(),
            data_of(recurrent_bias)};
  }
  std::size_t inputs() const { return projection.weight ? projection.weight->shape()[0] : 0; }

  std::size_t gates;
  std::size_t units;
  const detail::Projection<T>& projection;
  const Parameter<T>& recurrent;
  const Parameter<T>* recurrent_bias = nullptr;
};

/// Runs a node's batch of one or two rows, each as a whole step of "kernels/cell_row.hpp". With
/// more, a product that reads each weight once for several rows is faster.
template <class T>
class CellRows {
 public:
  /// What it reserves does not depend on the batch, so that a smaller one never allocates.
  void set_up(Setup<T>& s, const CellParameters<T>& cell, std::size_t size) {
    const kernels::CellWeights<T> sizes{cell.gates, cell.units, cell.inputs()};
    const std::size_t weights = (sizes.in + sizes.units) * sizes.gates * sizes.units;
    // A graph keeps no packed copy, since it may hold many applications of one layer and change the
    // weights after each. A very large layer is better spread over threads.
    const bool packs = !s.backward_follows() && weights < 2 * kernels::multiply_adds_per_thread;
    const bool reads = s.backward_follows() && weights * sizeof(T) <= kernels::short_row_bytes;
    if (packs) s.derive(kernels::packed_size(sizes));
    count_ = (packs || reads) && size <= 2 * sizes.units ? size / sizes.units : 0;
    row_ = {.units = sizes.units, .in = sizes.in, .saves = reads};
    inner_ = sizes.gates * size;
  }

  /// Returns whether it has run. `cell()` gives the `CellParameters`.
  template <auto Kernel, std::size_t Gates, class Cell>
  [[gnu::always_inline]] bool run(const Forward<T>& c, const Cell& cell) {
    if (count_ == 0) return false;
    if (row_.saves) {
      row_.recurrent = c.value(cell().recurrent).data();
      if (cell().recurrent_bias) row_.recurrent_bias = c.value(*cell().recurrent_bias).data();
    } else {
      row_.packed = c.derived([&](T* memory) { pack(c, cell(), memory); });
    }
    row_.x = c.input(0).data();
    row_.h = c.input(1).data();
    row_.next_h = c.output(0).data();
    row_.c = c.input(Gates - 2).data();
    row_.next_c = c.output(Gates - 3).data();
    row_.gates = c.saved();
    row_.inner = c.saved() + inner_;
    row_.backwards = !row_.backwards;
    count_ == 1 ? Kernel(row_) : run_two(Kernel, Gates);
    return true;
  }

 private:
  [[gnu::noinline]] static void pack(const Forward<T>& c, CellParameters<T> cell, T* memory) {
    kernels::pack_cell(cell.in(c), memory);
  }

  [[gnu::noinline]] void run_two(void (*kernel)(const kernels::CellRow<T>&), std::size_t gates) {
    kernel(row_);
    for (const T** state : {&row_.h, &row_.c}) *state += row_.units;
    for (T** state : {&row_.next_h, &row_.next_c, &row_.inner}) *state += row_.units;
    row_.x += row_.in == 0 ? gates * row_.units : row_.in;
    row_.gates += gates * row_.units;
    row_.backwards = !row_.backwards;
    kernel(row_);
  }

  kernels::CellRow<T> row_;
  std::size_t count_ = 0;  ///< Of rows, or 0 if they go another way.
  std::size_t inner_ = 0;  ///< Where that array starts in the saved memory.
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
  return {product.rows, product.units, c.saved(), c.saved() + product.rows * product.width,
          c.input(2).data()};
}

template <class T>
kernels::GruStep<T> gru_step(const Context<T>& c, const RecurrentProduct<T>& product,
                             bool reset_after) {
  return {.rows = product.rows,
          .units = product.units,
          .reset_after = reset_after,
          .gates = c.saved(),
          .inner = c.saved() + product.rows * product.width,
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
  s.save(FusedActivation(activation_, s.backward_follows()).saved_size(size));
  if (s.backward_follows()) s.scratch(size);
}

template <class T>
void RNNCell<T>::forward(Forward<T>& c) const {
  const auto next = c.output(0);
  const std::size_t units = this->units();
  const FusedActivation activation(activation_, c.backward_follows());
  T* sum = activation.target(c.saved(), next.data());
  if (const T* z = z_of(c, this->projection(), sum); z != sum) std::copy_n(z, next.size(), sum);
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
  if (keeps_panels(detail::ContextAccess<T>::call(s), this->units()))
    s.derive(8 * this->units() * this->units());
  if (s.backward_follows() || this->projection().weight) s.scratch(4 * size);
  s.template local<CellRows<T>>().set_up(
      s, {4, this->units(), this->projection(), this->recurrent_weight()}, size);
}

template <class T>
void LSTMCell<T>::forward(Forward<T>& c) const {
  const auto cell = [&] {
    return CellParameters<T>{4, this->units(), this->projection(), this->recurrent_weight()};
  };
  if (!c.template local<CellRows<T>>().template run<kernels::lstm_row<T>, 4>(c, cell))
    forward_batch(c);
}

template <class T>
void LSTMCell<T>::forward_batch(Forward<T>& c) const {
  RecurrentProduct product(c, this->recurrent_weight());
  product.use_panels(c);
  product.forward(c.input(1).data(), c.saved());
  kernels::lstm(lstm_step(c, product), z_of(c, this->projection(), c.scratch()), c.output(0).data(),
                c.output(1).data());
}

template <class T>
void LSTMCell<T>::backward(Backward<T>& c) const {
  RecurrentProduct product(c, this->recurrent_weight());
  product.use_panels(c);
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
  if (s.backward_follows() || this->projection().weight) s.scratch(4 * size);
  auto& rows = s.template local<CellRows<T>>();
  if (reset_after_)
    rows.set_up(s, {3, this->units(), this->projection(), this->recurrent_weight()}, size);
}

template <class T>
void GRUCell<T>::forward(Forward<T>& c) const {
  const auto cell = [&] {
    return CellParameters<T>{3, this->units(), this->projection(), this->recurrent_weight(),
                             has_bias() ? &bias_ : nullptr};
  };
  if (!c.template local<CellRows<T>>().template run<kernels::gru_row<T>, 3>(c, cell))
    forward_batch(c);
}

template <class T>
void GRUCell<T>::forward_batch(Forward<T>& c) const {
  const RecurrentProduct product(c, this->recurrent_weight());
  const kernels::GruStep<T> step = gru_step(c, product, reset_after_);
  const T* z = z_of(c, this->projection(), c.scratch());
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
