// A backward pass over a batch holds each row's own gradient until it reaches something that the
// rows share, and only there sums over them. So it stops there, and keeps the rows apart.

#include <algorithm>

#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/schedule/purity.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "transform/derivative/directions.hpp"
#include "transform/derivative/for_solvers.hpp"
#include "transform/derivative/rules.hpp"
#include "transform/derivative/transpose.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
class RowSplitter {
 public:
  RowSplitter(const Var<T>& y, const Vars<T>& variables) : session_(y.graph()), y_(y) {
    Sweep<T> sweep(session_, {.by_rows = norms_infer()});
    placeholders_ = sweep.seed_placeholders(variables);
    tangent_ = sweep.run({y})[0];
  }

  std::optional<RowTerms<T>> split() {
    if (!tangent_) return RowTerms<T>();
    if (!find_borders()) return std::nullopt;
    const Lengths<T> lengths = session_.lengths_of(y_);
    const bool one_a_row = y_.shape().axes(1, y_.shape().rank()).size() == 1;
    const std::size_t first_id = session_.next_id();
    const Var<T> seed = one_a_row ? session_.filled(1, lengths) : session_.placeholder(lengths);
    const VarMap<T> gradients = transposed_within<T>(session_, rows_, {tangent_}, {seed});
    for (const auto& [node, input] : borders_) {
      if (const Var<T> gradient = gradients.find(session_.outputs_of(*node)[0]))
        add_term(*node, input, gradient);
    }
    if (!add_mixes()) return std::nullopt;

    Directions<T> entries(session_, 1, first_id);
    if (!one_a_row) entries.seed(seed, Basis<T>(1)(session_.outline(lengths)));
    Vars<T> results;
    for (const RowTerm<T>& term : result_.terms)
      results.insert(results.end(), {term.left, term.right, term.mix});
    results = session_.finish(entries.where_they_differ(results));
    for (auto next = results.begin(); RowTerm<T> & term : result_.terms) {
      for (Var<T>* var : {&term.left, &term.right, &term.mix}) *var = *next++;
    }
    return std::move(result_);
  }

 private:
  enum class Use : std::uint8_t { by_rows, shared, mixed };

  /// Whether every module with statistics is a batch norm that does not train.
  bool norms_infer() const {
    return std::ranges::all_of(session_.needed_by({y_}, 0), [](const Node<T>* node) {
      const auto is_parameter = [](const WeightUse<T>* use) { return use->state().is_parameter; };
      return std::ranges::all_of(node->weight_uses(), is_parameter) ||
             (node->module.template as<nn::BatchNorm<T>>() && !node->call.training());
    });
  }

