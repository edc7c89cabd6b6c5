#include "tickgraph/modules/attention.hpp"

#include <algorithm>

#include "common.hpp"
#include "core/row_use.hpp"
#include "kernels/attention.hpp"
#include "kernels/product.hpp"
#include "kernels/reduce.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "wanted.hpp"

namespace tickgraph::nn {
namespace {

/// The affine maps of the three inputs come first, and the output's is the last.
constexpr std::array<const char*, 3> roles = {"query", "key", "value"};
constexpr std::size_t output_map = roles.size();

std::size_t time_of(const Shape& shape) { return shape[shape.rank() - 2]; }
Shape batch_of(const Shape& shape) { return shape.axes(0, shape.rank() - 2); }

void check_sequences(const Shape& query, const Shape& key, const Shape& value) {
  for (const Shape* shape : {&query, &key, &value}) {
    if (shape->rank() < 2)
      throw Error("an input must be [..., time, features], got shape ", *shape);
    if (batch_of(*shape).matches(batch_of(query))) continue;
    throw Error("the inputs must have the same axes before time, got shapes ", query, " and ",
                *shape);
  }
  if (matches(time_of(key), time_of(value))) return;
  throw Error("key and value must have one length in time, got shapes ", key, " and ", value);
}

void check_mask(const Shape& mask, const Shape& query, const Shape& key) {
  Shape by_key = batch_of(query);
  by_key.push_back(time_of(key));
  Shape by_pair = query;
  by_pair.back() = time_of(key);
  if (mask.matches(by_key) || mask.matches(by_pair)) return;
  throw Error("the mask must have shape ", by_key, " or ", by_pair, ", got ", mask);
}

/// The features of an input: those that its weight is made for, or else its own.
template <class T>
std::size_t features_of(const char* role, const Shape& shape, const Parameter<T>& weight) {
  const bool fixed = weight.ready() && weight.shape().rank() == 2;
  const std::size_t features = fixed ? weight.shape()[0] : shape.back();
  if (!matches(features, shape.back())) {
    throw Error("the ", role, " must have ", features, " features, got shape ", shape);
  }
  if (features != any && features != 0) return features;
  throw Error("the ", role, " must have a fixed number of features, at least 1, got shape ", shape);
}

/// Where q, k, v and the heads' result lie in saved memory, and their gradients in scratch. What
/// the kernel needs for itself follows them.
template <class T>
struct Arrays {
  Arrays(const kernels::Attention& sizes, T* memory) {
    for (std::size_t map = 0; map < of.size(); ++map) {
      rows[map] = sizes.batch * (map == 0 || map == output_map ? sizes.queries : sizes.keys);
      of[map] = memory;
      memory += rows[map] * sizes.width();
    }
    rest = memory;
  }

  static std::size_t size(const kernels::Attention& sizes) {
    return Shape{2, sizes.batch, sizes.queries + sizes.keys, sizes.width()}.size();
  }

