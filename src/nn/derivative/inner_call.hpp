#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "core/row_use.hpp"

namespace tickgraph::detail {

/// A call that one module makes of another. It moves no statistic.
template <class T>
class InnerCall {
 public:
  InnerCall() = default;
  InnerCall(const InnerCall&) = delete;
  InnerCall& operator=(const InnerCall&) = delete;
  ~InnerCall() = default;

  /// Gives the inputs the shapes of `count` of the outer ones, from `first` on.
  void take_shapes(const Setup<T>& s, std::size_t first, std::size_t count) {
    inputs.resize(count);
    for (std::size_t i = 0; i < count; ++i) inputs[i].shape = s.input(first + i);
  }

  /// Runs the module's setup on the inputs' shapes, and gives the outputs theirs.
  void set_up(const AnyModule<T>& module, const Setup<T>& s, bool backward_follows) {
    Call<T>& outer = ContextAccess<T>::call(s);
    backward_follows_ = backward_follows;
    follow(outer);
    pointers_.resize(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[i].size = inputs[i].shape.size();
      pointers_[i] = &inputs[i];
    }
    call.inputs = pointers_.data();
    call.input_count = static_cast<std::uint32_t>(inputs.size());
    needs.source = ContextAccess<T>::needs(s).source;
    run_setup(module, call, needs);
    outputs.resize(needs.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i)
      outputs[i] = {.size = needs.outputs[i].size(), .shape = needs.outputs[i]};
    call.outputs = outputs.data();
    call.output_count = static_cast<std::uint32_t>(outputs.size());
    outer.read_mode = outer.read_mode || call.read_mode;
  }

  /// Each makes the outer module's outputs, or its memory, those of the inner one.
  void declare_outputs(Setup<T>& s) const {
    for (const Shape& shape : needs.outputs) s.output(shape);
  }
  void declare_memory(Setup<T>& s) const {
    s.template save<std::byte>(needs.saved_bytes);
    s.template scratch<std::byte>(needs.scratch_bytes);
  }

  /// Begins a forward or a backward: takes the outer call's circumstances, memory and outputs, and
  /// its inputs from `first` on.
  void enter(const Context<T>& c, std::size_t first = 0) {
    enter_without_outputs(c, first);
    for (std::size_t i = 0; i < outputs.size(); ++i) share(outputs[i], outer_->outputs[i]);
  }
  void enter_without_outputs(const Context<T>& c, std::size_t first = 0) {
    outer_ = &ContextAccess<T>::call(c);
    follow(*outer_);
    for (std::size_t i = 0; i < inputs.size(); ++i) share(inputs[i], *outer_->inputs[first + i]);
  }

  void forward(const AnyModule<T>& module) {
    run_forward(erased(module), call);
    outer_->read_mode = outer_->read_mode || call.read_mode;
    outer_->infers_inside = call.infers();
  }
  void backward(const AnyModule<T>& module) {
    require_backward(erased(module));
    run_backward(module, call);
  }

  std::vector<Slot<T>> inputs;
  std::vector<Slot<T>> outputs;
  Environment environment;
  Call<T> call;
  Needs<T> needs;
  const Call<T>* model = nullptr;  ///< If it is set, its mode takes the place of the outer one.

 private:
  static void share(Slot<T>& own, const Slot<T>& outer) {
    own.data = outer.data;
    own.gradient = outer.gradient;
    own.first = false;
  }

  void follow(const Call<T>& outer) {
    environment = *outer.environment;
    environment.site = nullptr;
    environment.hold_statistics = true;
    environment.backward_follows = backward_follows_;
    call.environment = &environment;
    call.saved = outer.saved;
    call.mode = outer.mode;
    if (model != nullptr) call.mode = model->training() ? Mode::training : Mode::inference;
  }

  std::vector<Slot<T>*> pointers_;
  Call<T>* outer_ = nullptr;
  bool backward_follows_ = true;
};

/// Lays out arrays, one after another, in a module's scratch.
class ScratchLayout {
 public:
  explicit ScratchLayout(std::size_t first_bytes) { add(first_bytes, 1); }

  /// Returns where the array starts.
  std::size_t add(std::size_t count, std::size_t element) {
    const std::size_t size = Shape{count, element}.size();
    if (size >= any / 4 || bytes_ >= any / 4) throw Error("it needs more memory than there can be");
    return std::exchange(bytes_, bytes_ + round_up(size, cache_line));
  }
  std::size_t bytes() const { return bytes_; }

 private:
  std::size_t bytes_ = 0;
};

template <class T>
T* scratch_at(const Context<T>& c, std::size_t place) {
  return reinterpret_cast<T*>(c.template scratch<std::byte>() + place);
}

/// The use of a wrapper's module. Nothing but a plain row-wise one carries over.
template <class T>
RowUse inner_use(const AnyModule<T>& inner, RowUse use) {
  describe_rows(inner, use);
  if (use.kind != RowUse::Kind::each) use.kind = RowUse::Kind::mixed;
  return use;
}

}  // namespace tickgraph::detail
