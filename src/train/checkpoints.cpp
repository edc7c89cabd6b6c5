// The trainer's files. A checkpoint is one file, replaced at once, and all else in the folder can
// be written again from it. So a kill at any moment loses only the work since the last one.

#include <array>

#include "formats/atomic_file.hpp"
#include "formats/model/model.hpp"
#include "train/memory.hpp"
#include "train/run.hpp"

namespace tickgraph::train {
namespace {

void keep_history(Memory& memory, History& history) {
  detail::expect(memory, "count of channels", detail::join(history.channels().size()));
  for (const std::string& channel : history.channels()) detail::expect(memory, "channel", channel);
  std::vector<double> values;
  for (std::size_t epoch = 0; epoch < history.size(); ++epoch) {
    values.insert(values.end(), history.row(epoch).begin(), history.row(epoch).end());
  }
  memory.keep("history", values);
  if (!memory.restoring()) return;
  history = History(history.channels());
  const std::size_t width = history.channels().size();
  for (std::size_t first = 0; first + width <= values.size(); first += width) {
    history.add(std::span(values).subspan(first, width));
  }
}

}  // namespace

template <class T>
void TrainerRun<T>::variables(Memory& memory) {
  constexpr std::array orders{"shuffled", "sequential", "streams"};
  detail::expect(memory, "count of samples", detail::join(samples_.size()));
  detail::expect(memory, "batch size", detail::join(options_.batch_size));
  detail::expect(memory, "order", orders[static_cast<std::size_t>(options_.order)]);
  detail::expect(memory, "seed", detail::join(std::uint64_t{options_.seed}));
  detail::keep_model(memory, graph_);
  detail::keep_weights(memory, outside_weights_);
  detail::keep_optimizer(memory, optimizer_);
  keep_history(memory, history_);
  memory.keep("epoch", epoch_);
  memory.keep("position", position_);
  memory.keep("rows_learned", rows_learned_);
  memory.keep("loss_sum", loss_sum_);
  memory.keep("stop_reason", stop_reason_);
  double so_far = seconds();
  memory.keep("seconds", so_far);
  earlier_seconds_ = so_far - watch_.total();
  for (const auto& extension : extensions_) extension->state(memory);
}

/// Rank 0 reads the checkpoint, if there is one, and the others take over its state. So they need
/// neither its disk nor the same initial weights.
template <class T>
void TrainerRun<T>::restore() {
  const Phase phase(watch_, &Times::saving);
  const auto all = [this](Memory& memory) { variables(memory); };
  if (writes()) {
    const std::filesystem::path path = options_.folder->path() / Folder::checkpoint;
    std::error_code ignored;
    if (std::filesystem::status(path, ignored).type() != std::filesystem::file_type::not_found) {
      formats::at_place("cannot resume from " + path.string(),
                        [&] { detail::recall(formats::open_file(path, {})->read_rest(), all); });
    }
  }
  if (team_->size() > 1) {
    std::string bytes = team_->rank() == 0 ? detail::capture(all) : "";
    team_->broadcast(bytes);
    if (team_->rank() != 0) {
      formats::at_place("cannot join the run of rank 0", [&] { detail::recall(bytes, all); });
    }
  }
  resumed_ = history_.size() != 0;
}

/// Each checkpoint holds the whole history, so one after every quick epoch would make a long run
/// quadratic. One that would secure less than a second, and less than a hundredth of the epochs, is
/// left out.
template <class T>
bool TrainerRun<T>::checkpoint_is_due() {
  if (epoch_ % options_.checkpoint_every != 0) return false;
  return 100 * (epoch_ - checkpoint_epoch_) >= epoch_ ||
         team_->any(watch_.total() - checkpoint_seconds_ >= 1);
}

template <class T>
void TrainerRun<T>::checkpoint() {
  checkpoint_epoch_ = epoch_;
  checkpoint_seconds_ = watch_.total();
  if (!team_->any(options_.folder.has_value())) return;
  tell(&Extension<T>::on_save);
  if (!writes()) return;
  const Phase phase(watch_, &Times::saving);
  write(Folder::checkpoint, detail::capture([this](Memory& memory) { variables(memory); }));
}

template <class T>
void TrainerRun<T>::write_metrics() {
  if (!writes()) return;
  const std::string text = history_.csv();
  write(Folder::metrics, text);
  metrics_bytes_ = text.size();
}

/// Adds the last epoch. If the file is not as we left it, it is written anew.
template <class T>
void TrainerRun<T>::extend_metrics() {
  if (!writes()) return;
  const Phase phase(watch_, &Times::saving);
  const std::string line = history_.csv_line(history_.size() - 1);
  const std::filesystem::path path = options_.folder->path() / Folder::metrics;
  if (metrics_bytes_ == 0 || !formats::extend_file(path, metrics_bytes_, line)) {
    return write_metrics();
  }
  metrics_bytes_ += line.size();
}

template <class T>
void TrainerRun<T>::save_model(const std::filesystem::path& name) {
  if (!writes()) return;
  const Phase phase(watch_, &Times::saving);
  options_.folder->write(
      name, detail::safetensors_bytes(formats::model::archive_of(graph_, options_.registry)));
}

template <class T>
void TrainerRun<T>::write(const char* name, std::string_view bytes) {
  if (!writes()) return;
  const Phase phase(watch_, &Times::saving);
  options_.folder->write(name, bytes);
}

template <class T>
void TrainerRun<T>::unmark() {
  if (!writes()) return;
  const std::filesystem::path mark = options_.folder->path() / Folder::complete;
  std::error_code error;
  std::filesystem::remove(mark, error);
  if (error) throw Error(mark.string(), ": cannot remove the file: ", error.message());
}

template void TrainerRun<float>::restore();
template bool TrainerRun<float>::checkpoint_is_due();
template void TrainerRun<float>::checkpoint();
template void TrainerRun<float>::write_metrics();
template void TrainerRun<float>::extend_metrics();
template void TrainerRun<float>::save_model(const std::filesystem::path&);
template void TrainerRun<float>::write(const char*, std::string_view);
template void TrainerRun<float>::unmark();
template void TrainerRun<double>::restore();
template bool TrainerRun<double>::checkpoint_is_due();
template void TrainerRun<double>::checkpoint();
template void TrainerRun<double>::write_metrics();
template void TrainerRun<double>::extend_metrics();
template void TrainerRun<double>::save_model(const std::filesystem::path&);
template void TrainerRun<double>::write(const char*, std::string_view);
template void TrainerRun<double>::unmark();

}  // namespace tickgraph::train