  /// Goes back from y through the tangents that have rows, up to those that are shared.
  bool find_borders() {
    const std::vector<Node<T>*> nodes = session_.needed_by({tangent_}, session_.first_id());
    rows_.insert(output_of(tangent_).node);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (rows_.contains(*node) && !follow(**node)) return false;
    }
    return std::ranges::none_of(borders_, [&](const auto& border) {
      return rows_.contains(border.first->input(border.second).node);
    });
  }

  bool follow(Node<T>& node) {
    if (!node.module) return false;
    Vars<T> tangents = session_.inputs_of(node);
    for (Var<T>& input : tangents) {
      if (!session_.needs_placeholder(input)) input = {};
    }
    for (std::size_t i = 0; i < tangents.size(); ++i) {
      if (!tangents[i]) continue;
      const Use use = use_of(node, tangents, i);
      if (use == Use::mixed || (use == Use::shared && !tangents[i].shape().known())) return false;
      if (use == Use::shared) borders_.emplace_back(&node, i);
      if (use == Use::by_rows) rows_.insert(node.input(i).node);
    }
    return true;
  }

  Use use_of(Node<T>& node, const Vars<T>& tangents, std::size_t input) {
    const AnyModule<T>& module = node.module;
    const Vars<T> inputs = session_.inputs_of(node);
    const Shape from = inputs[input].shape();
    const Shape to = declared_shape(node.outputs()[0]);
    const auto* shaped = module.template as<Shaped<T>>();
    const bool adds = module.template as<nn::Add<T>>() != nullptr;
    if (adds || module.template as<nn::Mul<T>>() || (shaped != nullptr && shaped->broadcasts)) {
      if (from.rank() == to.rank() && (from[0] != 1 || to[0] == 1)) return Use::by_rows;
      const bool other_is_whole =
          !adds || !tangents[1 - input] || covers(inputs[1 - input].shape(), from);
      return other_is_whole ? Use::shared : Use::mixed;
    }
    if (is_shared_factor(module, inputs, input)) return Use::shared;
    if (from.rank() == 0 || to.rank() == 0 || !matches(from[0], to[0]) ||
        (from[0] == 1) != (to[0] == 1))
      return Use::mixed;
    if (is_the_librarys(module)) {
      std::vector<Shape> shapes;
      for (const Var<T>& each : inputs) shapes.push_back(each.shape());
      return mixes_rows(module, shapes, flags_of(tangents), to, node.call.training())
                 ? Use::mixed
                 : Use::by_rows;
    }
    return keeps_rows(module, from, to) ? Use::by_rows : Use::mixed;
  }

  /// Whether it is a weight that meets rows in a product or a look-up.
  static bool is_shared_factor(const AnyModule<T>& module, const Vars<T>& inputs,
                               std::size_t input) {
    if (inputs.size() != 2) return false;
    const std::size_t rank = inputs[input].shape().rank();
    const std::size_t other_rank = inputs[1 - input].shape().rank();
    if (module.template as<nn::Take<T>>())
      return other_rank > 0 &&
             inputs[0].shape().axis(read_integer(setting_of(module, "axis"))) == 0;
    const bool is_product = module.template as<nn::MatMul<T>>() && rank <= 2;
    return input == 1 && other_rank >= 2 && (is_product || module.template as<Unbound<T>>());
  }

  /// For the modules of derivatives, and for users'.
  static bool keeps_rows(const AnyModule<T>& module, const Shape& from, const Shape& to) {
    if (const auto* scaled = module.template as<Scaled<T>>())
      return scaled->directed.empty() || scaled->axis > 0;
    if (module.template as<Shaped<T>>()) {
      const std::size_t row = from.axes(1, from.rank()).size();
      return row != any && row == to.axes(1, to.rank()).size();
    }
    if (const auto* each = module.template as<Each<T>>()) {
      return each->axis > 0 && from.rank() == to.rank() &&
             erased(each->inner).row_wise(from.rank() - 1);
    }
    const bool is_ours = module.template as<AtMaximum<T>>() || module.template as<Unbound<T>>();
    return is_ours || (from.rank() == to.rank() && erased(module).row_wise(from.rank()));
  }

  std::size_t variable_of(const Var<T>& shared) const {
    return static_cast<std::size_t>(std::ranges::find(placeholders_, shared) -
                                    placeholders_.begin());
  }

  void add_term(Node<T>& node, std::size_t input, const Var<T>& gradient) {
    const Vars<T> inputs = session_.inputs_of(node);
    Var<T> shared = inputs[input];
    const Shape shape = shared.shape();
    RowTerm<T>& term = result_.terms.emplace_back();
    term.right_size = shape.size();
    if (!is_shared_factor(node.module, inputs, input)) {
      term.right = summed_to(
          node.module.template as<nn::Mul<T>>() ? gradient * inputs[1 - input] : gradient, shape);
    } else if (const Var<T> weight = plain_weight(node)) {
      term = {inputs[0], gradient, shape[0], shape[1]};
      if (std::exchange(shared, weight) != weight) term = {gradient, inputs[0], shape[1], shape[0]};
    } else {
      term.right = row_by_row(node, input, gradient);
    }
    term.variable = variable_of(shared);
    if (term.variable == placeholders_.size()) term.mix = shared;
  }

  /// The variable, if the node multiplies a matrix of rows by it or by its transpose.
  Var<T> plain_weight(Node<T>& node) const {
    Vars<T> inputs = session_.inputs_of(node);
    if (!node.module.template as<nn::MatMul<T>>() || inputs[0].shape().rank() != 2 ||
        inputs[1].shape().rank() != 2)
      return {};
    Node<T>& maker = *node.input(1).node;
    if (maker.module.template as<nn::Transpose<T>>() && !erased(maker.module).row_wise(2))
      inputs[1] = session_.inputs_of(maker)[0];
    return variable_of(inputs[1]) < placeholders_.size() ? inputs[1] : Var<T>();
  }

  /// Sums over the axes, but for the first, along which a value of this shape was repeated.
  static Var<T> summed_to(const Var<T>& gradient, const Shape& shape) {
    const Shape whole = gradient.shape();
    const std::size_t missing = whole.rank() - shape.rank();
    std::vector<int> axes;
    for (std::size_t axis = 1; axis < whole.rank(); ++axis) {
      if (whole[axis] != 1 && (axis < missing || shape[axis - missing] == 1))
        axes.push_back(static_cast<int>(axis));
    }
    return axes.empty() ? gradient : nn::sum(gradient, axes);
  }

  /// Runs the module's own backward on each row alone.
  Var<T> row_by_row(Node<T>& node, std::size_t input, const Var<T>& gradient) {
    Adjoint<T> adjoint(node.module);
    adjoint.chosen = {input == 0, input == 1};
    Each<T> each{AnyModule<T>(adjoint)};
    each.directed = {input != 0, input != 1, 1};
    Vars<T> inputs = joined(session_.inputs_of(node), {gradient});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Lengths<T> lengths = session_.lengths_of(inputs[i]);
      inputs[i] = i == input ? session_.outline(lengths)
                             : session_.reshaped(inputs[i], inserted(lengths, 1, {1}));
    }
    return session_.graph.apply(each, inputs)[0];
  }

  /// Turns each `mix`, so far the tangent of a shared value, into that value's Jacobian. Returns
  /// false if that would take too many directions.
  bool add_mixes() {
    constexpr std::size_t most_directions = 1024;
    Vars<T> shared;
    for (const RowTerm<T>& term : result_.terms) shared.push_back(term.mix);
    std::size_t count = 0;
    for (Node<T>* node : session_.needed_by(shared, session_.first_id())) {
      const std::size_t variable = variable_of(session_.outputs_of(*node)[0]);
      if (variable == placeholders_.size()) continue;
      result_.mixed.push_back(variable);
      const std::size_t size = placeholders_[variable].shape().size();
      if (size > most_directions - count) return false;
      count += size;
    }
    Directions<T> directions(session_, 0, session_.first_id());
    for (std::size_t first = 0; const std::size_t variable : result_.mixed) {
      const Shape shape = placeholders_[variable].shape();
      std::vector<T> units(count * shape.size());
      for (std::size_t i = 0; i < shape.size(); ++i) units[first++ * shape.size() + i] = 1;
      directions.seed(placeholders_[variable],
                      session_.graph.constant({units, with_axis(shape, 0, count)}));
    }
    shared = directions.all(shared);
    for (std::size_t i = 0; i < shared.size(); ++i) result_.terms[i].mix = shared[i];
    return true;
  }

  Session<T> session_;
  Var<T> y_;
  Vars<T> placeholders_;
  Var<T> tangent_;
  std::unordered_set<const Node<T>*> rows_;
  std::vector<std::pair<Node<T>*, std::size_t>> borders_;  ///< The inputs that are shared.
  RowTerms<T> result_;
};

}  // namespace

template <class T>
std::optional<RowTerms<T>> terms_by_rows(const Var<T>& y, const std::vector<Var<T>>& variables) {
  return RowSplitter<T>(y, variables).split();
}

template decltype(terms_by_rows<float>) terms_by_rows<float>;
template decltype(terms_by_rows<double>) terms_by_rows<double>;

}  // namespace tickgraph::detail
