// The kernels as a module's author sees them.

#include <atomic>
#include <vector>

#include "kernels/transpose.hpp"
#include "support.hpp"
#include "support/errors.hpp"
#include "tickgraph/kernels/arithmetic.hpp"
#include "tickgraph/kernels/parallel.hpp"

namespace tickgraph::testing {
namespace {

struct Held {
  Shape shape;
  std::vector<double> values = std::vector<double>(shape.size());

  View<double> view() { return {values.data(), shape}; }
};

using Numbers = std::vector<double>;

TEST_CASE("a product of views takes leading axes as rows, transposes and adds") {
  Held x{{2, 1, 3}, {1, 2, 3, 4, 5, 6}};
  Held w{{3, 2}, {1, 0, 0, 1, -1, 1}};
  Held bias{{2}, {1, -6}};
  Held y{{2, 1, 2}};
  kernels::multiply(x.view(), w.view(), y.view());
  CHECK(y.values == Numbers{-2, 5, -2, 11});
  Held dx{{2, 1, 3}, Numbers(6, 100)};
  kernels::multiply(y.view(), w.view(), dx.view(),
                    {.transpose_b = true, .write = kernels::Write::add});
  CHECK(dx.values == Numbers{98, 105, 107, 98, 111, 113});
  Held dw{{3, 2}};
  kernels::multiply(x.view(), y.view(), dw.view(), {.transpose_a = true});
  CHECK(dw.values == Numbers{-10, 49, -14, 65, -18, 81});
  kernels::multiply(
      x.view(), w.view(), y.view(),
      {.bias = bias.view(), .activation = kernels::Function::named("clamp(-0.5, 4)")});
  CHECK(y.values == Numbers{-0.5, -0.5, -0.5, 4});

  check_error([&] { kernels::multiply(x.view(), w.view(), y.view(), {.transpose_b = true}); },
              {"multiply", "[2, 1, 3]", "[3, 2] transposed"});
  check_error([&] { kernels::multiply(x.view(), w.view(), y.view(), {.bias = w.view()}); },
              {"bias", "2 values"});
  check_error([&] { kernels::multiply(y.view(), y.view(), y.view(), {.transpose_b = true}); },
              {"overlap"});
  check_error([&] { kernels::multiply({}, w.view(), y.view()); }, {"null"});
  CHECK(y.values == Numbers{-0.5, -0.5, -0.5, 4});
}

TEST_CASE("functions and sums work on views, and name what does not fit") {
  Held x{{2, 2}, {-1, 2, 3, -4}};
  Held y{{4}};
  Held dx{{4}};
  const auto square = kernels::Function::named("square");
  kernels::apply(square, x.view(), y.view());
  CHECK(y.values == Numbers{1, 4, 9, 16});
  kernels::apply_backward(square, x.view(), y.view(), y.view(), dx.view());
  CHECK(dx.values == Numbers{-2, 16, 54, -128});
  check_error([&] { kernels::apply_backward(square, {}, y.view(), y.view(), dx.view()); },
              {"x must", "null"});
  for (const char* name : {"relu", "tanh", "sigmoid", "exp"})
    CHECK_NOTHROW(
        kernels::apply_backward(kernels::Function::named(name), {}, y.view(), y.view(), dx.view()));

  Held sums{{2}};
  kernels::column_sums(x.view(), sums.view());
  CHECK(sums.values == Numbers{2, -2});
  kernels::row_sums(x.view(), sums.view(), kernels::Write::add);
  CHECK(sums.values == Numbers{3, -3});
  check_error([&] { kernels::row_sums(y.view(), sums.view()); }, {"row_sums", "1 values", "[2]"});
  check_error([] { kernels::Function::named("swish"); }, {"swish", "silu"});
}

TEST_CASE("a parallel loop finishes its other parts when one throws") {
  const Threads threads(3);
  std::atomic<std::size_t> done = 0;
  const auto body = [&](kernels::Part part) {
    if (part.index == 1) throw Error("the middle");
    done += part.size();
  };
  check_error([&] { kernels::parallel_for(9, 1, body); }, {"the middle"});
  CHECK(done == 6);
}

TEST_CASE_TEMPLATE("a transposition is right at every edge of a block", T, float, double) {
  for (const std::size_t rows : {0, 1, 3, 8, 16, 17, 35}) {
    for (const std::size_t columns : {1, 2, 3, 4, 5, 33, 70}) {
      const auto from = random_values<T>(rows * (columns + 1), 1);
      std::vector<T> expected(rows * columns);
      for (std::size_t i = 0; i < expected.size(); ++i)
        expected[i] = from[i % rows * (columns + 1) + i / rows];
      for_each_instruction_set([&] {
        Guarded<T> to(expected.size());
        kernels::transpose(from.data(), columns + 1, rows, columns, to.data(), rows);
        CHECK(to.values() == expected);
      });
    }
  }
}

}  // namespace
}  // namespace tickgraph::testing
