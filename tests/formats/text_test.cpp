#include <fstream>
#include <random>
#include <tuple>

#include "formats/support.hpp"
#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::testing {
namespace {

using namespace std::string_literals;

void check_text(const std::string& text, const Shape& shape, const Numbers& values,
                const ReadOptions& options = {}) {
  CAPTURE(text);
  Parsed parsed;
  CHECK_NOTHROW(parsed = parse(text, options));
  CHECK(parsed.shape == shape);
  CHECK(parsed.values == values);
}

TEST_CASE("a table reads the same however it was saved") {
  for (const char* text : {
           "1.5,-2\n3,4000\n",
           "1.5,-2\r\n3,4000",
           "1.5,-2\r3,4000\r",
           "\xEF\xBB\xBF"
           "1.5,-2\r\r\n3,4000\r\r\n",
           "1,5;-2\n3;4.000\n",
           "1,5\t-2\n3\t4 000\n",
           "1,5 -2\n3 4000\n",
           "  1.5   -2\n  3\t4e3  \n",
           "1.5 | -2\n3 | 4'000\n",
           "1.5, \u22122,\n+3, 4.0D+03,\n,,\n",
           "\"1.5\",\"-2\"\n\"3\",\"4,000\"\n",
           "\"1,5\",-2\n3,4000\n",
           "sep=:\n1.5:-2\n3:4000\n",
           "# note\n1.5,-2\n\n   \n# 5,6\n3,4000\n",
           "Run 5 of 6\n1.5 -2\n3 4000\n",
           "Survey, May, 2024\n\n1.5,-2\n3,4000\n",
           "\"Iris\" data\nx,y\n1.5,-2\n3,4000\n",
           "Title;\nRows;2\n;\nx;y\n1,5;-2\n3;4000\n",
       }) {
    check_text(text, {2, 2}, {1.5, -2, 3, 4000});
  }
}

TEST_CASE("one row, one column and one number keep two axes") {
  check_text("1,2,3", {1, 3}, {1, 2, 3});
  check_text("sepal length\n1.5\n2\n", {2, 1}, {1.5, 2});
  check_text("7", {1, 1}, {7});
}

TEST_CASE("UTF-16, UTF-8 and Latin-1 give the same words") {
  const std::string little = content_of(fixture("utf16.csv"));
  std::string big = little;
  for (std::size_t i = 0; i < big.size(); i += 2) std::swap(big[i], big[i + 1]);
  for (const std::string& text : {little, big, little.substr(2), content_of(fixture("utf8.csv"))}) {
    const Parsed table = parse(text);
    CHECK(table.values == Numbers{1234.5, -2.5, 0, 3, 40, 1});
    CHECK(table.columns[1].name == "b \"c\"");
    CHECK(table.columns[2].labels == Words{"größer", "🌸"});
  }
  CHECK(parse("1,caf\xE9\n2,café\n3,cafe\u0301\n").columns[1].labels == Words{"café"});
  check_refused(little.substr(0, little.size() - 1), {"cut short"});
}

TEST_CASE("UTF-16 is read across its buffers, and half a surrogate pair is refused") {
  // Rows of five units put the pair at every offset from the end of a buffer.
  std::string text = "\xFF\xFE";
  for (int row = 0; row < 40'000; ++row) text += "1\0,\0\x3C\xD8\x38\xDF\n\0"s;
  const Parsed table = parse(text);
  CHECK(table.shape == Shape{40'000, 2});
  CHECK(table.columns[1].labels == Words{"🌸"});
  check_refused(text + "\x3C\xD8", {"cut short"});
  check_refused(text + "\x38\xDF\n\0"s, {"half of a surrogate pair"});
}

TEST_CASE("what Unicode takes for one word is one label, and one name") {
  CHECK(parse("1,\u010Daj\n2,c\u030Caj\n").columns[1].labels == Words{"\u010Daj"});
  check_text("1,c\u030Caj\n", {1, 2}, {1, 1}, {.labels = {{1, {"a", "\u010Daj"}}}});
  check_text("a,c\u030Cas\n1,2\n", {1, 1}, {2}, {.columns = {"\u010Das"}});
  // The order of labels is that of their bytes, with only Latin-1's accents joined.
  check_text("1,c\u030Caj\n2,dub\n3,a\u0301\n", {3, 2}, {1, 0, 2, 1, 3, 2});
  // An overlong form and an encoded surrogate are no UTF-8, and so are Latin-1.
  CHECK(parse("1,a\xC0\xAF\n2,b\xED\xA0\xA1\n").columns[1].labels == Words{"aÀ¯", "bí\u00A0¡"});
}

TEST_CASE("a row that starts with # is read, and a comment is skipped") {
  const ReadOptions last{.columns = {-1}};
  for (const char* text : {
           "name,a,y\nAlder Road,1,2\n#2 Mill Lane,2,4\nKiln Way,3,6\n",
           "name,a,y\n#2 Mill Lane,1,2\nAlder Road,2,4\n#travel,3,6\n",
           "name,a,y\n1 Alder Road,1,2\n#2 Mill Lane,2,4\n3 Kiln Way,3,6\n",
           "#ff0000,2\nred,4\n#123456,6\n",
           "# colours\ncolour,y\n#ff0000,2\n#00ff00,4\n# end\n#000000,6\n",
           "order;y\n#1001;2\n#1002;4\n#1003;6\n",
           "#rows,3\nname,y\nash,2\n#note\nelm,4\n# oak,5\n#name,y\nfir,6\n",
           "a,y\n1,2\n#2,3\n2,4\n#old,5\n3,6\n",
           "day,y\n2024-01-01,2\n#2024-01-02,3\n2024-01-03,4\n2024-01-04,6\n",
       }) {
    check_text(text, {3, 1}, {2, 4, 6}, last);
  }
  const Parsed unnamed = parse("#ff0000,1,ash\nred,2,elm\n");
  CHECK(unnamed.shape == Shape{2, 3});
  CHECK(unnamed.columns[2].name.empty());
  check_text("colour\n#f00\n#0f0\n", {2, 1}, {1, 0}, {.header_rows = 1});

  const std::string both = "name,y\nash,2\n#elm,4\n# oak,6\n";
  check_text(both, {1, 1}, {2}, {.columns = {"y"}, .comments = true});
  check_text(both, {3, 1}, {2, 4, 6}, {.columns = {"y"}, .comments = false});
}

TEST_CASE("the headers of R's write.table and of pandas without names are not taken for else") {
  for (const char* text : {"\"a\" \"y\"\n\"4\" 5 6\n\"9\" 7 8\n", "a\ty\n1\t5\t6\n2\t7\t8\n"}) {
    check_text(text, {2, 2}, {5, 6, 7, 8}, {.columns = {"a", "y"}});
  }
  for (const char* text :
       {",0,1\n0,5,6\n1,7,8\n", "0,1,2\n5,6.5,7\n", "0,1,2\n5,6,ash\n7,8,elm\n"}) {
    check_refused(text, {"line 1", "header_rows"}, {.missing = 0});
  }
  check_text("0,1,2\n3,4,5\n", {2, 3}, {0, 1, 2, 3, 4, 5});
}

TEST_CASE("the labels of one file read its missing values in the same way again") {
  const std::string text = "soil,y\nclay,1\nsand,2\nNA,3\n";
  const Parsed first = parse(text, {.missing = -1});
  check_text(text, {3, 2}, {0, 1, 1, 2, -1, 3},
             {.labels = {{"soil", first.columns[0].labels}}, .missing = -1});
  check_text(text, {3, 2}, {0, 1, 1, 2, 2, 3},
             {.labels = {{"soil", {"clay", "sand", "NA"}}}, .missing = -1});
  check_refused(text, {"line 4, column 1 'soil'", "missing", "labels"});
}

TEST_CASE("an error carries its kind, file, line and column") {
  const Folder folder;
  const auto fault_in = [&](const char* text, const ReadOptions& options = {}) {
    std::ofstream(folder / "table.csv") << text;
    try {
      detail::read_array_into<float>(folder / "table.csv", options, {});
    } catch (const ReadError& error) {
      CHECK(error.fault().file == folder / "table.csv");
      CHECK(std::string(error.what()).starts_with(error.fault().place()));
      return std::tuple(error.fault().kind, error.fault().line, error.fault().column);
    }
    return std::tuple(ReadFault::Kind::other, any, any);
  };
  using enum ReadFault::Kind;
  CHECK(fault_in("a,b\n1,2\n3,4\n5,x\n") == std::tuple(not_a_number, 4U, 2U));
  CHECK(fault_in("a,b\n1,2\n,4\n") == std::tuple(missing_number, 3U, 1U));
  CHECK(fault_in("1,p\n2,q\n", {.labels = {{1, {"p"}}}}) == std::tuple(unknown_label, 2U, 2U));
  CHECK(fault_in("5;1,234\n") == std::tuple(doubtful_decimal, 1U, 2U));
  CHECK(fault_in("1,2\n3,4\n5,6,7\n") == std::tuple(row_width, 3U, 3U));
  CHECK(fault_in("a,b\n1,2\n", {.columns = {"c"}}) == std::tuple(unknown_column, 0U, 0U));
  CHECK(fault_in("") == std::tuple(other, 0U, 0U));
}

TEST_CASE("columns are chosen by name or index, and the others may hold anything") {
  const std::string text = "when,Size,note,y\n2024-01-02,1,\"a,\nb\",2\n2024-01-03,3,,4\n";
  check_text(text, {2, 3}, {2, 1, 2, 4, 3, 4}, {.columns = {-1, "size", "y"}});
  check_refused(text, {"line 2, column 1 'when'", "'2024-01-02'", "columns"});
  check_refused(text, {"'when', 'Size'", "got 'z'"}, {.columns = {"z"}});
  check_refused("a,a\n1,2\n", {"several columns"}, {.columns = {"a"}});
  check_text("#,a\n1,2\n", {1, 1}, {1}, {.columns = {"#"}});
  check_text(",a\n1,2\n", {1, 1}, {2}, {.columns = {"a"}});
}

TEST_CASE("words are numbered in sorted order, or as the user lists them") {
  const std::string text = "x,kind\n1,dog\n2,\"ankle boot\"\n3,dog\n";
  check_text(text, {3, 2}, {1, 1, 2, 0, 3, 1});
  CHECK(parse(text).columns[1].labels == Words{"ankle boot", "dog"});
  check_text(text, {3, 2}, {1, 0, 2, 2, 3, 0},
             {.labels = {{"kind", {"dog", "cat", "ankle boot"}}}});
  check_refused(text, {"line 3, column 2", "'ankle boot'"}, {.labels = {{"kind", {"dog"}}}});
  check_text("cat,1\ndog,2\n", {2, 2}, {0, 1, 1, 2});
  check_text("b c\na\n", {2, 1}, {1, 0}, {.header_rows = 0});
}

TEST_CASE("doubtful labels are an error until the column is declared") {
  for (const std::string other : {"CAT", "cat.", "ｃａｔ", "7", "NA"}) {
    const std::string text = "1,cat\n2,cat\n3," + other;
    check_refused(text, {"line 3, column 2", other});
    CHECK(parse(text, {.labels = {{.column = 1}}}).columns[1].labels.size() == 2);
  }
}

TEST_CASE("a missing value is an error with its place, or reads as the user says") {
  for (const std::string gap : {"", "NA", "nan", "?", "#N/A", "-", "\"\""}) {
    check_refused("a,b\n1,2\n" + gap + ",4\n", {"line 3, column 1 'a'", "missing"});
    check_text(gap + ",2\n3,4\n", {2, 2}, {-1, 2, 3, 4}, {.missing = -1});
  }
  check_text("1,b\n2,\n3,a\n", {3, 2}, {1, 1, 2, 9, 3, 0}, {.missing = 9});
}

TEST_CASE("a damaged row is never dropped or misread, not even the first") {
  check_refused("1,oops\n3,4\n5,6\n", {"line 1, column 2", "'oops'"});
  check_refused("NA,NA\n3,4\n", {"line 1, column 1", "missing"});
  check_refused("1\n3,4\n5,6\n", {"line 1", "2 fields", "got 1"});
  check_refused("cat,1\ndog,3,4\ncat,5,6\n", {"line 1", "3 fields"});
  check_refused("1,2\n3,4\n5,6,7\n", {"line 3, column 3", "got 3"});
  check_refused("a,b\n1,5,2,5\n", {"line 1"});
  check_refused("1,2\n3,\"4\n5,6\n", {"line 2", "quote"});
  for (const std::string bad : {"5%", "$5", "(5)", "5-", "0x10", "1.2.3", "５", "1e999", "+-5"}) {
    check_refused("a;b\n1;" + bad, {"line 2, column 2", bad});
  }
  check_refused("a,b\n", {"no row of numbers"});
  check_refused("# nothing\n", {"no rows"});
  check_refused("1,2\n3,\0"s, {"line 2", "zero byte"});
}

TEST_CASE("what could mean two things is an error that an option settles") {
  check_refused("1,234;5\n", {"line 1, column 1", "'1,234'", "decimal"});
  check_refused("1.234;5\n", {"'1.234'", "decimal"});
  check_refused("1,234;5.5\n", {"'1,234'", "decimal"});
  check_refused("1,5;2.5\n", {"column 2", "decimal mark is ','"});
  check_text("1,234;5\n", {1, 2}, {1234, 5}, {.decimal = '.'});
  check_text("1,234;5,5\n", {1, 2}, {1.234, 5.5});
  check_text("1.234\t5\n", {1, 2}, {1.234, 5});

  check_refused("x\n1,5\n2,5\n", {"line 2", "decimal comma"});
  check_text("x\n1,5\n2,5\n", {2, 1}, {1.5, 2.5}, {.decimal = ','});

  check_refused("0,1\n0.5,2\n", {"line 1", "header_rows"});
  check_text("0,1\n0.5,2\n", {1, 2}, {0.5, 2}, {.header_rows = 1});

  check_refused("a,b\ncm,kg\n1,2\n", {"line 1: this line and line 2"});
  check_text("a,b\ncm,kg\n1,2\n", {1, 1}, {2}, {.columns = {"b"}, .header_rows = 2});
  check_text("a,b\ncm,kg\n1,2\n", {1, 1}, {2}, {.columns = {"kg"}, .skip_lines = 1});
}

TEST_CASE("limits and options are checked") {
  check_refused("1,2,3\n", {"limits.columns = 2"}, {.limits = {.columns = 2}});
  check_refused("1,2\n3,4.0000\n", {"line 2", "header_bytes"}, {.limits = {.header_bytes = 4}});
  check_refused("1", {"decimal must be"}, {.decimal = ';'});
  check_refused("1", {"delimiter must be"}, {.delimiter = '.'});
}

TEST_CASE("a file of many buffers reads exactly, and its errors count its lines") {
  std::mt19937 random(1);
  std::lognormal_distribution<double> draw(0, 20);
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    Numbers values(80'000);
    std::string text;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = draw(random);
      text += detail::join(values[i], i % 2 == 0 ? "," : line_end);
    }
    CHECK(parse(text).values == values);
    check_refused(text + "1,x", {"line 40001, column 2"});
  }
}

}  // namespace
}  // namespace tickgraph::testing
