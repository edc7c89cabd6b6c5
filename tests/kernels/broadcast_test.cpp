#include "kernels/broadcast.hpp"

#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;

/// The position in an operand of the result's value number `index`.
std::size_t source_of(std::size_t index, const Shape& result, const Shape& operand) {
  std::size_t position = 0;
  std::size_t stride = 1;
  for (std::size_t back = 1; back <= operand.rank(); ++back) {
    const std::size_t size = operand[operand.rank() - back];
    position += index % result[result.rank() - back] % size * stride;
    index /= result[result.rank() - back];
    stride *= size;
  }
  return position;
}

struct Combined {
  long double value;
  long double by_a;
  long double by_b;
  double roundings = 0.5;  ///< of the value
};

Combined evaluate(Operator op, long double a, long double b) {
  if (op == Operator::add) return {a + b, 1, 1};
  if (op == Operator::subtract) return {a - b, 1, -1};
  if (op == Operator::multiply) return {a * b, b, a};
  if (op == Operator::divide) return {a / b, 1 / b, -a / (b * b)};
  const std::string_view name = operators[static_cast<std::size_t>(op)].name;
  const long double square = a * a + b * b;
  if (name == "pow")
    return {std::pow(a, b), b * std::pow(a, b - 1), std::pow(a, b) * std::log(a), 1};
  if (name == "atan2") return {std::atan2(a, b), b / square, -a / square, 2};
  if (name == "hypot")
    return {std::sqrt(square), a / std::sqrt(square), b / std::sqrt(square), 1.5};
  if (name == "fmod") return {std::fmod(a, b), 1, -std::trunc(a / b)};
  REQUIRE_MESSAGE((name == "maximum" || name == "minimum"), name, " has no reference");
  return (a > b) == (name == "maximum") ? Combined{a, 1, 0} : Combined{b, 0, 1};
}

template <class T>
void check_shapes(const Shape& a_shape, const Shape& b_shape) {
  const Shape shape = tickgraph::broadcast(a_shape, b_shape);
  // Positive values keep the sums from cancelling, so that relative errors stay small.
  // For the logarithm in a power's derivative, that takes a base above 1.
  const auto a = random_values<T>(a_shape.size(), 1, 1, 2.5);
  const auto b = random_values<T>(b_shape.size(), 2, 0.5, 2);
  const auto dy = random_values<T>(shape.size(), 3, 0.5, 2);
  const Operand<T> left{a.data(), a_shape};
  const Operand<T> right{b.data(), b_shape};
  for (const Facts& row : operators) {
    const Operator op = find_operator(&Facts::name, row.name).value();
    INFO(to_string(a_shape), " and ", to_string(b_shape), ", operator ", static_cast<int>(op));
    std::vector<long double> y(dy.size());
    std::vector<long double> da(a.size());
    std::vector<long double> db(b.size());
    for (std::size_t n = 0; n < y.size(); ++n) {
      const std::size_t i = source_of(n, shape, a_shape);
      const std::size_t j = source_of(n, shape, b_shape);
      const Combined exact = evaluate(op, a[i], b[j]);
      y[n] = exact.value;
      da[i] += dy[n] * exact.by_a;
      db[j] += dy[n] * exact.by_b;
    }
    for_each_instruction_set([&] {
      Guarded<T> output(y.size());
      broadcast(op, left, right, output.data());
      check_close(output.values(), y, evaluate(op, 1, 1).roundings);
    });
    for (const Side side : {Side::left, Side::right}) {
      check_writes<T>(side == Side::left ? da : db, 4, [&](T* dx, Write write) {
        broadcast_backward(op, side, left, right, dy.data(), dx, write);
      });
    }
  }
}

TEST_CASE_TEMPLATE("rows, columns and numbers broadcast at every width", T, float, double) {
  for (const std::size_t width : sizes_up_to(70)) {
    for (const Shape& other : {Shape{3, width}, Shape{width}, Shape{3, 1}, Shape{}}) {
      check_shapes<T>({3, width}, other);
      check_shapes<T>(other, {3, width});
    }
  }
}

TEST_CASE_TEMPLATE("every pattern of repeated axes broadcasts", T, float, double) {
  for (int pattern = 0; pattern < 81; ++pattern) {
    Shape a{2, 3, 2, 9};
    Shape b = a;
    for (int axis = 0, rest = pattern; axis < 4; ++axis, rest /= 3) {
      if (rest % 3 != 0) (rest % 3 == 1 ? a : b)[axis] = 1;
    }
    check_shapes<T>(a, b);
  }
  check_shapes<T>({2, 1, 2, 1, 2, 1, 2, 1}, {2, 1, 2, 1, 2, 1, 2});
  check_shapes<T>({1, 1}, {});
  check_shapes<T>({0, 5}, {5});
}

TEST_CASE_TEMPLATE("scale and fill store or add at every length", T, float, double) {
  const Threads threads(2);
  std::vector<std::size_t> sizes = sizes_up_to(35);
  sizes.push_back(70001);
  for (const std::size_t size : sizes) {
    const auto x = random_values<T>(size, 1);
    std::vector<T> doubled = x;
    combine(Operator::add, doubled.data(), x.data(), doubled.data(), size);
    check_writes<T>(doubled, 0, [&](T* y, Write write) { scale(2, x.data(), y, size, write); });
    check_writes<T>(std::vector<T>(size, 3), 0,
                    [&](T* y, Write write) { fill(3, y, size, write); });
  }
}

TEST_CASE_TEMPLATE("many narrow rows broadcast, from any position on", T, float, double) {
  for (std::size_t width = 2; width <= 17; ++width) {
    const Shape whole{150, 2, 3, width};
    const auto b = random_values<T>(whole.size(), 2);
    for (const Shape& shape : {Shape{width}, Shape{150, 2, 3, 1}, Shape{150, 1, 3, width},
                               Shape{150, 1, 1, width}, Shape{2, 1, width}, Shape{3, 1}}) {
      const auto a = random_values<T>(shape.size(), 1);
      std::vector<T> repeated;
      std::vector<T> expected;
      for (std::size_t i = 0; i < whole.size(); ++i)
        expected.push_back(repeated.emplace_back(a[source_of(i, whole, shape)]) - b[i]);
      for_each_instruction_set([&] {
        Guarded<T> y(b);
        broadcast<T>(Operator::subtract, {a.data(), shape}, {y.data(), whole}, y.data());
        CHECK(y.values() == expected);
        Guarded<T> part(301);
        repeat<T>({a.data(), shape}, whole, 77, 301, part.data());
        CHECK(part.values() == std::vector(&repeated[77], &repeated[378]));
      });
    }
  }
}

}  // namespace
}  // namespace tickgraph::kernels
