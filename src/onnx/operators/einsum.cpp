// Einsum, as matrix products of one pair of operands after another.

#include <algorithm>

#include "formats/source.hpp"
#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// A value with a letter for each axis. The axes of an ellipsis are digits, counted from its end.
struct Labelled {
  Value value;
  std::string labels;
};

bool has_label(std::string_view labels, char label) { return labels.find(label) != labels.npos; }

std::string ellipsis_of(std::size_t count) {
  std::string labels;
  while (count > 0) labels += static_cast<char>('0' + --count);
  return labels;
}

/// `open` is the number of axes for an ellipsis.
std::string labels_of(std::string term, std::size_t open) {
  const std::size_t dots = term.find("...");
  if (dots != std::string::npos) term.erase(dots, 3);
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (!std::ranges::all_of(term, is_letter) || term.size() > Shape::max_rank)
    throw Error("the term ", excerpt(term), " must be a letter for each axis");
  for (const char label : term) {
    if (std::ranges::count(term, label) > 1) throw Error("a diagonal is not supported");
  }
  return dots == std::string::npos ? term : term.insert(dots, ellipsis_of(open));
}

Order axes_of(const Labelled& x, std::string_view labels) {
  Order axes;
  for (const char label : labels) axes.push_back(x.labels.find(label));
  return axes;
}

/// Sums over the axes that are not `kept`.
Labelled summed(Builder& builder, Labelled x, const std::string& kept) {
  std::string gone = x.labels;
  std::erase_if(gone, [&](char label) { return has_label(kept, label); });
  if (gone.empty()) return x;
  x.value = reduced(builder, x.value, "Sum", axes_of(x, gone), false);
  std::erase_if(x.labels, [&](char label) { return has_label(gone, label); });
  return x;
}

Labelled contracted(Builder& builder, Labelled a, Labelled b, const std::string& kept) {
  a = summed(builder, a, kept + b.labels);
  b = summed(builder, b, kept + a.labels);
  std::string stack;
  std::string rows;
  std::string depth;
  std::string columns;
  for (const char label : a.labels)
    (!has_label(b.labels, label) ? rows : has_label(kept, label) ? stack : depth) += label;
  for (const char label : b.labels) {
    if (!has_label(a.labels, label)) columns += label;
  }
  const auto dims = [](const Labelled& x, const std::string& labels) {
    return picked(x.value.dims(), axes_of(x, labels));
  };
  for (std::size_t i = 0; i < depth.size(); ++i) {
    const Dim left = dims(a, depth)[i];
    const Dim right = dims(b, depth)[i];
    if (left.fixed() && right.fixed() && left != right)
      throw Error("shapes ", a.value.dims(), " and ", b.value.dims(), " cannot be multiplied");
    // Once the axes are merged, only the product of their sizes would be checked.
    if (left != right && depth.size() > 1) throw NeedsSize(left.fixed() ? right : left);
  }
  const auto as_matrices = [&](const Labelled& x, const std::string& down,
                               const std::string& across) {
    Dims shape = dims(x, stack);
    shape.insert(shape.end(), {product(dims(x, down)), product(dims(x, across))});
    return builder.reshaped(builder.transposed(x.value, axes_of(x, stack + down + across)), shape);
  };
  const Value y =
      layer_product(builder, as_matrices(a, rows, depth), as_matrices(b, depth, columns));
  Dims shape = y.dims();
  shape.resize(stack.size());
  for (const Dims& part : {dims(a, rows), dims(b, columns)})
    shape.insert(shape.end(), part.begin(), part.end());
  return {builder.reshaped(y, shape), stack + rows + columns};
}

}  // namespace

Value einsum(Call& c) {
  std::string equation = c.text("equation", "");
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow) + ',';
  if (std::ranges::count(left, ',') != std::ssize(c.inputs) || c.inputs.size() > 64)
    throw Error("the equation ", excerpt(equation), " must have a term for each input");
  std::vector<Labelled> operands;
  std::string later;
  std::size_t open = 0;
  for (std::size_t start = 0; start < left.size(); start = left.find(',', start) + 1) {
    const std::string term = left.substr(start, left.find(',', start) - start);
    const Value& x = c.real(operands.size());
    const std::size_t own = x.rank() - std::min(x.rank(), labels_of(term, 0).size());
    operands.push_back({x, labels_of(term, own)});
    if (operands.back().labels.size() != x.rank())
      throw Error("the term ", excerpt(term), " does not fit shape ", x.dims());
    later += operands.back().labels;
    open = std::max(open, own);
  }
  std::string single = later;
  std::erase_if(single,
                [&](char label) { return label <= '9' || std::ranges::count(later, label) > 1; });
  std::ranges::sort(single);
  const std::string result = arrow == std::string::npos
                                 ? ellipsis_of(open) + single
                                 : labels_of(equation.substr(arrow + 2), open);
  if (!std::ranges::all_of(result, [&](char label) { return has_label(later, label); }))
    throw Error("the result of ", excerpt(equation), " has an axis that no input has");

  Labelled y = operands[0];
  later.erase(0, y.labels.size());
  for (std::size_t i = 1; i < operands.size(); ++i) {
    later.erase(0, operands[i].labels.size());
    y = contracted(c.builder, y, operands[i], result + later);
  }
  y = summed(c.builder, y, result);
  return c.builder.transposed(y.value, axes_of(y, result));
}

}  // namespace tickgraph::formats::onnx
