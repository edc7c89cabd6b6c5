#include "train/memory.hpp"

#include <algorithm>
#include <map>

#include "formats/model/format.hpp"
#include "formats/safetensors.hpp"

namespace tickgraph {
namespace detail {
namespace {

using formats::DType;

constexpr const char* memory_version_key = "tickgraph.checkpoint";
constexpr const char* memory_checksum_key = "tickgraph.checksum";
constexpr const char* memory_version = "1";

/// Moves variables into an archive, or out of it.
class ArchiveMemory final : public train::Memory {
 public:
  ArchiveMemory(formats::Archive& archive, bool restoring)
      : archive_(archive), restoring_(restoring) {
    for (const formats::NamedArray& array : archive.arrays) unread_[array.name] = &array;
  }

  bool restoring() const override { return restoring_; }

  void keep(std::string_view name, std::string& bytes) override {
    carry(name, DType::uint8, bytes);
  }
  void keep(std::string_view name, std::vector<float>& values) override {
    carry(name, DType::float32, values);
  }
  void keep(std::string_view name, std::vector<double>& values) override {
    carry(name, DType::float64, values);
  }
  void keep(std::string_view name, std::vector<std::uint64_t>& values) override {
    carry(name, DType::uint64, values);
  }

  void check_all_read() const {
    if (unread_.empty()) return;
    throw Error("it holds ", formats::excerpt(unread_.begin()->first),
                ", which is no part of this run");
  }

 private:
  template <class Values>
  void carry(std::string_view name, DType dtype, Values& values) {
    using Value = typename Values::value_type;
    std::string key = join(name, '#', uses_[std::string(name)]++);
    if (!restoring_) {
      archive_.arrays.push_back(
          {std::move(key), dtype, {values.size()}, std::string(formats::bytes_of<Value>(values))});
      return;
    }
    const std::string& bytes = take(key, dtype);
    values.resize(bytes.size() / sizeof(Value));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(values.data()));
  }

  const std::string& take(const std::string& key, DType dtype) {
    const auto entry = unread_.extract(key);
    if (!entry || entry.mapped()->dtype != dtype) {
      throw Error("it lacks ", formats::excerpt(key), ", which this run needs");
    }
    return entry.mapped()->bytes;
  }

  formats::Archive& archive_;
  bool restoring_;
  std::map<std::string, const formats::NamedArray*> unread_;
  std::map<std::string, std::size_t> uses_;
};

formats::Archive archive_variables(const Variables& variables) {
  formats::Archive archive;
  ArchiveMemory memory(archive, false);
  variables(memory);
  return archive;
}

void restore_variables(formats::Archive& archive, const Variables& variables) {
  ArchiveMemory memory(archive, true);
  variables(memory);
  memory.check_all_read();
}

template <class Number>
void keep_number(train::Memory& memory, std::string_view name, Number& value) {
  std::vector<Number> values{value};
  memory.keep(name, values);
  if (values.size() != 1) throw Error("'", name, "' must be one number, got ", values.size());
  value = values[0];
}

}  // namespace

std::string safetensors_bytes(const formats::Archive& archive) {
  std::string bytes = formats::safetensors_header(archive);
  std::size_t size = bytes.size();
  for (const formats::NamedArray& array : archive.arrays) size += array.bytes.size();
  bytes.reserve(size);
  for (const std::size_t index : safetensors_order(archive)) bytes += archive.arrays[index].bytes;
  return bytes;
}

std::string capture(const Variables& variables) {
  formats::Archive archive = archive_variables(variables);
  archive.metadata.emplace(memory_version_key, memory_version);
  archive.metadata[memory_checksum_key] = formats::model::checksum(archive, memory_version);
  return safetensors_bytes(archive);
}

void recall(std::string_view bytes, const Variables& variables) {
  formats::MemorySource source(bytes);
  formats::Archive archive = formats::read_archive(source);
  const std::string& version = archive.metadata[memory_version_key];
  if (version.empty()) throw Error("it is a file of arrays, but no checkpoint");
  if (version != memory_version) {
    throw Error("this library reads checkpoints of version ", memory_version, ", got version ",
                formats::excerpt(version));
  }
  if (archive.metadata[memory_checksum_key] != formats::model::checksum(archive, version)) {
    throw Error("it is damaged: its checksum does not fit its content");
  }
  formats::Archive before = archive_variables(variables);
  try {
    restore_variables(archive, variables);
  } catch (...) {
    restore_variables(before, variables);
    throw;
  }
}

void expect(train::Memory& memory, std::string_view name, const std::string& text) {
  std::string kept = text;
  memory.keep(name, kept);
  if (kept == text) return;
  throw Error("its ", name, " is ", formats::excerpt(kept), ", but this run's is ",
              formats::excerpt(text));
}

}  // namespace detail

namespace train {

void Memory::keep(std::string_view name, double& value) { detail::keep_number(*this, name, value); }

void Memory::keep(std::string_view name, std::uint64_t& value) {
  detail::keep_number(*this, name, value);
}

void Memory::keep(std::string_view name, Random& random) {
  std::uint64_t state = random.state();
  keep(name, state);
  random = Random(state);
}

}  // namespace train
}  // namespace tickgraph
