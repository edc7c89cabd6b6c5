#include "tickgraph/graph/var.hpp"

#include <algorithm>

#include "graph/access.hpp"

namespace tickgraph {

using detail::engine_of;
using detail::output_of;

template <class T>
Graph<T> Var<T>::graph() const {
  return detail::GraphAccess<T>::graph(detail::GraphAccess<T>::shared(*this));
}

template <class T>
Shape Var<T>::shape() const {
  return declared_shape(output_of(*this).slot());
}

template <class T>
const std::string& Var<T>::name() const {
  return engine_of(*this).names.of(output_of(*this));
}

template <class T>
Var<T> Var<T>::named(const std::string& name) const {
  engine_of(*this).names.give(output_of(*this), name);
  return *this;
}

template <class T>
void Var<T>::set(const ArrayRef<T>& values) const {
  detail::Engine<T>& engine = engine_of(*this);
  engine.set(*output_of(engine, *this).node, values);
}

template <class T>
void Var<T>::change_rows(const detail::RowNumbers& rows, const ArrayRef<T>& values) const {
  engine_of(*this).set_rows(*output_of(*this).node, rows, values);
}

template <class T>
void Var<T>::assign(const ArrayRef<T>& values) const {
  engine_of(*this).assign(*output_of(*this).node, values);
}

template <class T>
void Var<T>::unset() const {
  engine_of(*this).unset(*output_of(*this).node);
}

template <class T>
bool Var<T>::valid() const {
  return output_of(*this).node->valid;
}

template <class T>
void Var<T>::invalidate() const {
  engine_of(*this).invalidate(*output_of(*this).node);
}

template <class T>
View<const T> Var<T>::view() const {
  const detail::Output<T> output = output_of(engine_of(*this), *this);
  engine_->evaluator.update(output.node);
  return output.slot().view();
}

template <class T>
T Var<T>::item() const {
  const View<const T> values = view();
  if (values.size() != 1) {
    throw Error("item: ", engine_->names.place(output_of(*this)), " must be one number, got shape ",
                values.shape());
  }
  return values[0];
}

template <class T>
void Var<T>::feed(const Var& source) const {
  detail::Engine<T>& engine = engine_of(*this);
  engine.feed(*output_of(*this).node, output_of(engine, source));
}

template <class T>
void Var<T>::track_gradient(bool track) const {
  engine_of(*this).evaluator.check_idle();
  engine_->differentiator.track(output_of(*this), track);
}

template <class T>
View<const T> Var<T>::grad_view() const {
  const detail::Output<T> output = output_of(*this);
  if (output.node->kind == detail::NodeKind::parameter) {
    return Parameter<T>(output.node->weight_uses()[0]->weight()).grad_view();
  }
  return engine_->differentiator.gradient(output);
}

template <class T>
Var<T> Var<T>::pin(Mode mode) const {
  engine_of(*this).pin(*output_of(*this).node, mode);
  return *this;
}

template <class T>
void detail::GraphAccess<T>::refuse_foreign(const Var<T>& var) {
  const Output<T> own = output_of(var);
  constexpr auto rule = "Vars of two graphs cannot be mixed, and ";
  if (own.node->kind != NodeKind::parameter) {
    throw Error(rule, engine_of(var).names.place(own),
                " belongs to another; a stream has its own inputs and outputs, a clone finds its "
                "own with clone.var(...), and a Scan's body takes other values as inputs");
  }
  const std::string& name = own.node->weight_uses()[0]->name;
  throw Error(rule, "parameter '", name,
              "' belongs to another; a second graph, such as a Scan's body, shares it with ",
              "body.parameter(g.parameter(\"", name, "\"))");
}

template <class T>
std::vector<Var<T>> detail::add_node(AnyModule<T> module, std::span<const Operand<T>> operands) {
  // If the operands' graphs differ, a parameter is the likeliest stranger.
  const auto anchor = std::ranges::min_element(operands, {}, [](const Operand<T>& operand) {
    if (operand.var == nullptr) return 2;
    const Node<T>* node = GraphAccess<T>::node(*operand.var);
    return node != nullptr && node->kind == NodeKind::parameter ? 1 : 0;
  });
  if (anchor == operands.end() || anchor->var == nullptr) {
    throw Error(place_of(module), ": it needs at least one Var; Graph::apply takes none");
  }
  Engine<T>& engine = engine_of(*anchor->var);
  typename Engine<T>::Transaction transaction(engine);
  std::vector<Output<T>> inputs;
  try {
    for (const Operand<T>& operand : operands) {
      inputs.push_back(operand.var != nullptr ? output_of(engine, *operand.var)
                                              : Output<T>{&engine.add_constant(*operand.values)});
    }
  } catch (...) {
    rethrow_at(place_of(module));
  }
  std::vector<Var<T>> outputs = vars_in(*anchor->var, engine.add_module(std::move(module), inputs));
  transaction.commit();
  return outputs;
}

template struct detail::GraphAccess<float>;
template struct detail::GraphAccess<double>;
template class Var<float>;
template class Var<double>;
template std::vector<Var<float>> detail::add_node(AnyModule<float>,
                                                  std::span<const Operand<float>>);
template std::vector<Var<double>> detail::add_node(AnyModule<double>,
                                                   std::span<const Operand<double>>);

}  // namespace tickgraph
