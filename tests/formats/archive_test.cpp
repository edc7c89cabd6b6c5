#include "formats/archive.hpp"

#include <sys/resource.h>
#include <sys/xattr.h>

#include <csignal>
#include <limits>

#include "formats/atomic_file.hpp"
#include "formats/support.hpp"

namespace tickgraph::testing {
namespace {

using namespace formats;
namespace fs = std::filesystem;

Archive archive_in(std::string_view bytes, const ReadLimits& limits = {}) {
  MemorySource source(bytes);
  return read_archive(source, limits);
}

std::string safetensors_with(std::string_view header, std::string_view data = "") {
  const std::vector<std::uint64_t> length{header.size()};
  return detail::join(bytes_of<std::uint64_t>(length), header, data);
}

Archive example() {
  return {{NamedArray::of<float>("z \"é\"", {3}, std::vector{1.5F, -2.0F, 0.1F}),
           NamedArray::of<std::int64_t>("a/b", {}, std::vector<std::int64_t>{(1LL << 60) + 1}),
           NamedArray::of<double>("empty", {0, 2}, {})},
          {{"graph", "{\n\"é\"}"}, {"none", ""}}};
}

TEST_CASE("both containers keep names, order, types, values and metadata") {
  const Folder folder;
  for (const auto write : {write_safetensors, write_npz}) {
    for (const Archive& archive : {example(), Archive{}}) {
      write(folder / "file", archive);
      CHECK(read_archive(folder / "file") == archive);
    }
  }
}

TEST_CASE("PyTorch's float16 and bfloat16 widen exactly") {
  const Archive archive = read_archive(fixture("mixed.safetensors"));
  CHECK(archive.metadata == Metadata{{"format", "pt"}});
  REQUIRE(archive.arrays.size() == 3);
  for (const NamedArray& array : archive.arrays) {
    const Numbers halves{1.5, -0x1p-24, 0x1p15, std::numeric_limits<double>::infinity()};
    CHECK(array.values<double>() == (array.name == "counts" ? Numbers{0, 1, 2, 3, 4, 5} : halves));
  }
}

TEST_CASE("an archive holds big-endian, column-major arrays in the usual order") {
  const Archive archive = read_archive(fixture("dtypes.npz"));
  REQUIRE(archive.arrays.size() == 22);
  for (std::size_t i = 0; i < 22; i += 2)
    CHECK(archive.arrays[i].bytes == archive.arrays[i + 1].bytes);
}

TEST_CASE("safetensors headers of every length modulo 8 give exact values") {
  const Numbers values{0.1, -1e300};
  std::string header = R"({"x":{"dtype":"F64","shape":[2],"data_offsets":[0,16]}})";
  for (int i = 0; i < 8; ++i, header += ' ') {
    const std::string file = safetensors_with(header, bytes_of<double>(values));
    CHECK(archive_in(file).arrays.at(0).values<double>() == values);
    CHECK(parse(file).values == values);
  }
}

TEST_CASE("a header length that spells another format's signature is still safetensors") {
  for (const std::size_t length : {0x8B1FU, 0x0280U, 0x80000U}) {
    CHECK(archive_in(safetensors_with(detail::join("{}", std::string(length - 2, ' ')))) ==
          Archive{});
  }
}

TEST_CASE("a damaged safetensors header is refused with its fault") {
  const auto check = [](std::string_view header, std::string_view part) {
    check_error([&] { archive_in(safetensors_with(header, "12")); }, {part});
  };
  const std::string x = R"({"x":{"dtype":"U8","shape":[1],"data_offsets":[0,1]})";
  check(x + "}", "more bytes follow");
  check(x + R"(,"x":{}})", "'x' twice");
  check(x + R"(,"y":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})", "overlap");
  check(x + R"(,"y":{"dtype":"U8","shape":[9],"data_offsets":[1,10]}})", "cut short");
  check(R"({"x":{"dtype":"U8","shape":[3],"data_offsets":[0,2]}})", "span the 3 bytes");
  check(R"({"x":{"dtype":"U8","shape":[-1]}})", "none negative");
  check(R"({"x":{"dtype":"F8_E4M3","shape":[2],"data_offsets":[2,0]}})", "a start and an end");
  check(R"({"x":7})", "array 'x'");
  check(R"({"__metadata__":{"a":1}})", "strings");
  check(x + "}" + '\0', "zero");
  check(R"({"x":1e999})", "damaged");
  check(detail::join("{\"x\":", std::string(100'000, '[')), "limits.nesting = 64");
}

TEST_CASE("an array of a type that cannot be read is an error only to those who ask for it") {
  const std::string file =
      safetensors_with(R"({"small":{"dtype":"F8_E4M3","shape":[3],"data_offsets":[0,3]},)"
                       R"("x":{"dtype":"F32","shape":[1],"data_offsets":[3,7]}})",
                       detail::join("abc", bytes_of<float>(std::vector{1.5F})));
  CHECK(parse(file, {.name = "x"}).values == Numbers{1.5});
  check_refused(file, {"array 'small'", "'F8_E4M3'"}, {.name = "small"});
  const Archive archive = archive_in(file);
  CHECK(archive.arrays.at(1).values<double>() == Numbers{1.5});
  check_error([&] { archive.arrays[0].values<double>(); }, {"array 'small'", "'F8_E4M3'"});
}

TEST_CASE("an archive cut at any byte is an error") {
  const Folder folder;
  write_npz(folder / "npz", example());
  write_safetensors(folder / "safetensors", example());
  for (const fs::path& path : {folder / "npz", folder / "safetensors", fixture("savez.npz"),
                               fixture("savez_compressed.npz"), fixture("mixed.safetensors")}) {
    const std::string file = content_of(path);
    for (std::size_t size = 0; size < file.size(); ++size) {
      check_error([&] { archive_in(file.substr(0, size)); }, {size == 0 ? "empty" : "cut short"});
    }
  }
}

TEST_CASE("an .npz file's checksums and the limit on all its members together are checked") {
  std::string file = content_of(fixture("savez.npz"));
  file[file.find("\x93NUMPY") + 130] ^= 1;
  check_error([&] { archive_in(file); }, {"array 'counts'", "CRC"});
  check_error([] { read_archive(fixture("savez_compressed.npz"), {.decompressed_bytes = 300}); },
              {"limits.decompressed_bytes = 300"});
}

TEST_CASE("an archive that could not be read back is refused before anything is written") {
  const Folder folder;
  const NamedArray good = example().arrays[0];
  for (const auto write : {write_safetensors, write_npz}) {
    const auto check = [&](const Archive& archive, std::string_view part) {
      check_error([&] { write(folder / "file", archive); }, {"file", part});
    };
    check({.arrays = {good, good}}, "twice");
    check({.arrays = {{.name = "x", .shape = {2}}}}, "fill its shape [2]");
    check({.arrays = {{.name = "__metadata__", .shape = {0}}}}, "must not start");
    check({.metadata = {{"key", "\xFF"}}}, "UTF-8");
  }
  CHECK(folder.files() == 0);
}

TEST_CASE("replacing a file keeps its permissions and the link to it") {
  const Folder folder;
  fs::create_symlink("file", folder / "link");
  replace_file(folder / "link", {"old"});
  const auto mode = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(folder / "file", mode);
  replace_file(folder / "link", {"n", "ew"});
  CHECK(content_of(folder / "file") == "new");
  CHECK(fs::status(folder / "file").permissions() == mode);
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(folder.files() == 2);
  check_error([&] { replace_file(folder / "absent/file", {}); }, {"absent/file", "No such"});
  check_error([&] { replace_file(folder / ".", {}); }, {"regular file"});
}

/// Linux's form of "the owner and user 1234 may write, and the group and others nothing".
std::string access_list() {
  constexpr std::uint32_t nobody = ~0U;
  constexpr std::uint32_t read_write = 6U << 16U;
  const std::vector<std::uint32_t> words{
      2,  1 | read_write, nobody, 2 | read_write, 1234, 4, nobody, 16 | read_write, nobody,
      32, nobody};
  return std::string(bytes_of<std::uint32_t>(words));
}

std::string attribute_of(const fs::path& path, const char* name) {
  std::string value(100, '\0');
  value.resize(std::max<ssize_t>(::getxattr(path.c_str(), name, value.data(), value.size()), 0));
  return value;
}

TEST_CASE("replacing a file keeps its access control list, or its lack of one") {
  const Folder folder;
  constexpr auto name = "system.posix_acl_access";
  const std::string list = access_list();
  const auto set = [&](const fs::path& path, const char* key, std::string_view value) {
    return ::setxattr(path.c_str(), key, value.data(), value.size(), 0) == 0;
  };
  replace_file(folder / "listed", {"old"});
  replace_file(folder / "plain", {"old"});
  if (!set(folder / "listed", name, list)) {
    MESSAGE("the file system of the temporary folder has no access control lists");
    return;
  }
  const bool has_notes = set(folder / "listed", "user.note", "kept");
  replace_file(folder / "listed", {"new"});
  CHECK(attribute_of(folder / "listed", name) == list);
  CHECK(attribute_of(folder / "listed", "user.note") == (has_notes ? "kept" : ""));

  REQUIRE(set(folder / ".", "system.posix_acl_default", list));
  replace_file(folder / "plain", {"new"});
  CHECK(attribute_of(folder / "plain", name).empty());
}

/// Makes writes past the first bytes of any file fail, as on a full disk.
class FullDisk {
 public:
  FullDisk() : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &limit_);
    const rlimit small{8, limit_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &small);
  }
  ~FullDisk() {
    ::setrlimit(RLIMIT_FSIZE, &limit_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit limit_{};
};

TEST_CASE("a write that runs out of room leaves the old file whole, and nothing else") {
  const Folder folder;
  replace_file(folder / "file", {"old"});
  const auto write = [&] {
    const FullDisk full;
    write_safetensors(folder / "file", example());
  };
  check_error(write, {"cannot write"});
  const auto extend = [&] {
    const FullDisk full;
    return extend_file(folder / "file", 3, " and much more");
  };
  CHECK(!extend());
  CHECK(content_of(folder / "file") == "old");
  CHECK(folder.files() == 1);
}

}  // namespace
}  // namespace tickgraph::testing
