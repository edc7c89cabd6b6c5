#include <array>
#include <unordered_map>

#include "graph/access.hpp"
#include "graph/order.hpp"
#include "tickgraph/transform/show.hpp"

namespace tickgraph {
namespace detail {
namespace {

template <class T>
class ExpressionWriter {
 public:
  explicit ExpressionWriter(const Engine<T>& engine) : engine_(engine) {}

  std::string write(Output<T> root) && {
    in_order_from<T>(std::array{root.node}, [&](Node<T>& node, std::size_t input) {
      ++parts_[node.input(input).node].uses;
      return node.input(input).node;
    });
    open(root);
    while (!calls_.empty()) {
      const Output<T> call = calls_.back().first;
      const std::size_t next = calls_.back().second++;
      if (next == call.node->call.input_count) {
        text_ += ')' + selector(call);
        calls_.pop_back();
      } else {
        if (next > 0) text_ += ", ";
        open(call.node->input(next));
      }
    }
    return std::move(text_);
  }

 private:
  struct Part {
    std::size_t uses = 0;
    std::size_t label = 0;  ///< 0 until it has been written with one.
  };

  static std::string selector(Output<T> output) {
    return output.node->call.output_count == 1 ? "" : join('[', output.index, ']');
  }

  /// What a source is called, or nothing if it takes a label to tell it from others.
  std::string word(Output<T> source) const {
    const Node<T>& node = *source.node;
    if (!engine_.names.of(source).empty()) return engine_.names.of(source);
    if (node.kind == NodeKind::parameter) return node.weight_uses()[0]->name;
    const bool is_number = node.kind == NodeKind::constant && source.slot().size == 1;
    return is_number ? join(*source.slot().data) : "";
  }

  void open(Output<T> output) {
    Node<T>& node = *output.node;
    Part& part = parts_[&node];
    if (const std::string name = node.module ? "" : word(output); !name.empty()) {
      text_ += name;
      return;
    }
    if (part.label != 0) {
      text_ += join('%', part.label, selector(output));
      return;
    }
    if (part.uses > 1) text_ += join('%', part.label = ++labels_, " = ");
    if (node.module) {
      text_ += join(node.module.type(), '(');
      calls_.emplace_back(output, 0);
    } else {
      text_ += join(node.kind, declared_shape(output.slot()));
    }
  }

  const Engine<T>& engine_;
  std::string text_;
  std::unordered_map<const Node<T>*, Part> parts_;
  std::vector<std::pair<Output<T>, std::size_t>> calls_;  ///< Open ones, with their next input.
  std::size_t labels_ = 0;
};

}  // namespace
}  // namespace detail

template <class T>
std::string expression(const Var<T>& var) {
  return detail::ExpressionWriter<T>(detail::engine_of(var)).write(detail::output_of(var));
}

template std::string expression(const Var<float>&);
template std::string expression(const Var<double>&);

}  // namespace tickgraph