  std::array<std::size_t, 4> rows{};
  std::array<T*, 4> of{};
  T* rest = nullptr;
};

/// The gradients of y = x w + b.
template <class T>
void affine_backward(std::size_t rows, const T* x, View<const T> w, const T* dy,
                     kernels::Wanted<T> dx, kernels::Wanted<T> dw, kernels::Wanted<T> db) {
  const std::size_t in = w.shape()[0];
  const std::size_t out = w.shape()[1];
  const kernels::Factor<T> upstream{dy, out};
  if (dx)
    kernels::multiply<T>({rows, in, out, upstream, {w.data(), out, true}, dx.data, in, dx.write});
  if (dw) kernels::multiply<T>({in, out, rows, {x, in, true}, upstream, dw.data, out, dw.write});
  if (db) kernels::column_sums(dy, rows, out, db.data, db.write);
}

}  // namespace

template <class T>
MultiHeadAttention<T>::MultiHeadAttention(Size heads, const MultiHeadAttentionOptions& options)
    : Module<MultiHeadAttention, T>(options.name), heads_(heads), options_(options) {}

template <class T>
const Parameter<T>& MultiHeadAttention<T>::bias(std::size_t map) const {
  if (!options_.bias) throw Error(detail::place_of(*this), ": it was made without biases");
  return biases_[map];
}

// The last sequence also plays the roles after its own.
template <class T>
std::size_t MultiHeadAttention<T>::input_for(std::size_t role, std::size_t input_count) const {
  return std::min(role, input_count - (options_.mask ? 2 : 1));
}

template <class T>
void MultiHeadAttention<T>::setup(Setup<T>& s) const {
  const std::size_t masks = options_.mask ? 1 : 0;
  if (s.input_count() <= masks || s.input_count() > roles.size() + masks) {
    throw Error("the number of inputs must be ",
                options_.mask ? "2, 3 or 4 with the mask" : "1, 2 or 3", ", got ", s.input_count());
  }
  detail::require_positive("heads", heads_);
  const auto input = [&](std::size_t role) { return s.input(input_for(role, s.input_count())); };
  Shape query = input(0);
  check_sequences(query, input(1), input(2));
  if (options_.mask) check_mask(s.input(s.input_count() - 1), query, input(1));
  query.back() = features_of(roles[0], query, weights_[0]);
  if (options_.head_size == any && query.back() % heads_ != 0) {
    throw Error("without a head_size, the query's features must be a multiple of the ", heads_,
                " heads, got shape ", query);
  }
  const Size head_size =
      options_.head_size == any ? Size(query.back() / heads_) : options_.head_size;
  detail::require_positive("head_size", head_size);
  const std::size_t width = Shape{heads_, head_size}.size();

  for (std::size_t map = 0; map < weights_.size(); ++map) {
    const Shape shape = map == output_map
                            ? Shape{width, query.back()}
                            : Shape{features_of(roles[map], input(map), weights_[map]), width};
    s.parameter(weights_[map], shape, options_.weight_initializer);
    if (options_.bias) s.parameter(biases_[map], {shape.back()}, options_.bias_initializer);
  }
  s.output(query);
  if (!s.known()) return;

  auto& sizes = s.template local<kernels::Attention>();
  sizes = {.batch = batch_of(query).size(),
           .queries = time_of(query),
           .keys = time_of(input(1)),
           .heads = heads_,
           .head_size = head_size,
           .causal = options_.causal,
           .workers = static_cast<std::size_t>(threads())};
  s.save(Arrays<T>::size(sizes) + Shape{sizes.batch, heads_, sizes.queries, sizes.keys}.size());
  if (s.backward_follows()) s.scratch(Arrays<T>::size(sizes) + kernels::attention_scratch(sizes));
}

template <class T>
void MultiHeadAttention<T>::forward(Forward<T>& c) const {
  const auto& sizes = c.template local<kernels::Attention>();
  const Arrays<T> saved(sizes, c.saved());
  const auto affine = [&](std::size_t map, const T* x, T* y) {
    const auto w = c.value(weights_[map]);
    kernels::multiply<T>({.rows = saved.rows[map],
                          .columns = w.shape()[1],
                          .depth = w.shape()[0],
                          .a = {x, w.shape()[0]},
                          .b = {w.data(), w.shape()[1]},
                          .c = y,
                          .c_stride = w.shape()[1],
                          .bias = options_.bias ? c.value(biases_[map]).data() : nullptr});
  };
  for (std::size_t role = 0; role < roles.size(); ++role) {
    affine(role, c.input(input_for(role, c.input_count())).data(), saved.of[role]);
  }
  const auto [q, k, v, heads] = saved.of;
  kernels::KeyMask<T> mask;
  if (options_.mask) {
    const auto shown = c.input(c.input_count() - 1);
    mask = {shown.data(), shown.shape().rank() == c.input(0).shape().rank()};
  }
  kernels::attend<T>(sizes, {q, k, v}, saved.rest, heads, mask);
  affine(output_map, heads, c.output(0).data());
}

template <class T>
void MultiHeadAttention<T>::backward(Backward<T>& c) const {
  const auto& sizes = c.template local<kernels::Attention>();
  const Arrays<T> saved(sizes, c.saved());
  const Arrays<T> gradients(sizes, c.scratch());
  const auto through = [&](std::size_t map, const T* x, const T* dy, kernels::Wanted<T> dx) {
    affine_backward(saved.rows[map], x, c.value(weights_[map]), dy, dx,
                    detail::wanted(c.grad(weights_[map])),
                    detail::wanted(options_.bias ? c.grad(biases_[map]) : Gradient<T>()));
  };
  const auto [q, k, v, heads] = saved.of;
  const auto [dq, dk, dv, dheads] = gradients.of;
  through(output_map, heads, c.output_grad(0).data(), {dheads});
  kernels::attend_backward<T>(sizes, {q, k, v}, saved.rest, dheads, {dq, dk, dv}, gradients.rest);
  for (std::size_t role = 0; role < roles.size(); ++role) {
    const std::size_t input = input_for(role, c.input_count());
    kernels::Wanted<T> dx = detail::wanted(c.input_grad(input));
    if (input < role) dx.write = kernels::Write::add;  // An earlier role has written it.
    through(role, c.input(input).data(), gradients.of[role], dx);
  }
  if (!options_.mask) return;
  const auto dmask = c.input_grad(c.input_count() - 1);
  if (dmask && dmask.first()) std::fill_n(dmask.data(), dmask.size(), T{0});
}

template <class T>
double MultiHeadAttention<T>::operations(const Forward<T>& c) const {
  const auto& sizes = c.template local<kernels::Attention>();
  std::size_t pairs = 0;
  for (std::size_t i = 0; i < sizes.queries; ++i) {
    pairs += sizes.causal ? std::min(i + 1, sizes.keys) : sizes.keys;
  }
  std::size_t per_column = 2 * sizes.batch * pairs + c.output(0).size();
  for (std::size_t role = 0; role < roles.size(); ++role) {
    per_column += c.input(input_for(role, c.input_count())).size();
  }
  return 2.0 * static_cast<double>(per_column) * static_cast<double>(sizes.width());
}

template <class T>
void MultiHeadAttention<T>::describe_rows(detail::RowUse& use) const {
  if (use.inputs[0].rank() >= 3) use.kind = detail::RowUse::Kind::each;
  std::ranges::fill(use.roles, detail::RowUse::Role::rows);
}

template class MultiHeadAttention<float>;
template class MultiHeadAttention<double>;

}  // namespace tickgraph::nn
