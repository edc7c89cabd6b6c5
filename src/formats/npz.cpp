#include "formats/npz.hpp"

#include <zip.h>

#include <deque>
#include <set>

#include "formats/compression.hpp"
#include "formats/detect.hpp"
#include "formats/npy.hpp"

namespace tickgraph::formats {
namespace {

constexpr std::string_view npy_suffix = ".npy";

using ZipSource = std::unique_ptr<zip_source_t, void (*)(zip_source_t*)>;

ZipSource own(zip_source_t* source) {
  if (source == nullptr) throw Error("cannot open the zip data");
  return {source, zip_source_free};
}

/// The result holds a reference to `source` of its own.
zip_t* open_zip(const ZipSource& source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  zip_t* const archive = zip_open_from_source(source.get(), flags, &error);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive == nullptr) throw Error("the zip file is cut short or damaged: ", reason);
  zip_source_keep(source.get());
  return archive;
}

class MemberSource final : public Source {
 public:
  MemberSource(zip_t* archive, std::size_t member, std::size_t size)
      : member_(zip_fopen_index(archive, member, 0), zip_fclose), left_(size) {
    if (!member_) throw Error("cannot open the zip member: ", zip_strerror(archive));
  }

 private:
  std::size_t produce(std::span<char> out) override {
    const zip_int64_t result = zip_fread(member_.get(), out.data(), out.size());
    if (result < 0) throw Error("the zip member is damaged: ", zip_file_strerror(member_.get()));
    const auto count = static_cast<std::size_t>(result);
    if (count > left_) throw Error("the zip member is damaged: it is longer than its stated size");
    left_ -= count;
    return count;
  }

  std::size_t most_to_produce() const override { return left_; }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member_;
  std::size_t left_;
};

std::string npy_bytes(const NamedArray& array) {
  if (array.dtype != DType::bfloat16) return npy_header(array.dtype, array.shape) + array.bytes;
  return detail::join(npy_header(DType::float32, array.shape),
                      bytes_of<float>(array.values<float>()));
}

/// `content` must live until the archive is closed.
void add_member(zip_t* archive, const std::string& name, std::string_view content) {
  if (name.size() > 0xFFFF || name.ends_with('/')) {
    throw Error("a name in a zip must be under 64 KiB and not end in '/', got ", excerpt(name));
  }
  const ZipSource source = own(zip_source_buffer(archive, content.data(), content.size(), 0));
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source.get(), ZIP_FL_ENC_UTF_8);
  if (index < 0) throw Error("cannot add ", excerpt(name), ": ", zip_strerror(archive));
  zip_source_keep(source.get());
  const auto member = static_cast<zip_uint64_t>(index);
  constexpr zip_uint16_t first_of_january_1980 = 1U << 5U | 1U;
  constexpr zip_uint32_t ordinary_file_mode = 0100644U << 16U;
  if (zip_set_file_compression(archive, member, ZIP_CM_STORE, 0) != 0 ||
      zip_file_set_dostime(archive, member, 0, first_of_january_1980, 0) != 0 ||
      zip_file_set_external_attributes(archive, member, 0, ZIP_OPSYS_UNIX, ordinary_file_mode) !=
          0) {
    throw Error("cannot add ", excerpt(name), ": ", zip_strerror(archive));
  }
}

std::string content_of(const ZipSource& source) {
  zip_stat_t status;
  if (zip_source_stat(source.get(), &status) == 0 && zip_source_open(source.get()) == 0) {
    std::string bytes(status.size, '\0');
    const zip_int64_t count = zip_source_read(source.get(), bytes.data(), bytes.size());
    zip_source_close(source.get());
    if (count == std::ssize(bytes)) return bytes;
  }
  throw Error("cannot build the zip: ", zip_error_strerror(zip_source_error(source.get())));
}

}  // namespace

NpzReader::NpzReader(Source& source, const ReadLimits& limits)
    : limits_(limits),
      bytes_(source.file() != nullptr ? "" : source.read_rest()),
      zip_(nullptr, zip_discard),
      unread_bytes_(source.file() != nullptr ? source.most_left() : bytes_.size()) {
  const ZipSource data =
      own(source.file() != nullptr
              ? zip_source_file_create(source.file()->c_str(), 0, 0, nullptr)
              : zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, nullptr));
  zip_.reset(open_zip(data, ZIP_RDONLY));
  list_members();
}

