#include "graph/evaluator.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "kernels/parallel.hpp"

namespace tickgraph::detail {

template <class T>
Evaluator<T>::Hold::Hold(Evaluator& evaluator, Seed draw) : evaluator_(evaluator) {
  evaluator.check_idle();
  Environment& environment = evaluator.environment;
  if (environment.drew_freely || environment.held_draw != draw) evaluator.invalidate_noise();
  environment.drew_freely = evaluator.redraw_ = false;
  environment.held_draw = draw;
  environment.hold_noise = environment.hold_statistics = true;
}

template <class T>
Evaluator<T>::Hold::~Hold() {
  evaluator_.environment.hold_noise = false;
  evaluator_.environment.hold_statistics = evaluator_.journal.is_open();
}

template <class T>
void Evaluator<T>::refuse_reentry() {
  throw Error("a module or an observer must not change or evaluate the graph that is running it");
}

template <class T>
void Evaluator<T>::add(Node<T>& node) {
  list_if_sink(node);
  if (!node.call.draws_noise) return;
  std::size_t& place = noise_places_[&node] = any;
  noise_nodes_.push_back(&node);
  place = noise_nodes_.size() - 1;
}

template <class T>
void Evaluator<T>::note_unread(Node<T>& producer) {
  if (producer.module && !producer.valid) list_if_sink(producer);
}

template <class T>
void Evaluator<T>::forget(Node<T>& node) {
  rows.forget(node);
  if (const auto found = noise_places_.find(&node); found != noise_places_.end()) {
    const auto place_of = [&](Node<T>* noise) -> auto& { return noise_places_.at(noise); };
    if (found->second != any) erase_unordered(noise_nodes_, found->second, place_of);
    noise_places_.erase(found);
  }
  if (node.sink_place != Node<T>::unlisted) {
    erase_unordered(stale_sinks_, node.sink_place, std::mem_fn(&Node<T>::sink_place));
  }
  for (const Edge<T>& edge : node.edges()) note_unread(*edge.producer);
}

// Invalidation must not allocate, so a full list only takes note.
template <class T>
void Evaluator<T>::list_sink(Node<T>& node) {
  if (stale_sinks_.size() == stale_sinks_.capacity()) {
    sinks_overflowed_ = true;
    return;
  }
  node.sink_place = static_cast<std::uint32_t>(stale_sinks_.size());
  stale_sinks_.push_back(&node);
}

template <class T>
void Evaluator<T>::relist_sinks() {
  const auto is_sink = [](const auto& node) { return node && node->module && !node->consumers; };
  const std::size_t count = std::ranges::count_if(nodes_, is_sink);
  // Doubling keeps these searches rare in a graph that grows between updates.
  stale_sinks_.reserve(std::max(stale_sinks_.size() + count, 2 * stale_sinks_.capacity()));
  sinks_overflowed_ = false;
  for (const auto& node : nodes_) {
    if (node) note_unread(*node);
  }
}

template <class T>
void Evaluator<T>::defer(Node<T>& node) {
  deferred_.push_back(&node);
}

template <class T>
template <bool InTrial>
void Evaluator<T>::spread_staleness(Node<T>& start) {
  const auto mark = [this](Node<T>& node) {
    if constexpr (InTrial) touch(node);
    node.rows = {};
    leave_validity(node);
  };
  if (start.module) mark(start);
  start.link = nullptr;
  for (Node<T>* pending = &start; pending != nullptr;) {
    const Edge<T>* edge = pending->consumers;
    for (pending = pending->link; edge != nullptr; edge = edge->next) {
      // A first edge lies right behind its node's header, so both can be read at once.
      prefetch(reinterpret_cast<const std::byte*>(edge) - cache_line / 2);
      Node<T>& consumer = *edge->consumer;
      if (consumer.is_wholly_stale()) continue;
      mark(consumer);
      consumer.link = std::exchange(pending, &consumer);
    }
  }
}

template <class T>
void Evaluator<T>::invalidate_rows(Node<T>& source, std::span<const Row> changed) {
  try {
    rows.mark(source, changed);
  } catch (...) {
    mark_stale(source);
  }
}

template <class T>
void Evaluator<T>::forget_rows() {
  for (const auto& node : nodes_) {
    if (!node) continue;
    if (node->rows.partial) mark_stale(*node);
    node->rows_planned = node->rows.indexed = false;
  }
  rows.forget_all();
}

template <class T>
void Evaluator<T>::begin_trial() {
  check_idle();
  if (journal.is_open()) throw Error("a graph can have only one trial at a time");
  journal.open(nodes_.size());
  environment.hold_statistics = true;
  redraw_after_trial_ = std::exchange(redraw_, false);
  changes_before_trial_ = changes;
}

// Only an input or a delay is put back by undoing. Any other reason to run again outlasts the
// trial.
template <class T>
void Evaluator<T>::note_in_trial(Node<T>& node) {
  touch(node);
  if (node.module || node.kind == NodeKind::parameter) journal.memo(node).lost = true;
}

template <class T>
void Evaluator<T>::end_trial() {
  journal.close();
  environment.hold_statistics = environment.hold_noise;
  redraw_ = redraw_after_trial_;
}

template <class T>
void Evaluator<T>::keep_trial() {
  check_idle();
  const bool changed = !journal.touched().empty();
  end_trial();
  if (changed) note_write();
}

template <class T>
void Evaluator<T>::undo_trial() noexcept {
  journal.restore_bytes();
  for (Node<T>* node : journal.touched()) {
    const auto& memo = journal.memo(*node);
    // What was kept for rows has been recorded too, unless the node has run whole.
    const bool indexed = node->rows.indexed && !memo.complete;
    node->valid = memo.valid;
    node->rows = memo.rows;
    node->rows.indexed = indexed;
    node->call.draws = memo.draws;
    if (memo.rows.partial && !memo.lost) rows.restore(*node);
    note_unread(*node);
  }
  for (Node<T>* node : journal.touched()) {
    if (journal.memo(*node).lost) spread_staleness<false>(*node);
  }
  if (changes != changes_before_trial_) ++changes;
  end_trial();
}

template <class T>
void Evaluator<T>::invalidate_deferred() {
  for (Node<T>* node : deferred_) mark_stale(*node);
  deferred_.clear();
  disturbed_ = true;
}

template <class T>
void Evaluator<T>::invalidate_noise() {
  redraw_ = false;
  for (Node<T>* node : noise_nodes_) {
    if (std::exchange(node->call.drew, false)) invalidate(*node);
  }
}

template <class T>
void Evaluator<T>::note_mode_change(Node<T>& node) {
  if (!node.call.read_mode) return;
  node.needs_setup = true;
  // Derivatives among them run in this node's mode.
  for (Edge<T>* edge = node.consumers; edge != nullptr; edge = edge->next)
    edge->consumer->needs_setup = true;
  invalidate(node);
}

template <class T>
void Evaluator<T>::prepare_update() {
  check_idle();
  if (open_edits != 0) {
    throw Error("the graph cannot be evaluated while edit() has its flat vector open");
  }
  threads_ = kernels::threads_now();
  for (const auto& node : nodes_) {
    if (!node) continue;
    node->needs_setup = true;
    if (node->rows.partial) mark_stale(*node);
  }
}

template <class T>
template <class Pass>
inline void Evaluator<T>::settle(Pass pass) {
  if (running_ || open_edits != 0 || kernels::threads_now() != threads_) prepare_update();
  disturbed_ = false;
  {
    const Running running(*this);
    pass();
  }
  if (disturbed_) settle_again(pass);
}

// A node in training may move statistics that a node pinned to inference has already read. Those
// readers then run a second time, with the statistics held so that they move only once.
template <class T>
template <class Pass>
void Evaluator<T>::settle_again(Pass pass) {
  const bool held = std::exchange(environment.hold_statistics, true);
  try {
    const Running running(*this);
    pass();
  } catch (...) {
    environment.hold_statistics = held;
    throw;
  }
  environment.hold_statistics = held;
}

template <class T>
void Evaluator<T>::update(std::span<Node<T>* const> targets) {
  settle([this, targets] {
    for (Node<T>* target : targets) {
      if (!target->valid) compute(target);
    }
  });
}

template <class T>
void Evaluator<T>::update_one(Node<T>* target) {
  settle([this, target] {
    if (!target->valid) compute(target);
  });
}

template <class T>
void Evaluator<T>::update_all() {
  settle([&] {
    if (sinks_overflowed_) relist_sinks();
    for (Node<T>* sink : stale_sinks_) {
      if (!sink->valid) compute(sink);
    }
    for (Node<T>* sink : stale_sinks_) sink->sink_place = Node<T>::unlisted;
    stale_sinks_.clear();
  });
}

template <class T>
void Evaluator<T>::compute(Node<T>* target) {
  const bool is_recorded = journal.is_open() || !probes.empty();
  target->link = nullptr;
  target->cursor = 0;
  for (Node<T>* node = target; node != nullptr;) {
    const std::span<Edge<T>> edges = node->edges();
    auto next = edges.begin() + node->cursor;
    while (next != edges.end() && next->producer->valid) ++next;
    if (next != edges.end()) {
      node->cursor = static_cast<std::uint32_t>(next - edges.begin()) + 1;
      Node<T>* stale = next->producer;
      stale->cursor = 0;
      stale->link = std::exchange(node, stale);
      continue;
    }
    if (is_recorded || node->needs_setup || node->rows.partial) [[unlikely]] {
      run_with_care(*node);
    } else {
      run_whole<false>(*node);
    }
    node->valid = true;
    node = node->link;
  }
}

template <class T>
template <bool MayBeWatched>
inline void Evaluator<T>::run_whole(Node<T>& node) {
  ++evaluations;
  MayBeWatched && !probes.empty() ? run_watched(node, node.call)
                                  : run_forward(erased(node.module), node.call);
  rows_evaluated += first_size(*node.call.outputs);
}

template <class T>
void Evaluator<T>::run_with_care(Node<T>& node) {
  touch(node);
  if (node.rows.partial && rows.run(node)) {
    node.rows.partial = false;
    return;
  }
  if (node.needs_setup) {
    // The setup may move its memory.
    if (journal.is_open() && node.module)
      journal.memo(node).lost = journal.memo(node).complete = true;
    prepare(node);
  }
  if (journal.is_open()) journal.record_all(node);
  run_whole(node);
  node.rows = {};
}

template <class T>
void Evaluator<T>::save_again(Node<T>& node) {
  run_whole(node);
  node.rows.unsaved = false;
}

template <class T>
void Evaluator<T>::run_aside(Node<T>& node, Call<T>& call, std::byte* scratch) {
  environment.scratch = scratch;
  try {
    probes.empty() ? run_forward(erased(node.module), call) : run_watched(node, call);
  } catch (...) {
    environment.scratch = scratch_.data();
    throw;
  }
  environment.scratch = scratch_.data();
}

template <class T>
void Evaluator<T>::run_watched(Node<T>& node, Call<T>& call) {
  Site<T>{{}, probes, node, node.module, call, false}.run();
}

template <class T>
void Evaluator<T>::prepare(Node<T>& node) {
  if (!node.module) throw Error(names_.place({&node}), " has no value; set it first");
  needs.source = node.source_call();
  node.rows_planned = false;
  run_setup(node.module, node.call, needs);
  const std::span<Slot<T>> slots = node.outputs();
  const auto bytes_of = [&](std::size_t output) {
    return node.inline_values ? 0 : round_up(needs.outputs[output].size() * sizeof(T), cache_line);
  };
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!declared_shape(slots[i]).matches(needs.outputs[i])) {
      throw Error(place_of(node.module), ": setup declared shape ", declared_shape(slots[i]),
                  " when the node was added, but gives ", needs.outputs[i], " now");
    }
    bytes += bytes_of(i);
  }
  std::byte* memory = nullptr;
  try {
    environment.scratch = scratch_.reserve_bytes(needs.scratch_bytes);
    if (!node.inline_values || needs.saved_bytes != 0) {
      memory = node.storage.reserve_bytes(bytes + needs.saved_bytes);
    }
  } catch (...) {
    rethrow_at(place_of(node.module));
  }
  for (std::size_t i = 0; i < slots.size() && !node.inline_values; ++i) {
    node.reshape(slots[i], needs.outputs[i]);
    slots[i].data = reinterpret_cast<T*>(memory);
    memory += bytes_of(i);
  }
  node.call.saved = memory;
  node.needs_setup = false;
}

template void Evaluator<float>::spread_staleness<false>(Node<float>&);
template void Evaluator<float>::spread_staleness<true>(Node<float>&);
template void Evaluator<double>::spread_staleness<false>(Node<double>&);
template void Evaluator<double>::spread_staleness<true>(Node<double>&);
template class Evaluator<float>;
template class Evaluator<double>;

}  // namespace tickgraph::detail
