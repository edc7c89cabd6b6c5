#include "graph/clock.hpp"

#include <algorithm>

namespace tickgraph::detail {

template <class T>
void Clock<T>::add(Node<T>& node, const ArrayRef<T>& initial, std::size_t steps, bool window) {
  const Shape& whole = node.outputs()[0].shape;
  const Shape shape = whole.axes(window ? 1 : 0, whole.rank());
  const Shape row = shape.axes(1, shape.rank());
  if (!row.known()) throw Error("only the first size of a delay may be any, got shape ", shape);
  Shape start = shape;
  if (!shape.known()) start[0] = 1;
  if (initial.shape_in(start) != start && (shape.known() || initial.shape() != row)) {
    throw Error(names_.place({&node}), ": the initial value must have shape ", start, ", got ",
                initial.shape());
  }
  Buffer staged;
  T* values = staged.reserve<T>(start.size());
  initial.copy_to(values, start.size());
  auto delay =
      std::make_unique<Delay<T>>(node, std::vector(values, values + start.size()), steps, window);
  // The delay is listed only once nothing more can fail.
  BySource unfed{{nullptr, delay.get()}};
  delays_.emplace_back();
  Entry& entry = entries_[&node];
  entry = {delays_.size() - 1, by_source_.insert(unfed.extract(unfed.begin()))};
  delays_.back() = std::move(delay);
  has_windows_ = has_windows_ || window;
}

template <class T>
void Clock<T>::feed(const Node<T>& node, Output<T> source) {
  Entry& entry = entries_.at(&node);
  delays_[entry.place]->source = source;
  auto feeding = by_source_.extract(entry.feeding);
  feeding.key() = source.node;
  entry.feeding = by_source_.insert(std::move(feeding));
}

template <class T>
void Clock<T>::forget(Node<T>& node) {
  for (auto fed = by_source_.find(&node); fed != by_source_.end(); fed = by_source_.find(&node)) {
    feed(fed->second->node(), {});
  }
  if (const auto entry = entries_.extract(&node)) {
    by_source_.erase(entry.mapped().feeding);
    delays_[entry.mapped().place].reset();
  }
  if (delays_.size() > 2 * entries_.size()) close_gaps();
}

template <class T>
void Clock<T>::close_gaps() {
  if (delays_.size() == entries_.size()) return;
  std::erase(delays_, nullptr);
  for (std::size_t i = 0; i < delays_.size(); ++i) entries_.at(&delays_[i]->node()).place = i;
}

template <class T>
void Clock<T>::check_feed(Node<T>& node, Output<T> source) const {
  if (node.kind != NodeKind::delay) {
    throw Error("only a delay can be fed, not ", names_.place({&node}));
  }
  const Delay<T>& fed = delay(node);
  const Shape wanted = fed.feed_for(fed.declared());
  if (!wanted.matches(declared_shape(source.slot()))) {
    throw Error(place(fed), ": what feeds it must have shape ", wanted, ", got ",
                declared_shape(source.slot()));
  }
  if (fed.is_window() && source.node->kind == NodeKind::delay && delay(*source.node).is_window())
    throw Error(place(fed), ": a window must not be fed straight from a window");
}

/// Comes before a delay is filled with values of this shape.
template <class T>
void Clock<T>::record(Delay<T>& delay, const Shape& shape) {
  if (!evaluator_.journal.is_open()) return;
  if (shape != delay.shape()) evaluator_.refuse_in_trial("a change of shape");
  evaluator_.touch(delay.node());
  delay.record(evaluator_.journal, nullptr);
}

template <class T>
void Clock<T>::record_tick() {
  for (const auto& delay : delays_) {
    evaluator_.touch(delay->node());
    delay->record(evaluator_.journal, &delay->source.slot());
  }
}

template <class T>
void Clock<T>::set(Node<T>& node, View<const T> values) {
  Delay<T>& changed = delay(node);
  const Shape shape = changed.value_of(values.shape());
  if (shape != changed.shape() || changed.is_window()) {
    record(changed, shape);
    changed.reserve(shape);
    changed.reset(shape);
  }
  evaluator_.journal.record(node, changed.at(0), values.size());
  std::copy(values.begin(), values.end(), changed.at(0));
}

template <class T>
void Clock<T>::invalidate() {
  for (const auto& delay : delays_) evaluator_.invalidate(delay->node());
  evaluator_.note_change();
}

template <class T>
void Clock<T>::update_sources() {
  std::vector<Node<T>*>& sources = evaluator_.begin_targets();
  close_gaps();
  for (const auto& delay : delays_) {
    if (delay->source.node == nullptr) throw Error("tick: nothing feeds ", place(*delay));
    sources.push_back(delay->source.node);
  }
  evaluator_.update(sources);
  for (const auto& delay : delays_) {
    if (!delay->fits(delay->source.slot().shape)) delay->refuse(delay->source.slot().shape, names_);
  }
}

template <class T>
void Clock<T>::tick() {
  evaluator_.check_idle();
  const auto is_ready = [](const auto& delay) {
    return delay && delay->source.node != nullptr && delay->source.node->valid &&
           delay->fits(delay->source.slot().shape);
  };
  if (evaluator_.open_edits != 0 || !std::ranges::all_of(delays_, is_ready)) update_sources();
  if (evaluator_.journal.is_open()) record_tick();
  for (const auto& delay : delays_) {
    if (!delay->is_window()) delay->take(delay->source.slot());
  }
  for (std::size_t i = 0; has_windows_ && i < delays_.size(); ++i) {
    if (delays_[i]->is_window()) delays_[i]->append(delays_[i]->source.slot());
  }
  for (const auto& delay : delays_) {
    if (!delay->is_window()) delay->advance();
    evaluator_.invalidate(delay->node());
  }
  evaluator_.note_change();
}

template <class T>
void Clock<T>::reset(std::optional<std::size_t> batch) {
  evaluator_.check_idle();
  close_gaps();
  if (batch == any) throw Error("reset: the batch size must be a number, got any");
  const auto new_shape = [&](const Delay<T>& delay) {
    Shape shape = delay.shape();
    if (batch && delay.slot().open_axes != 0) shape[0] = *batch;
    return shape;
  };
  for (const auto& delay : delays_) record(*delay, new_shape(*delay));
  for (const auto& delay : delays_) delay->reserve(new_shape(*delay));
  for (const auto& delay : delays_) delay->reset(new_shape(*delay));
  invalidate();
}

template <class T>
State<T> Clock<T>::state() const {
  State<T> state;
  for (const auto& delay : delays()) {
    auto& saved = state.delays.emplace_back();
    saved.shape = delay->shape();
    for (std::size_t step = 0; step < delay->steps(); ++step) {
      saved.values.insert(saved.values.end(), delay->at(step), delay->at(step) + delay->size());
    }
  }
  return state;
}

template <class T>
void Clock<T>::restore(const State<T>& state) {
  evaluator_.check_idle();
  close_gaps();
  if (state.delays.size() != delays_.size()) {
    throw Error("restore: the graph has ", delays_.size(), " delays, but the state has ",
                state.delays.size());
  }
  for (std::size_t i = 0; i < delays_.size(); ++i) {
    const Delay<T>& delay = *delays_[i];
    const auto& [shape, values] = state.delays[i];
    if (!delay.declared().matches(shape) || !shape.known() ||
        values.size() != Shape{delay.steps(), shape.size()}.size()) {
      throw Error("restore: ", place(delay), " needs ", delay.steps(), " steps of shape ",
                  delay.declared(), ", got ", values.size(), " values of shape ", shape);
    }
  }
  for (std::size_t i = 0; i < delays_.size(); ++i) record(*delays_[i], state.delays[i].shape);
  for (std::size_t i = 0; i < delays_.size(); ++i) delays_[i]->reserve(state.delays[i].shape);
  for (std::size_t i = 0; i < delays_.size(); ++i) {
    delays_[i]->reset(state.delays[i].shape);
    std::ranges::copy(state.delays[i].values, delays_[i]->at(0));
  }
  invalidate();
}

template class Clock<float>;
template class Clock<double>;

}  // namespace tickgraph::detail