void NpzReader::list_members() {
  const std::string metadata_prefix = detail::join(metadata_name, '/');
  const auto count = static_cast<std::size_t>(zip_get_num_entries(zip_.get(), 0));
  std::set<std::string_view> seen;
  std::vector<std::string> others;
  for (std::size_t member = 0; member < count; ++member) {
    const char* const stored_name = zip_get_name(zip_.get(), member, 0);
    if (stored_name == nullptr) throw Error("the zip file is damaged: ", zip_strerror(zip_.get()));
    const std::string_view name = stored_name;
    if (!seen.insert(name).second) throw Error("the zip file has ", excerpt(name), " twice");
    if (name.starts_with(metadata_prefix)) {
      metadata_members_.emplace(name.substr(metadata_prefix.size()), member);
    } else if (name.ends_with(npy_suffix)) {
      names_.emplace_back(name.substr(0, name.size() - npy_suffix.size()));
      array_members_.push_back(member);
    } else if (name.ends_with(".pkl")) {
      reject_pickle();
    } else {
      others.emplace_back(name);
    }
  }
  if (seen.contains("xl/workbook.xml")) {
    throw Error("cannot read an Excel workbook; save the sheet as CSV");
  }
  if (names_.empty() && !others.empty()) {
    throw Error("a zip file must hold .npy arrays, got ", excerpts(others), "; unpack it first");
  }
}

std::unique_ptr<Source> NpzReader::open_member(std::size_t member) {
  zip_stat_t status;
  if (zip_stat_index(zip_.get(), member, 0, &status) != 0) {
    throw Error("the zip member is damaged: ", zip_strerror(zip_.get()));
  }
  const bool deflated = status.comp_method == ZIP_CM_DEFLATE;
  if (!deflated && status.comp_method != ZIP_CM_STORE) {
    throw Error("a zip member must be stored or deflated, got method ", status.comp_method);
  }
  // Members that overlap would let a small file expand without bound.
  if (status.comp_size > unread_bytes_ ||
      status.size > (deflated ? most_inflated(status.comp_size) : status.comp_size)) {
    throw Error("the zip member is damaged: it claims ", status.size, " bytes, stored as ",
                status.comp_size, ", and the file has ", unread_bytes_, " left");
  }
  unread_bytes_ -= status.comp_size;
  if (deflated) decompressed_bytes_ += status.size;
  check_decompressed_size(decompressed_bytes_, limits_);
  return std::make_unique<MemberSource>(zip_.get(), member, status.size);
}

void NpzReader::read(std::size_t index,
                     const std::function<void(Source&, const Layout&)>& read_body) {
  at_place(detail::join("array ", excerpt(names_[index])), [&] {
    const std::unique_ptr<Source> member = open_member(array_members_[index]);
    read_body(*member, read_npy_header(*member, limits_));
    member->expect_end();
  });
}

NamedArray NpzReader::array(std::size_t index) {
  const std::string place = detail::join("array ", excerpt(names_[index]));
  return at_place(place, [&]() -> NamedArray {
    const std::unique_ptr<Source> member = open_member(array_members_[index]);
    try {
      const Layout layout = read_npy_header(*member, limits_);
      std::string bytes = read_bytes(*member, layout);
      member->expect_end();
      return {names_[index], layout.dtype, layout.shape, std::move(bytes)};
    } catch (const ForeignType& error) {
      return {.name = names_[index], .refusal = detail::join(place, ": ", error.what())};
    }
  });
}

Metadata NpzReader::metadata() {
  Metadata metadata;
  for (const auto& [key, member] : metadata_members_) {
    metadata[key] = open_member(member)->read_rest();
  }
  return metadata;
}

Archive read_npz(Source& source, const ReadLimits& limits) {
  NpzReader reader(source, limits);
  Archive archive{.metadata = reader.metadata()};
  for (std::size_t index = 0; index < reader.names().size(); ++index) {
    archive.arrays.push_back(reader.array(index));
  }
  return archive;
}

std::string npz_bytes(const Archive& archive) {
  // libzip writes nothing for a zip without members, which is just its closing record.
  if (archive == Archive{}) return "PK\5\6" + std::string(18, '\0');
  const ZipSource output = own(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  {
    std::deque<std::string> contents;
    std::unique_ptr<zip_t, void (*)(zip_t*)> writer(open_zip(output, ZIP_TRUNCATE), zip_discard);
    for (const NamedArray& array : archive.arrays) {
      add_member(writer.get(), detail::join(array.name, npy_suffix),
                 contents.emplace_back(npy_bytes(array)));
    }
    for (const auto& [key, value] : archive.metadata) {
      add_member(writer.get(), detail::join(metadata_name, '/', key), value);
    }
    if (zip_close(writer.get()) != 0) {
      throw Error("cannot build the zip: ", zip_strerror(writer.get()));
    }
    std::ignore = writer.release();  // Closing has freed it.
  }
  return content_of(output);
}

}  // namespace tickgraph::formats
