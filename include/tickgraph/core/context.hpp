#pragma once

#include <cstddef>
#include <memory>

#include "tickgraph/core/detail/call.hpp"
#include "tickgraph/core/error.hpp"
#include "tickgraph/core/parameter.hpp"

namespace tickgraph {
namespace detail {
template <class T>
struct Needs;
template <class T>
struct ContextAccess;
}  // namespace detail

/// What a module's `setup` sees: the shapes of its inputs, and the means to say what it needs.
///
/// Setup runs when the node is added, when sizes may still be `any`, and again before a forward
/// whenever the shapes, the mode or the thread count have changed. Those later runs see only known
/// sizes. To refuse the inputs, throw an `Error`.
template <class T = float>
class Setup {
 public:
  Setup(detail::Call<T>& call, detail::Needs<T>& needs) : call_(call), needs_(needs) {}

  std::size_t input_count() const { return call_.input_count; }

  /// Throws if the node has no such input.
  const Shape& input(std::size_t index) const;

  /// Whether no input has a size that is `any`.
  bool known() const;

  /// Whether the node trains. Asking makes the node follow changes of mode.
  bool training() const;

  /// Whether a backward can follow the forward. In a compiled function none can, so ask for no
  /// memory that only backward needs.
  bool backward_follows() const { return call_.environment->backward_follows; }

  /// Declares the next output.
  void output(const Shape& shape);

  /// Gives a weight this shape and its first values, unless it has them. Throws if it has another
  /// shape. Nothing is changed until the whole setup has succeeded.
  void parameter(const Parameter<T>& parameter, const Shape& shape,
                 const Initializer& initializer = {});
  void statistic(const Statistic<T>& statistic, const Shape& shape, const Initializer& initializer);

  /// Asks for `count` elements that last from a forward to its backward. Like `scratch`, it gives
  /// one block, aligned to 64 bytes, and does nothing while sizes are not known.
  template <class Element = T>
  void save(std::size_t count) {
    save_bytes(count, sizeof(Element));
  }

  /// Asks for `count` elements that last for one forward or one backward.
  template <class Element = T>
  void scratch(std::size_t count) {
    scratch_bytes(count, sizeof(Element));
  }

  /// Asks for `count` elements for something that is computed from the module's weights, such as a
  /// packed copy; see `Context::derived`. It gives one block, aligned to 64 bytes, and does nothing
  /// while sizes are not known.
  template <class Element = T>
  void derive(std::size_t count) {
    derive_bytes(count, sizeof(Element));
  }

  /// An object that the node keeps for the module, such as a plan worked out from the shapes. It is
  /// value-initialized on first use, and a module has at most one. The steps of a `Scan` share it,
  /// so what a forward leaves for its backward belongs in `save`.
  template <class Value>
  Value& local() {
    if (!call_.local) call_.local = std::make_unique<detail::LocalOf<Value>>();
    return static_cast<detail::LocalOf<Value>&>(*call_.local).value;
  }

 private:
  friend struct detail::ContextAccess<T>;

  void derive_bytes(std::size_t count, std::size_t element);
  void save_bytes(std::size_t count, std::size_t element);
  void scratch_bytes(std::size_t count, std::size_t element);

  detail::Call<T>& call_;
  detail::Needs<T>& needs_;
};

/// What forward and backward have in common. Indices are not checked.
template <class T = float>
class Context {
 public:
  explicit Context(detail::Call<T>& call) : call_(call) {}

  std::size_t input_count() const { return call_.input_count; }
  std::size_t output_count() const { return call_.output_count; }

  View<const T> input(std::size_t index) const { return call_.inputs[index]->view(); }
  View<const T> value(const Weight<T>& weight) const { return weight.cell().view(); }

  /// Whether the node trains. Asking makes the node follow changes of mode.
  bool training() const {
    call_.read_mode = true;
    return call_.training();
  }

  /// What `Setup::backward_follows` said.
  bool backward_follows() const { return call_.environment->backward_follows; }

  /// The memory that setup asked for with `derive`, as `make(memory)` has filled it. `make` is
  /// called only the first time, and again after any change to one of the module's weights. If what
  /// it writes depends on anything but the weights and the settings, pass a `form` that changes
  /// with that.
  template <class Element = T, class Make>
  const Element* derived(const Make& make, std::size_t form = 0) const {
    detail::DerivedMemory& derived = *call_.derived;
    auto* memory = reinterpret_cast<Element*>(derived.memory);
    if (!derived.fresh || derived.form != form) [[unlikely]] {
      derived.fresh = false;
      make(memory);
      derived.form = form;
      derived.fresh = true;
    }
    return memory;
  }

  /// What setup asked for with `save`, `scratch` and `local`.
  template <class Element = T>
  Element* saved() const {
    return reinterpret_cast<Element*>(call_.saved);
  }
  template <class Element = T>
  Element* scratch() const {
    return reinterpret_cast<Element*>(call_.environment->scratch);
  }
  template <class Value>
  Value& local() const {
    return static_cast<detail::LocalOf<Value>&>(*call_.local).value;
  }

 protected:
  detail::Call<T>& call() const { return call_; }

 private:
  friend struct detail::ContextAccess<T>;

  detail::Call<T>& call_;
};

/// What a module's `forward` sees. It must write every element of every output.
template <class T = float>
class Forward : public Context<T> {
 public:
  using Context<T>::Context;

  View<T> output(std::size_t index) const { return this->call().outputs[index].view(); }

  /// A generator for this run's draw. Throws unless the module declares `draws_noise`.
  Random random() const;

  /// A statistic to move. It is null, and stays still, outside training and while a solver holds
  /// the model still.
  View<T> update(const Statistic<T>& statistic) const;
};

/// What a module's `backward` sees. It adds to every gradient that is not null.
template <class T = float>
class Backward : public Context<T> {
 public:
  using Context<T>::Context;

  View<const T> output(std::size_t index) const { return this->call().outputs[index].view(); }

  /// Never null: an output that the loss does not reach has zeros.
  View<const T> output_grad(std::size_t index) const {
    return this->call().outputs[index].gradient_view();
  }

  Gradient<T> input_grad(std::size_t index) const {
    return this->call().inputs[index]->gradient_view();
  }
  Gradient<T> grad(const Parameter<T>& parameter) const {
    const auto& cell = parameter.cell();
    const bool wanted = !cell.frozen && this->call().environment->learns;
    return wanted ? cell.gradient_view() : Gradient<T>();
  }
};

}  // namespace tickgraph
