#include "modules/table/rig.hpp"

#include <algorithm>
#include <cmath>

#include "core/invoke.hpp"

namespace tickgraph::testing {
namespace {

template <class T>
struct WeightedSum : Module<WeightedSum<T>, T> {
  static constexpr auto type = "WeightedSum";

  static double weight(std::size_t input, std::size_t element) {
    return std::cos(1.3 * static_cast<double>(element) + static_cast<double>(input) + 0.5);
  }

  void setup(Setup<T>& s) const { s.output({}); }
  void forward(Forward<T>& c) const {
    double sum = 0;
    for (std::size_t k = 0; k < c.input_count(); ++k) {
      for (std::size_t i = 0; i < c.input(k).size(); ++i) sum += weight(k, i) * c.input(k)[i];
    }
    c.output(0)[0] = static_cast<T>(sum);
  }
  void backward(Backward<T>& c) const {
    for (std::size_t k = 0; k < c.input_count(); ++k) {
      const auto dx = c.input_grad(k);
      for (std::size_t i = 0; i < dx.size(); ++i) {
        dx[i] += static_cast<T>(weight(k, i)) * c.output_grad(0)[0];
      }
    }
  }
};

}  // namespace

Arrays draw(const Inputs& inputs, std::size_t batch, Seed seed) {
  Random random(seed);
  Arrays arrays;
  for (const nn::SampleInput& input : inputs) {
    Array& array = arrays.emplace_back();
    for (const std::size_t size : input.shape) array.shape.push_back(size == any ? batch : size);
    array.values.resize(array.shape.size());
    for (double& value : array.values) value = static_cast<float>(input.draw(random));
  }
  return arrays;
}

std::vector<Shape> shapes_of(const Inputs& inputs) {
  std::vector<Shape> shapes(inputs.size());
  std::ranges::transform(inputs, shapes.begin(), &nn::SampleInput::shape);
  return shapes;
}

std::vector<Shape> shapes_of(const Arrays& arrays) {
  std::vector<Shape> shapes(arrays.size());
  std::ranges::transform(arrays, shapes.begin(), &Array::shape);
  return shapes;
}

template <class T>
Var<T> weighted_sum(const std::vector<Var<T>>& outputs) {
  return WeightedSum<T>()(outputs);
}

template <class T>
Rig<T>::Rig(const Row& row) : Rig(row.module.get<T>(), shapes_of(row.inputs), row.training) {
  // Initial biases of zero and scales of one would hide faults. A statistic may be a variance.
  Inputs weights;
  for (const auto& [name, weight] : module.weights()) {
    weights.push_back(weight.trainable() ? reals(weight.shape()) : positive(weight.shape()));
  }
  set_weights(draw(weights, usual_batch, Seed().derive("weights")));
  set_inputs(draw(row.inputs));
}

template <class T>
Rig<T>::Rig(const AnyModule<T>& tested, const std::vector<Shape>& shapes, bool training)
    : module(tested.named("tested")) {
  graph.set_training(training);
  for (const Shape& shape : shapes) {
    inputs.push_back(graph.input(detail::join("input", inputs.size()), shape));
  }
  outputs = graph.apply(module, inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].named(detail::join("output", i));
}

template <class T>
void Rig<T>::set_inputs(const Arrays& arrays) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) assign(inputs[i], arrays.at(i));
}

template <class T>
void Rig<T>::set_weights(const Arrays& arrays) const {
  const auto weights = module.weights();
  for (std::size_t i = 0; i < weights.size(); ++i) assign(weights[i].weight, arrays.at(i));
}

template <class T>
Arrays Rig<T>::weight_values() const {
  Arrays arrays;
  for (const auto& [name, weight] : module.weights()) arrays.push_back(copy_of(weight.view()));
  return arrays;
}

template <class T>
Arrays Rig<T>::output_values() const {
  Arrays arrays;
  for (const Var<T>& output : outputs) arrays.push_back(copy_of(output.view()));
  return arrays;
}

template <class T>
Var<T> Rig<T>::loss() {
  if (!root) root = weighted_sum(outputs);
  for (const Var<T>& input : inputs) input.track_gradient();
  return root;
}

template <class T>
Arrays Rig<T>::gradients() {
  graph.backward(loss());
  Arrays arrays;
  for (const Var<T>& input : inputs) arrays.push_back(copy_of(input.grad_view()));
  for (const auto& parameter : graph.parameters()) arrays.push_back(copy_of(parameter.grad_view()));
  return arrays;
}

template <class T>
bool Rig<T>::draws_noise() const {
  return detail::erased(module).draws_noise();
}

template <class T>
bool Rig<T>::passes_gradient(std::size_t input) const {
  return detail::erased(module).passes_gradient(input);
}

template Var<float> weighted_sum(const std::vector<Var<float>>&);
template Var<double> weighted_sum(const std::vector<Var<double>>&);
template struct Rig<float>;
template struct Rig<double>;

}  // namespace tickgraph::testing
