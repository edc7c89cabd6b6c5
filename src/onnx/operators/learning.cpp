// The operators of ai.onnx.ml that scikit-learn's scalers, linear models and perceptrons become.

#include <array>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

using enum Operation;

/// They take whole numbers too, and give `float`.
Value features_of(const Call& c) {
  const Value x = c.builder.measured(c.input(0));
  if (x.rank() != 1 && x.rank() != 2)
    throw Error("the input must have one or two axes, got shape ", x.dims());
  return x.as(Type::float32);
}

/// Without any if it is absent.
Tensor numbers_of(const Call& c, const char* name) {
  const Attribute* attribute = c.find(name, Attribute::Kind::reals);
  if (attribute == nullptr) return {Type::float32, {0}};
  return Tensor::of(Type::float32, {attribute->reals.size()}, attribute->reals);
}

Value scaler(Call& c) {
  Builder& b = c.builder;
  const Tensor offset = numbers_of(c, "offset");
  const Tensor scale = numbers_of(c, "scale");
  if (offset.size() == 0 || scale.size() == 0) throw Error("it needs an offset and a scale");
  return b.combine(mul, b.combine(sub, features_of(c), b.constant(offset)), b.constant(scale));
}

Value normalizer(Call& c) {
  Builder& b = c.builder;
  const Value x = features_of(c);
  const std::string norm = c.text("norm", "MAX");
  const Value terms = norm == "MAX" ? x : b.apply(x, norm == "L1" ? "Abs" : "Square");
  const Value total = reduced(b, terms, norm == "MAX" ? "Max" : "Sum", {x.rank() - 1}, true);
  const Value divisor = b.where(b.combine(equal, total, 0), b.number(1, x.type), total);
  return b.combine(div, x, norm == "L2" ? b.apply(divisor, "Sqrt") : divisor);
}

Value binarizer(Call& c) {
  const Value y = c.builder.combine(
      less, c.builder.number(c.number("threshold", 0), c.real(0).type), c.real(0));
  return y.as(c.real(0).type);
}

Value linear_scores(Call& c, std::int64_t units) {
  Builder& b = c.builder;
  Value x = features_of(c);
  if (x.rank() == 1) x = b.unsqueezed(x, {0});
  Tensor weight = numbers_of(c, "coefficients");
  const Tensor bias = numbers_of(c, "intercepts");
  const Dims dims{units, x.dim(1).value()};
  if (units < 1 || product(dims) != static_cast<std::int64_t>(weight.size()))
    throw Error("its coefficients must have shape ", dims, ", got ", weight.size(), " numbers");
  weight.shape = shape_of(dims);
  const auto learned = [&](const char* name, const Tensor& tensor) {
    return b.learned(b.initializer(join(c.hint, '.', name), std::make_shared<Tensor>(tensor)));
  };
  Value y = layer_product(b, x, b.transposed(learned("weight", weight), {1, 0}));
  return bias.size() == 0 ? y : b.combine(add, y, learned("bias", bias));
}

Value linear_regressor(Call& c) { return linear_scores(c, c.integer("targets", 1)); }

Value linear_classifier(Call& c) {
  Builder& b = c.builder;
  const Integers labels = c.integers("classlabels_ints", {});
  const Attribute* words = c.find("classlabels_strings", Attribute::Kind::texts);
  if (words != nullptr && !c.node.outputs[0].empty())
    throw Error("labels that are words are not supported; choose the scores with `outputs`");
  Value scores = linear_scores(c, words != nullptr ? std::ssize(words->texts) : std::ssize(labels));
  if (scores.dim(1) == 1) throw Error("it needs at least two classes");
  const std::string transform = c.text("post_transform", "NONE");
  c.more.push_back(transform == "NONE"
                       ? scores
                       : b.apply(b.dense(scores), transform == "SOFTMAX" ? "Softmax" : "Sigmoid"));
  if (words != nullptr) return scores;
  return b.taken(b.constant(Tensor::of(Dims(labels.begin(), labels.end()))), 0,
                 position_of_extreme(b, scores, 1, "ArgMax"));
}

Value chosen_features(Call& c) {
  Builder& b = c.builder;
  const Value x = c.input(0).rank() == 1 ? b.unsqueezed(c.input(0), {0}) : c.input(0);
  return b.taken(x, x.axis(-1), b.reshaped(c.input(1), {product(c.input(1).dims())}));
}

constexpr auto learning = std::to_array<Operator>({
    {"ai.onnx.ml.ArrayFeatureExtractor", chosen_features, 2},
    {"ai.onnx.ml.Binarizer", binarizer, 1, "threshold"},
    // multi_class says only how the model was fitted.
    {"ai.onnx.ml.LinearClassifier", linear_classifier, 1,
     "classlabels_ints classlabels_strings coefficients intercepts multi_class "
     "post_transform=NONE|SOFTMAX|LOGISTIC"},
    {"ai.onnx.ml.LinearRegressor", linear_regressor, 1,
     "coefficients intercepts post_transform=NONE targets"},
    {"ai.onnx.ml.Normalizer", normalizer, 1, "norm=MAX|L1|L2"},
    {"ai.onnx.ml.Scaler", scaler, 1, "offset scale"},
    // A list of maps from class to score becomes the table of those scores.
    {"ai.onnx.ml.ZipMap", [](Call& c) { return c.real(0); }, 1,
     "classlabels_int64s classlabels_strings"},
});

}  // namespace

std::span<const Operator> learning_operators() { return learning; }

}  // namespace tickgraph::formats::onnx
