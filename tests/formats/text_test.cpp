#include <random>

#include "formats/support.hpp"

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

  check_refused("a,b\ncm,kg\n1,2\n", {"lines 1 and 2"});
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
