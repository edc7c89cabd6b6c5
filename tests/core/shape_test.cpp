#include "tickgraph/core/shape.hpp"

#include <cstdint>
#include <sstream>
#include <vector>

#include "support/errors.hpp"
#include "tickgraph/core/view.hpp"

using namespace tickgraph;
using testing::check_error;

TEST_CASE("a shape takes any integer type") {
  const int rows = 2;
  const std::int64_t columns = 3;
  CHECK(Shape{rows, columns, 4U} == Shape(std::vector<short>{2, 3, 4}));
  CHECK(Shape{-1, 3} == Shape{any, 3});
  check_error([] { return Shape{-2}; }, {"negative", "-2"});
}

TEST_CASE("a shape refuses an axis that it lacks") {
  check_error([] { return Shape{2, 3}[5]; }, {"no axis 5", "[2, 3]"});
  check_error([] { return Shape{}.back(); }, {"no axis -1"});
}

TEST_CASE("a view prints in nested braces") {
  const std::vector<float> values{1, 2, 3, 4.5};
  const auto printed = [&](const Shape& shape) {
    return (std::ostringstream() << View<const float>(values.data(), shape)).str();
  };
  CHECK(printed({2, 2}) == "{{1, 2}, {3, 4.5}}");
  CHECK(printed({}) == "1");
  CHECK(printed({2, 0}) == "{{}, {}}");
}

TEST_CASE("a shape counts its elements") {
  CHECK(Shape{}.size() == 1);
  CHECK(Shape{2, 3}.size() == 6);
  CHECK(Shape{0, 3}.size() == 0);
  CHECK(Shape{any, 3}.size() == any);
  check_error([] { return Shape{1LL << 40, 1LL << 40}.size(); }, {"more elements"});
  check_error([] { return Shape{1, 1, 1, 1, 1, 1, 1, 1, 1}; }, {"at most 8 axes"});
}

TEST_CASE("negative axes count from the end") {
  const Shape shape{2, 3, 4};
  CHECK(shape.axis(-1) == 2);
  CHECK(shape.axis(-3) == 0);
  CHECK(shape.axes(1, 3) == Shape{3, 4});
  check_error([&] { return shape.axis(3); }, {"no axis 3", "[2, 3, 4]"});
}

TEST_CASE("broadcasting follows NumPy, and an open size yields to a known one") {
  CHECK(broadcast({4, 1}, {3}) == Shape{4, 3});
  CHECK(broadcast({}, {any, 3}) == Shape{any, 3});
  CHECK(broadcast({1, 3}, {any, 1}) == Shape{any, 3});
  CHECK(broadcast({any, 3}, {5, 3}) == Shape{5, 3});
  CHECK(broadcast({5, 3}, {any, 3}) == Shape{5, 3});
  CHECK(broadcast({0, 1}, {1, 2}) == Shape{0, 2});
  check_error([] { return broadcast({2, 3}, {4}); }, {"[2, 3]", "[4]"});
}
