#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "tickgraph/optim/communicator.hpp"

namespace tickgraph::train {

/// What becomes of a run that is in the folder already.
enum class Existing : std::uint8_t {
  refuse,
  resume,     ///< Goes on from its checkpoint. Without one, or without a run, it starts anew.
  overwrite,  ///< Moves it into "backups/1", or the next free number.
};

struct FolderOptions {
  Existing existing = Existing::refuse;
  std::shared_ptr<Communicator> communicator = {};  ///< Only rank 0 touches the disk.
};

/// A shared handle to the folder of one run. No other run can open it until the last handle or the
/// process has ended. Nothing in it names its path, so it can be moved.
class Folder {
 public:
  // The files, relative to the folder.
  static constexpr auto checkpoint = "checkpoint.safetensors";
  static constexpr auto metrics = "metrics.csv";
  static constexpr auto last_model = "last.safetensors";
  static constexpr auto best_model = "best.safetensors";
  static constexpr auto complete = "complete";  ///< Is there once the run has ended, and says why.
  static std::filesystem::path epoch_model(std::size_t epoch);  ///< "epochs/7.safetensors"

  /// Creates and locks it. Throws, and changes nothing, if another run is using it, if it holds
  /// files but no run, or if it holds a run that `existing` refuses.
  explicit Folder(const std::filesystem::path& path, const FolderOptions& options = {});

  const std::filesystem::path& path() const { return path_; }

  /// False on every rank but 0.
  bool writes() const { return lock_ != nullptr; }

  /// Replaces a file in it atomically, if this rank writes.
  void write(const std::filesystem::path& name, std::string_view bytes) const;

  /// Where the last run was moved to by this opening. Empty if none was.
  const std::filesystem::path& backup() const { return backup_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path backup_;
  std::shared_ptr<const void> lock_;
};

}  // namespace tickgraph::train
