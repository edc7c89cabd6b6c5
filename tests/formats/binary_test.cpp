#include <numeric>

#include "formats/compression.hpp"
#include "formats/npy.hpp"
#include "formats/support.hpp"
#include "tickgraph/formats/arrays.hpp"

namespace tickgraph::testing {
namespace {

const Numbers counts{0, 1, 2, 3, 4, 5};

std::string npy_with(std::string_view header) {
  return detail::join(formats::npy_magic, '\1', '\0', static_cast<char>(header.size()), '\0',
                      header);
}

TEST_CASE("read_array knows each format by its content") {
  const Folder folder;
  for (const char* name : {"counts.npy", "counts.idx", "counts.idx.gz", "savetxt.txt"}) {
    const auto misnamed = folder / detail::join(name, ".csv");
    std::filesystem::copy(fixture(name), misnamed);
    CHECK(read_array(misnamed) == xt::xarray<float>{{0, 1, 2}, {3, 4, 5}});
  }
  CHECK(read_table(fixture("savetxt.txt")).columns[1].name == "b");
}

TEST_CASE("every NumPy dtype reads in either byte order and either layout") {
  const std::string file = content_of(fixture("dtypes.npz"));
  for (const std::string code :
       {"u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"}) {
    for (const char* variant : {"_little_C", "_big_F"}) {
      const Parsed array = parse(file, {.name = code + variant});
      CHECK(array.shape == Shape{2, 3});
      CHECK(array.values == (code[0] == 'u' ? counts : Numbers{-3, -2, -1, 0, 1, 2}));
    }
  }
  Numbers cube(24);
  std::iota(cube.begin(), cube.end(), 0);
  CHECK(parse(content_of(fixture("fortran_2x3x4.npy"))).values == cube);
}

TEST_CASE("savez and savez_compressed give every array by name") {
  for (const char* name : {"savez.npz", "savez_compressed.npz"}) {
    const auto read = [&](const char* array) { return read_array(fixture(name), {.name = array}); };
    CHECK(read("counts") == xt::xarray<float>{{0, 1, 2}, {3, 4, 5}});
    CHECK(read("größe") == xt::xarray<float>{{0, 0, 0}, {1, 1, 1}});
    CHECK(read("scalar") == xt::xarray<float>(2.5F));
    CHECK(Shape(read("empty").shape()) == Shape{0, 3});
    check_error([&] { read(""); }, {name, "'counts', 'scalar'"});
  }
}

TEST_CASE("one array of a safetensors file reads by name") {
  CHECK(parse(content_of(fixture("mixed.safetensors")), {.name = "counts"}).values == counts);
}

TEST_CASE("a binary matrix's columns are chosen by index") {
  const std::string file = content_of(fixture("counts.npy"));
  CHECK(parse(file, {.columns = {-1, 0}}).values == Numbers{2, 0, 5, 3});
  check_refused(file, {"3 columns", "index 3"}, {.columns = {3}});
  check_refused(file, {"no names"}, {.columns = {"a"}});
  check_refused(file, {"name their arrays"}, {.name = "a"});
}

TEST_CASE("write_array stores any layout as NumPy's row-major bytes") {
  const Folder folder;
  const xt::xarray<float, xt::layout_type::column_major> array{{0, 1, 2}, {3, 4, 5}};
  write_array(folder / "a.npy", array);
  CHECK(content_of(folder / "a.npy") == content_of(fixture("counts.npy")));
}

TEST_CASE("a binary file cut at any byte, or with a byte more, is an error") {
  for (const char* name : {"counts.npy", "counts.idx", "counts.idx.gz"}) {
    const std::string file = content_of(fixture(name));
    for (std::size_t size = 0; size < file.size(); ++size) {
      CHECK_THROWS_AS(parse(file.substr(0, size)), Error);
    }
    check_refused(file.substr(0, file.size() - 1), {"cut short"});
    CHECK_THROWS_AS(parse(file + 'x'), Error);
  }
}

TEST_CASE("gzip's checksum is checked, and streams in a row are joined") {
  std::string file = content_of(fixture("counts.idx.gz"));
  file[file.size() - 6] ^= 1;
  check_refused(file, {"damaged"});

  const std::string streams = formats::deflated("one ") + formats::deflated("two");
  formats::MemorySource source(streams);
  CHECK(formats::inflated(source, {})->read_rest() == "one two");
}

TEST_CASE("zeros after a gzip stream are padding, and other bytes are damage") {
  const std::string file = content_of(fixture("counts.idx.gz"));
  for (const std::size_t zeros : {1, 512, 200'000}) {
    CHECK(parse(file + std::string(zeros, '\0')).values == parse(file).values);
    check_refused(file + std::string(zeros, '\0') + "junk", {"damaged"});
  }
}

TEST_CASE("a size that the bytes cannot back is refused before any room is asked for") {
  const auto check_early = [](std::string_view bytes, std::string_view part,
                              const ReadLimits& limits) {
    formats::MemorySource source(bytes);
    const auto allocate = [](const Shape&) -> float* { throw Error("room was asked for"); };
    check_error([&] { formats::read_array<float>(source, {.limits = limits}, allocate); }, {part});
  };
  check_early(formats::npy_header(formats::DType::uint8, {1'000'000}), "needs 1000000 bytes", {});
  check_early(formats::npy_header(formats::DType::uint8, {1LL << 40, 1LL << 40}), "memory", {});
  check_early(content_of(fixture("counts.idx.gz")), "decompressed_bytes",
              {.decompressed_bytes = 23});
  check_early(content_of(fixture("counts.npy")), "header_bytes", {.header_bytes = 10});
}

TEST_CASE("inflating stops at the limit") {
  const std::string stream = formats::deflated(std::string(100'000, 'x'));
  const auto inflate = [&](std::size_t limit) {
    formats::MemorySource source(stream);
    return formats::inflated(source, {.decompressed_bytes = limit})->read_rest();
  };
  CHECK(inflate(100'000) == std::string(100'000, 'x'));
  check_error([&] { inflate(99'999); }, {"limits.decompressed_bytes = 99999"});
}

TEST_CASE("a .npy header is read in any spelling, and refused for what it is") {
  CHECK(parse(npy_with(R"({"shape":(1L,),"fortran_order":False,"descr":"u1"})") + '\7').values ==
        Numbers{7});
  check_refused(npy_with("{'descr': '<c8'}"), {"'<c8'", "astype"});
  check_refused(npy_with("{'descr': [('a', '<f4')]}"), {"structured"});
  check_refused(npy_with("{'descr': '<f4'}"), {"fortran_order and shape"});
  check_refused(npy_with("{'shape': (-1,)}"), {"expected a size"});
  check_refused(npy_with("{'shape': (18446744073709551615,)}"), {"must fit in memory"});
}

TEST_CASE("pickles and other known formats get advice") {
  for (const char* name : {"zip.pt", "legacy.pt", "list.pkl"}) {
    check_error([&] { read_array(fixture(name)); }, {name, "never run", "save_file"});
  }
  check_error([] { read_array(fixture("objects.npy")); }, {"never run", "numpy.save"});
  check_refused("\x89HDF\r\n", {"HDF5"});
  check_refused("version https://git-lfs.github.com/spec/v1\n", {"git lfs pull"});
  check_error([] { read_array("absent.npy"); }, {"absent.npy", "No such file"});
  check_error([] { read_array("tests"); }, {"tests", "directory"});
}

}  // namespace
}  // namespace tickgraph::testing
