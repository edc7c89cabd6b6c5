#include "graph/rows/rows.hpp"

#include <algorithm>
#include <limits>

#include "graph/evaluator.hpp"

namespace tickgraph::detail {
namespace {

using Use = RowUse::Kind;

bool adds_up(const RowUse& use) { return use.kind == Use::sum || use.kind == Use::mean; }

template <class T>
std::size_t rows_of_slot(const Slot<T>& slot) {
  return slot.shape.rank() == 0 ? 0 : slot.shape[0];
}

/// The rows that the node lists: its input's if it adds them up. 0 if it can only run whole. An
/// input with one row for all becomes shared.
template <class T>
std::size_t count_rows(Node<T>& node, RowUse& use) {
  if (use.kind == Use::mixed || use.draws) return 0;
  const std::size_t count =
      rows_of_slot(adds_up(use) ? *node.call.inputs[0] : node.call.outputs[0]);
  for (std::size_t i = 0; i < node.call.input_count; ++i) {
    const Slot<T>& input = *node.call.inputs[i];
    if (input.size >= std::numeric_limits<Row>::max()) return 0;
    if (use.roles[i] != RowUse::Role::rows || rows_of_slot(input) == count) continue;
    if (rows_of_slot(input) != 1) return 0;
    use.roles[i] = RowUse::Role::shared;
  }
  if (adds_up(use)) return node.call.inputs[0]->size == 0 ? 0 : count;
  const auto has_them = [&](const Slot<T>& output) { return rows_of_slot(output) == count; };
  return std::ranges::all_of(node.outputs(), has_them) ? count : 0;
}

}  // namespace

template <class T>
typename Rows<T>::Record& Rows<T>::plan(Node<T>& node) {
  if (node.id >= records_.size()) records_.resize(2 * (node.id + std::size_t{1}));
  std::unique_ptr<Record>& record = records_[node.id];
  if (!record) record = std::make_unique<Record>();
  RowUse& use = record->use;
  use.inputs.clear();
  for (std::size_t i = 0; i < node.call.input_count; ++i)
    use.inputs.push_back(node.call.inputs[i]->shape);
  use.output = node.call.outputs[0].shape;
  use.training = node.call.training();
  const typename Evaluator<T>::Running running(evaluator_);
  describe_rows(node.module, use);
  const std::size_t count = count_rows(node, use);
  if (count < 2) use.kind = Use::mixed;
  // Beyond half of the rows, gathering them costs more than it saves.
  const std::size_t limit =
      count < 2 ? 0 : std::min(count - 1, std::max<std::size_t>(count / 2, 16));
  record->stale.prepare(count, limit);
  if (use.kind != Use::mixed && !adds_up(use)) {
    try {
      record->call.prepare(node, use, limit, evaluator_.needs);
    } catch (const Error&) {
      use.kind = Use::mixed;  // Its settings hold the number of rows.
    }
  }
  node.rows_planned = true;
  return *record;
}

template <class T>
void Rows<T>::add_rows(Edge<T>& edge, Record& record, std::span<const Row> rows) {
  Node<T>& node = *edge.consumer;
  const RowUse& use = record.use;
  if (use.kind == Use::take && edge.index() == 0) {
    if (!node.rows.indexed) record.inverse.follow(node.call.inputs[1]->view(), use.inputs[0][0]);
    node.rows.indexed = true;
    for (const Row row : rows) {
      for (const Row reader : record.inverse.readers_of(row)) record.stale.add(reader);
    }
    return;
  }
  if (use.kind == Use::mixed || use.kind == Use::take ||
      use.roles[edge.index()] != RowUse::Role::rows)
    return record.stale.add_all();
  // Now, so that a trial that is undone leaves it built.
  if (adds_up(use) && !node.rows.indexed) record.sums.build(node);
  node.rows.indexed = true;
  for (const Row row : rows) record.stale.add(row);
}

template <class T>
void Rows<T>::tell(Edge<T>& edge, const News& news) {
  Node<T>& node = *edge.consumer;
  if (node.is_wholly_stale()) return;
  Record& record = node.rows_planned ? *records_[node.id] : plan(node);
  RowList& stale = record.stale;
  evaluator_.touch(node);
  const bool was_valid = node.valid;
  if (was_valid) {
    stale.clear();
    node.rows.partial = true;
    evaluator_.leave_validity(node);
  }
  if (stale.is_all()) return;
  const std::size_t known = stale.rows().size();
  const bool reads = record.use.roles[edge.index()] != RowUse::Role::unread &&
                     node.call.inputs[edge.index()]->size != 0;
  if (node.needs_setup || (reads && news.all)) {
    stale.add_all();
  } else if (reads && !news.rows.empty()) {
    add_rows(edge, record, news.rows);
  }
  if (stale.is_all()) node.rows.indexed = false;
  const std::span<const Row> added = stale.rows().subspan(known);
  if (!adds_up(record.use) && !added.empty()) record.call.expect(added);
  if (was_valid || stale.is_all() || !added.empty())
    news_.push_back({&node, added, stale.is_all() || (adds_up(record.use) && !added.empty())});
}

template <class T>
void Rows<T>::mark(Node<T>& source, std::span<const Row> rows) {
  news_.assign(1, {&source, rows, false});
  while (!news_.empty()) {
    const News news = news_.back();
    news_.pop_back();
    for (Edge<T>* edge = news.node->consumers; edge != nullptr; edge = edge->next)
      tell(*edge, news);
  }
}

template <class T>
bool Rows<T>::run(Node<T>& node) {
  Record& record = *records_[node.id];
  const std::span<const Row> rows = record.stale.rows();
  // Probes watch calls of modules, which the tree of sums makes none of.
  const bool is_watched = adds_up(record.use) && !evaluator_.probes.empty() && !rows.empty();
  if (record.stale.is_all() || is_watched) return false;
  if (rows.empty()) return true;
  if (adds_up(record.use) && !node.rows.indexed) return false;
  Journal<T>& journal = evaluator_.journal;
  ++evaluator_.evaluations;
  if (adds_up(record.use)) {
    record.sums.update(node, rows, record.use.kind == Use::mean, journal);
    evaluator_.rows_evaluated += first_size(node.call.outputs[0]);
    return true;
  }
  node.rows.unsaved = node.rows.unsaved || record.call.saves();
  for (std::size_t done = 0; done < rows.size(); done += RowCall<T>::most_rows) {
    const auto some = rows.subspan(done, std::min(RowCall<T>::most_rows, rows.size() - done));
    Call<T>& call = record.call.gather(node, some, evaluator_.needs, journal);
    evaluator_.run_aside(node, call, record.call.scratch());
    record.call.scatter(node, some);
    evaluator_.rows_evaluated += some.size();
  }
  return true;
}

template <class T>
std::optional<std::size_t> Rows<T>::stale_count(const Node<T>& node) const {
  const Record& record = *records_[node.id];
  const std::size_t count = record.stale.rows().size();
  if (record.stale.is_all() || (adds_up(record.use) && count > 0)) return std::nullopt;
  return count;
}

template class Rows<float>;
template class Rows<double>;

}  // namespace tickgraph::detail
