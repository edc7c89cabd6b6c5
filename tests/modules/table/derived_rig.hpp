#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "modules/table/rig.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/derivatives.hpp"

namespace tickgraph::testing {

/// Whether the module holds a user's function, which has at most one derivative and no saved form.
template <class T>
bool holds_function(const AnyModule<T>& module) {
  const auto is_function = [](const auto& setting) { return setting.second.index() == 0; };
  return module.type() == "Lambda" || std::ranges::any_of(module.settings(), is_function);
}

/// A rig with a number whose second derivatives are not zero even if the module's are, and a
/// direction for everything that gets a gradient. fixtures/fixture.py has the same formulas.
template <class T>
struct DerivedRig : Rig<T> {
  template <class... Arguments>
  explicit DerivedRig(const Arguments&... arguments) : Rig<T>(arguments...) {
    for (const Var<T>& output : this->outputs) {
      const Var<T> term = nn::sum(nn::sin(output + 0.5));
      this->root = this->root ? this->root + term : term;
    }
    for (std::size_t i = 0; i < this->inputs.size(); ++i) {
      if (this->passes_gradient(i)) variables.push_back(this->inputs[i]);
    }
    for (const auto& parameter : this->graph.parameters())
      variables.push_back(this->graph.parameter(parameter));
    for (const Var<T>& variable : variables) {
      variable.track_gradient();
      directions.push_back(
          this->graph.input(detail::join("direction", directions.size()), variable.shape()));
    }
  }

  /// Follows any change of the inputs' shapes.
  void set_directions() const {
    for (std::size_t k = 0; k < variables.size(); ++k) {
      Array array = copy_of(variables[k].view());
      for (std::size_t i = 0; i < array.values.size(); ++i)
        array.values[i] = std::cos(1.3 * static_cast<double>(i) + static_cast<double>(k) + 0.5);
      assign(directions[k], array);
    }
  }

  /// The dot product of these Vars, one for each variable, with the directions.
  Var<T> along(const std::vector<Var<T>>& vars) const {
    Var<T> total = this->graph.constant(0);
    for (std::size_t k = 0; k < vars.size(); ++k) total = total + nn::sum(vars[k] * directions[k]);
    return total;
  }

  Arrays by_backward(const Var<T>& number) const {
    this->graph.backward(number);
    Arrays arrays;
    for (const Var<T>& variable : variables) arrays.push_back(copy_of(variable.grad_view()));
    return arrays;
  }

  std::vector<Var<T>> variables;
  std::vector<Var<T>> directions;
};

template <class T>
Arrays values_of(const std::vector<Var<T>>& vars) {
  Arrays arrays;
  for (const Var<T>& var : vars) arrays.push_back(copy_of(var.view()));
  return arrays;
}

}  // namespace tickgraph::testing
