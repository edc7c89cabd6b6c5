#include "tickgraph/nn/recurrent.hpp"

#include <array>
#include <string_view>
#include <utility>

#include "graph/access.hpp"
#include "nn/body.hpp"

namespace tickgraph {
namespace detail {
namespace {

/// "LSTM 'name'" for a layer of LSTMCell.
template <class CellType>
std::string layer_place(const std::string& name) {
  const std::string_view cell = CellType::type;
  return place_of(cell.substr(0, cell.rfind("Cell")), name);
}

template <class CellType>
std::size_t width_of(const std::string& name, Size units, std::size_t gates) {
  if (units != 0 && units != any) return Shape{gates, units}.size();
  throw Error(layer_place<CellType>(name), ": units must be at least 1, got ", units);
}

}  // namespace

template <class Derived, class CellType>
template <class Options>
Recurrent<Derived, CellType>::Recurrent(Size units, std::size_t gates, const Options& options,
                                        CellType cell)
    : name_(options.name),
      units_(units),
      projection_(width_of<CellType>(name_, units, gates),
                  {.bias = options.bias,
                   .weight_initializer = options.weight_initializer,
                   .bias_initializer = options.bias_initializer}),
      cell_(std::move(cell)) {}

template <class Derived, class CellType>
Derived Recurrent<Derived, CellType>::named(const std::string& name) const {
  Derived copy = static_cast<const Derived&>(*this);
  static_cast<Recurrent&>(copy).name_ = name;
  return copy;
}

template <class Derived, class CellType>
auto Recurrent<Derived, CellType>::weights() const -> std::vector<NamedWeight<T>> {
  std::vector<NamedWeight<T>> list = projection_.weights();
  for (const NamedWeight<T>& own : cell_.weights()) list.push_back(own);
  return list;
}

template <class Derived, class CellType>
auto Recurrent<Derived, CellType>::operator()(const Var<T>& x) const -> Var<T> {
  Shape shape = x.shape();
  if (shape.rank() != 1 && shape.rank() != 2) {
    throw Error(layer_place<CellType>(name_), ": it takes one time step, [batch, in] or [in], got ",
                "shape ", shape, "; Scan runs it over [batch, time, in]");
  }
  shape.back() = units_;

  Engine<T>& engine = engine_of(x);
  typename Engine<T>::Transaction transaction(engine);
  const Graph<T> graph = x.graph();
  const std::string name = name_.empty() ? engine.weights.module_name(weights()) : name_;
  std::vector<Var<T>> inputs;
  try {
    inputs.push_back(projection_.named(name)(x));
  } catch (...) {
    rethrow_at(layer_place<CellType>(name_));
  }
  for (std::size_t i = 0; i < CellType::output_count; ++i) {
    const std::string state = name + std::array{".h", ".c"}[i];
    inputs.push_back(graph.delay(shape, 0, {.name = engine.names.taken(state) ? "" : state}));
  }
  const std::vector<Var<T>> next = graph.apply(cell_.named(name), inputs);
  for (std::size_t i = 0; i < next.size(); ++i) inputs[i + 1].feed(next[i]);
  transaction.commit();
  return next[0];
}

template class Recurrent<nn::RNN<float>, nn::RNNCell<float>>;
template class Recurrent<nn::RNN<double>, nn::RNNCell<double>>;
template class Recurrent<nn::LSTM<float>, nn::LSTMCell<float>>;
template class Recurrent<nn::LSTM<double>, nn::LSTMCell<double>>;
template class Recurrent<nn::GRU<float>, nn::GRUCell<float>>;
template class Recurrent<nn::GRU<double>, nn::GRUCell<double>>;

}  // namespace detail

namespace nn {

template <class T>
RNN<T>::RNN(Size units, const RNNOptions& options)
    : RNN::Recurrent(units, 1, options,
                     RNNCell<T>(units, {.activation = options.activation,
                                        .recurrent_initializer = options.recurrent_initializer})) {}

template <class T>
LSTM<T>::LSTM(Size units, const LSTMOptions& options)
    : LSTM::Recurrent(
          units, 4, options,
          LSTMCell<T>(units, {.recurrent_initializer = options.recurrent_initializer})) {}

template <class T>
GRU<T>::GRU(Size units, const GRUOptions& options)
    : GRU::Recurrent(units, 3, options,
                     GRUCell<T>(units, {.reset_after = options.reset_after,
                                        .bias = options.bias,
                                        .recurrent_initializer = options.recurrent_initializer})) {}

template class RNN<float>;
template class RNN<double>;
template class LSTM<float>;
template class LSTM<double>;
template class GRU<float>;
template class GRU<double>;

}  // namespace nn
}  // namespace tickgraph
