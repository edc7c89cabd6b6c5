#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/archive.hpp"
#include "formats/layout.hpp"

struct zip;

namespace tickgraph::formats {

/// An .npz file: a zip of `NAME.npy` members. Our metadata is in members `__metadata__/KEY`.
class NpzReader {
 public:
  /// Throws for a zip of another kind, such as a PyTorch checkpoint.
  NpzReader(Source& source, const ReadLimits& limits);

  const std::vector<std::string>& names() const { return names_; }

  /// Reads each array at most once: `read_body` must consume the numbers that the layout describes.
  void read(std::size_t index, const std::function<void(Source&, const Layout&)>& read_body);

  /// In its own type, or with a refusal if that is none of ours.
  NamedArray array(std::size_t index);

  Metadata metadata();

 private:
  void list_members();
  std::unique_ptr<Source> open_member(std::size_t member);

  ReadLimits limits_;
  std::string bytes_;  ///< The whole zip, if there is no file to seek in.
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::vector<std::string> names_;
  std::vector<std::size_t> array_members_;
  std::map<std::string, std::size_t> metadata_members_;
  std::size_t unread_bytes_;
  std::size_t decompressed_bytes_ = 0;
};

/// All its arrays and metadata.
Archive read_npz(Source& source, const ReadLimits& limits);

/// A whole uncompressed .npz file, as `numpy.savez` writes one.
std::string npz_bytes(const Archive& archive);

}  // namespace tickgraph::formats
