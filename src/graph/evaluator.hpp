#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/invoke.hpp"
#include "graph/journal.hpp"
#include "graph/names.hpp"
#include "graph/probe.hpp"
#include "graph/rows/rows.hpp"

namespace tickgraph::detail {

/// Keeps the invariants of validity: marks what a change makes stale, and computes what is needed.
template <class T>
class Evaluator {
 public:
  /// While it lives, modules are running: the graph refuses changes, and invalidation that comes
  /// from a weight waits until the end.
  class Running {
   public:
    explicit Running(Evaluator& evaluator) : evaluator_(evaluator) { evaluator.running_ = true; }
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
      evaluator_.running_ = false;
      if (!evaluator_.deferred_.empty()) evaluator_.invalidate_deferred();
    }

   private:
    Evaluator& evaluator_;
  };

  /// While it lives, the graph is a fixed function: statistics stay still, and noise is a function
  /// of `draw`. Holding again with the same draw makes nothing stale.
  class Hold {
   public:
    Hold(Evaluator& evaluator, Seed draw);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

   private:
    Evaluator& evaluator_;
  };

  Evaluator(const Nodes<T>& nodes, const Names<T>& names) : nodes_(nodes), names_(names) {}

  /// Takes in a new module node, which is stale, and forgets one that has been disconnected.
  void add(Node<T>& node);
  void forget(Node<T>& node);

  /// Follows the loss of a consumer.
  void note_unread(Node<T>& producer);

  /// Makes a module node stale, and what depends on it. Of any other node, only what depends on it.
  void invalidate(Node<T>& node) {
    if (journal.is_open()) [[unlikely]] {
      note_in_trial(node);
    }
    if (node.module && node.is_wholly_stale()) return;
    running_ ? defer(node) : mark_stale(node);
  }

  /// The same for some rows of an input or a delay, before they are written. It never fails:
  /// without memory for the lists, whole nodes go stale.
  void invalidate_rows(Node<T>& source, std::span<const Row> changed);

  /// Makes every partial node wholly stale, and drops all that was kept for rows.
  void forget_rows();

  /// Before a backward: runs a node whole if it last ran by rows, so that it saves all its values.
  void save_again(Node<T>& node);

  // Trials. From the beginning to the end, every change is recorded in the journal.
  void begin_trial();
  void keep_trial();
  void undo_trial() noexcept;

  /// Comes before any change to a node's validity, and before one to the values of a source.
  void touch(Node<T>& node) {
    if (journal.is_open() && journal.touch(node) && node.rows.partial) rows.remember(node);
  }

  /// Throws inside a trial. `what` is, say, "an edit".
  void refuse_in_trial(const char* what) const {
    if (journal.is_open())
      throw Error(what, " cannot be undone, so it must wait for the end of the trial");
  }

  /// One of these follows every change from outside: a write to a weight, or any other change. The
  /// first after a backward makes noise stale.
  void note_write() {
    if (redraw_) invalidate_noise();
  }
  void note_change() {
    ++changes;
    note_write();
  }
  void note_backward() { redraw_ = !environment.hold_noise; }

  /// Has the node run again if its result depends on whether it trains.
  void note_mode_change(Node<T>& node);

  /// An empty list for gathering the targets of an update without allocating.
  std::vector<Node<T>*>& begin_targets() {
    check_idle();
    targets_.clear();
    return targets_;
  }

  void update(std::span<Node<T>* const> targets);
  void update(Node<T>* target) {
    if (!target->valid || open_edits != 0) update_one(target);
  }
  void update_all();

  /// Throws if a module of this graph is running.
  void check_idle() const {
    if (running_) refuse_reentry();
  }

  std::vector<Probe<T>*> probes;
  Environment environment;
  Needs<T> needs;  ///< Reused by every setup.
  std::uint64_t evaluations = 0;
  std::uint64_t rows_evaluated = 0;
  std::uint64_t changes = 0;   ///< Of inputs, delays and modes.
  std::size_t open_edits = 0;  ///< Of weights that this graph reads.
  Rows<T> rows{*this};
  Journal<T> journal;

 private:
  friend class Rows<T>;

  [[noreturn]] static void refuse_reentry();

  void leave_validity(Node<T>& node) {
    node.valid = false;
    list_if_sink(node);
  }
  void mark_stale(Node<T>& start) {
    journal.is_open() ? spread_staleness<true>(start) : spread_staleness<false>(start);
  }
  template <bool InTrial>
  void spread_staleness(Node<T>& start);
  [[gnu::noinline]] void note_in_trial(Node<T>& node);
  void end_trial();
  [[gnu::noinline]] void defer(Node<T>& node);
  void relist_sinks();
  void list_if_sink(Node<T>& node) {
    if (node.consumers == nullptr && node.sink_place == Node<T>::unlisted) list_sink(node);
  }
  [[gnu::noinline]] void list_sink(Node<T>& node);
  void invalidate_deferred();
  void invalidate_noise();

  void update_one(Node<T>* target);
  template <class Pass>
  [[gnu::always_inline]] void settle(Pass pass);
  void compute(Node<T>* target);
  template <bool MayBeWatched = true>
  [[gnu::always_inline]] void run_whole(Node<T>& node);
  void run_aside(Node<T>& node, Call<T>& call, std::byte* scratch);

  // The rare cases, which must not weigh on a small graph's update.
  [[gnu::noinline]] void prepare_update();
  template <class Pass>
  [[gnu::noinline]] void settle_again(Pass pass);
  [[gnu::noinline]] void run_watched(Node<T>& node, Call<T>& call);
  [[gnu::noinline]] void run_with_care(Node<T>& node);
  void prepare(Node<T>& node);

  const Nodes<T>& nodes_;
  const Names<T>& names_;
  Buffer scratch_;
  /// Has every stale module node that nothing consumes, unless it has overflowed.
  std::vector<Node<T>*> stale_sinks_;
  bool sinks_overflowed_ = false;
  std::vector<Node<T>*> noise_nodes_;
  std::unordered_map<const Node<T>*, std::size_t> noise_places_;  ///< In that list, or `any`.
  std::vector<Node<T>*> targets_;
  std::vector<Node<T>*> deferred_;
  int threads_ = 1;  ///< At the last update. Setup may size scratch by it.
  bool running_ = false;
  bool redraw_ = false;
  bool redraw_after_trial_ = false;
  std::uint64_t changes_before_trial_ = 0;
  bool disturbed_ = false;  ///< Deferred invalidation has taken place.
};

}  // namespace tickgraph::detail
