#include "tickgraph/modules/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/function.hpp"
#include "modules/table/row.hpp"
#include "modules/table/xtensor_reference.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/nn/registry.hpp"

namespace tickgraph::testing {
namespace {

Reference each(const std::function<double(double)>& function) {
  return [=](Arrays inputs, const Arrays& /*weights*/) {
    std::ranges::transform(inputs[0].values, inputs[0].values.begin(), function);
    return inputs;
  };
}

template <class Operator>
Arrays combined(const Arrays& inputs, const Arrays& /*weights*/) {
  return {array_of(Operator{}(tensor(inputs[0]), tensor(inputs[1])))};
}

struct Larger {
  Tensor operator()(const Tensor& a, const Tensor& b) const { return xt::where(a > b, a, b); }
};

struct Smaller {
  Tensor operator()(const Tensor& a, const Tensor& b) const { return xt::where(a < b, a, b); }
};

template <class Relation>
Row comparison(const std::string& relation) {
  const auto reference = [](const Arrays& inputs, const Arrays& /*weights*/) {
    Array result{{inputs[0].shape[0], inputs[1].shape[0]}};
    for (const double a : inputs[0].values) {
      for (const double b : inputs[1].values) result.values.push_back(Relation{}(a, b) ? 1 : 0);
    }
    return Arrays{result};
  };
  return {relation,
          make<nn::Compare>(relation),
          {labels({any, 1}, 3), labels({7}, 3)},
          reference,
          {{"less or less_equal, got 'more'", {}, {{"relation", "more"}}}}};
}

Arrays chosen(const Arrays& inputs, const Arrays& /*weights*/) {
  const Tensor condition = tensor(inputs[0]);
  return {array_of(xt::where(condition > 0, tensor(inputs[1]), tensor(inputs[2])))};
}

}  // namespace

Rows elementwise_rows() {
  const Inputs x = {reals({any, 5}, -3, 3)};
  const Inputs above_zero = {positive({any, 5})};
  const nn::Activation cube{[](double v) { return v * v * v; }, [](double v) { return 3 * v * v; }};
  Rows rows{
      {"add",
       make<nn::Add>(),
       {x[0], x[0]},
       combined<std::plus<>>,
       {{"shapes [2, 3] and [2] do not broadcast", {reals({2, 3}), reals({2})}},
        {"the number of inputs must be 2, got 1", x}}},
      {"add_row", make<nn::Add>(), {x[0], reals({5})}, combined<std::plus<>>},
      {"sub", make<nn::Sub>(), {x[0], x[0]}, combined<std::minus<>>},
      {"sub_from_a_number", make<nn::Sub>(), {reals({}), x[0]}, combined<std::minus<>>},
      {"mul", make<nn::Mul>(), {x[0], x[0]}, combined<std::multiplies<>>},
      {"mul_both_repeat",
       make<nn::Mul>(),
       {reals({any, 1, 3}), reals({2, 1})},
       combined<std::multiplies<>>},
      {"div", make<nn::Div>(), {x[0], above_zero[0]}, combined<std::divides<>>},
      {"div_by_a_column", make<nn::Div>(), {x[0], positive({any, 1})}, combined<std::divides<>>},
      {"maximum", make<nn::Maximum>(), {x[0], reals({5})}, combined<Larger>},
      {"minimum", make<nn::Minimum>(), {reals({}), x[0]}, combined<Smaller>},
      {"pow", make<nn::Pow>(), {above_zero[0], reals({5}, -3, 3)}},
      {"pow_of_a_number", make<nn::Pow>(), {positive({}), x[0]}},
      {"atan2", make<nn::Atan2>(), {x[0], reals({5})}},
      {"hypot", make<nn::Hypot>(), {x[0], x[0]}},
      {"fmod", make<nn::Fmod>(), {x[0], positive({5})}},
      comparison<std::equal_to<>>("equal"),
      comparison<std::not_equal_to<>>("not_equal"),
      comparison<std::less<>>("less"),
      comparison<std::less_equal<>>("less_equal"),
      {"where", make<nn::Where>(), {labels({any, 5}, 2), x[0], x[0]}, chosen},
      {"where_all_repeat",
       make<nn::Where>(),
       {labels({4, 5}, 2), reals({any, 1, 1}), reals({5})},
       chosen},

      {"relu", make<nn::ReLU>(), x, each([](double v) { return v > 0 ? v : 0; })},
      {"leaky_relu",
       make<nn::LeakyReLU>(),
       x,
       each([](double v) { return v > 0 ? v : v / 100; }),
       {{"must be finite, got inf", {}, {{"slope", HUGE_VAL}}}}},
      {"leaky_relu_steep", make<nn::LeakyReLU>(0.3), x},
      {"tanh", make<nn::Tanh>(), x, each([](double v) { return std::tanh(v); })},
      {"sigmoid", make<nn::Sigmoid>(), x, each([](double v) { return 1 / (1 + std::exp(-v)); })},
      {"gelu", make<nn::GELU>(), x},
      {"silu", make<nn::SiLU>(), x},
      {"elu", make<nn::ELU>(0.5), x},
      {"softplus", make<nn::Softplus>(), x},
      {"exp", make<nn::Exp>(), x},
      {"log", make<nn::Log>(), above_zero},
      {"sqrt", make<nn::Sqrt>(), above_zero},
      {"abs", make<nn::Abs>(), x},
      {"power", make<nn::Power>(-1.5), above_zero},
      {"power_whole", make<nn::Power>(3), x},
      {"clamp", make<nn::Clamp>(-1, 2), x, {}, {{"low <= high, got 3 and 2", {}, {{"low", 3}}}}},
      {"activate", make<nn::Activate>(nn::Activation("gelu_tanh")), x},
      {"activate_function", make<nn::Activate>(cube), x},
  };
  // The rest follow from the table of functions.
  for (const kernels::Facts& facts : kernels::functions) {
    if (facts.exact == nullptr || std::ranges::count(rows, facts.name, &Row::name) > 0) continue;
    rows.push_back(
        {std::string(facts.name),
         Maker([&facts]<class T>(T) { return nn::Registry<T>().make(facts.type); }),
         facts.samples ? Inputs{reals({any, 5}, facts.samples->low, facts.samples->high)} : x,
         each([&facts](double v) { return static_cast<double>(facts.exact(v)); })});
  }
  return rows;
}

}  // namespace tickgraph::testing
