#include "kernels/chain.hpp"

#include <array>

#include "kernels/broadcast.hpp"
#include "kernels/denormals.hpp"
#include "kernels/parallel.hpp"
#include "kernels/support.hpp"

namespace tickgraph::testing {
namespace {

/// The values of `part`, repeated to fill `whole`.
template <class T>
std::vector<T> repeated(const std::vector<T>& values, const Shape& part, const Shape& whole) {
  std::vector<T> result;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::size_t position = 0;
    for (std::size_t back = 1, rest = i, stride = 1; back <= part.rank(); ++back) {
      const std::size_t size = part[part.rank() - back];
      position += rest % size * stride;
      rest /= whole[whole.rank() - back];
      stride *= size;
    }
    result.push_back(values[position]);
  }
  return result;
}

/// Checks a chain on inputs of these shapes, of which the first is the result's, both into new
/// memory and over the first input.
template <class T>
void check_chain(const std::vector<kernels::Link>& links, const std::vector<Shape>& shapes) {
  const Shape& whole = shapes[0];
  INFO(links.size(), " links on ", to_string(whole), " and ", to_string(shapes.back()));
  std::vector<std::vector<T>> inputs;
  std::vector<std::vector<long double>> values(links.size());
  for (const Shape& shape : shapes) {
    inputs.push_back(random_values<T>(shape.size(), static_cast<unsigned>(inputs.size()), 0.5, 1));
    const std::vector<T> full = repeated(inputs.back(), shape, whole);
    values.emplace_back(full.begin(), full.end());
  }
  for (std::size_t k = 0; k < links.size(); ++k) {
    for (std::size_t i = 0; i < whole.size(); ++i) {
      const long double a = values[links[k].a][i];
      const long double b = values[links[k].b][i];
      const std::array results{a + b, a - b, a * b, a / b};
      values[k].push_back(links[k].op ? results[static_cast<int>(*links[k].op)] : std::tanh(a));
    }
  }
  for_each_instruction_set([&] {
    for (const bool in_place : {false, true}) {
      Guarded<T> y = in_place ? Guarded<T>(inputs[0]) : Guarded<T>(whole.size());
      std::vector<detail::Slot<T>> slots(shapes.size());
      std::vector<detail::Slot<T>*> pointers;
      for (std::size_t i = 0; i < slots.size(); ++i) {
        T* data = in_place && i == 0 ? y.data() : inputs[i].data();
        slots[i] = {.data = data, .size = inputs[i].size(), .shape = shapes[i]};
        pointers.push_back(&slots[i]);
      }
      kernels::run_chain<T>(links, pointers,
                            {.data = y.data(), .size = whole.size(), .shape = whole});
      check_close(y.values(), values[links.size() - 1], 16);
    }
  });
}

TEST_CASE_TEMPLATE("a chain gives what its links would, at every edge of a vector and of a block",
                   T, float, double) {
  using enum kernels::Operator;
  // tanh((a - b) / b) * a + (a - b), which reads a again after the first results are there.
  const std::vector<kernels::Link> links{{.op = subtract, .a = 5, .b = 6},
                                         {.op = divide, .a = 0, .b = 6},
                                         {.function = {kernels::Function::tanh}, .a = 1, .b = 1},
                                         {.op = multiply, .a = 2, .b = 5},
                                         {.op = add, .a = 3, .b = 0}};
  std::vector<std::size_t> sizes = sizes_up_to(33);
  // Seven values share 320 cache lines.
  constexpr std::size_t block = std::size_t{320} / 7 * 64 / sizeof(T);
  sizes.insert(sizes.end(), {block - 1, block, block + 1, 2 * block + 1});
  for (const std::size_t size : sizes) {
    for (const Shape& other : {Shape{size}, Shape{}}) check_chain<T>(links, {{size}, other});
    for (const Shape& other : {Shape{size}, Shape{2, 1}}) check_chain<T>(links, {{2, size}, other});
  }
  const Threads threads(2);
  for (const Shape& other : {Shape{7}, Shape{1}})
    check_chain<T>(links, {{kernels::values_per_thread / 3, 7}, other});
}

TEST_CASE_TEMPLATE("the longest chain may have a new input for each link", T, float, double) {
  constexpr std::size_t count = kernels::max_links;
  std::vector<kernels::Link> links;
  for (std::size_t i = 0; i < count; ++i) {
    links.push_back({.op = kernels::Operator::add,
                     .a = static_cast<std::uint8_t>(i == 0 ? count : i - 1),
                     .b = static_cast<std::uint8_t>(count + i + 1)});
  }
  for (const std::size_t rows : {1, 2, 200}) {
    for (const std::size_t columns : {1, 3}) {
      std::vector<Shape> shapes(count + 1, Shape{columns});
      shapes[0] = {rows, columns};
      check_chain<T>(links, shapes);
    }
  }
}

TEST_CASE_TEMPLATE("repeat writes any stretch of a broadcast array", T, float, double) {
  const Shape whole{2, 3, 19};
  std::vector<Shape> parts{{}, {19}, {3, 1}};
  for (const std::size_t first : {1, 2}) {
    for (const std::size_t second : {1, 3}) {
      for (const std::size_t third : {1, 19}) parts.push_back({first, second, third});
    }
  }
  for (const Shape& part : parts) {
    const std::vector<T> x = random_values<T>(part.size(), 1);
    const std::vector<T> full = repeated(x, part, whole);
    for_each_instruction_set([&] {
      for (const std::size_t begin : {0, 1, 18, 19, 56, 57, 113}) {
        for (const std::size_t count : sizes_up_to(full.size() - begin)) {
          INFO(count, " from ", begin, " of ", to_string(part));
          Guarded<T> y(count);
          kernels::repeat<T>({x.data(), part}, whole, begin, count, y.data());
          CHECK(y.values() == std::vector<T>(full.data() + begin, full.data() + begin + count));
        }
      }
    });
  }
}

TEST_CASE_TEMPLATE("a copy loses its denormals and nothing else, also in place", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const std::array<T, 7> kinds{
      Limits::denorm_min(), Limits::min(), -Limits::min() / 2, -Limits::min(), Limits::infinity(),
      Limits::quiet_NaN(),  T{1.5}};
  for (const std::size_t size : sizes_up_to(65)) {
    std::vector<T> x, expected;
    for (std::size_t i = size; i-- > 0;) {
      x.push_back(kinds[i % kinds.size()]);
      expected.push_back(std::fpclassify(x.back()) == FP_SUBNORMAL ? 0 : x.back());
    }
    for_each_instruction_set([&] {
      Guarded<T> apart(size), in_place(x);
      kernels::copy_without_denormals(x.data(), apart.data(), size);
      kernels::copy_without_denormals(in_place.data(), in_place.data(), size);
      check_close(apart.values(), expected, 0);
      check_close(in_place.values(), expected, 0);
    });
  }
}

}  // namespace
}  // namespace tickgraph::testing
