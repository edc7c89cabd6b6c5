#include "kernels/convolution.hpp"

#include <array>
#include <limits>
#include <vector>

#include "support.hpp"
#include "windows.hpp"

namespace tickgraph::testing {
namespace {

using kernels::Convolution;
using kernels::Function;
using kernels::Write;

/// Exactly the scratch that is asked for, full of NaN, before a line that must stay as it is.
template <class T>
class Scratch {
 public:
  explicit Scratch(const Convolution& convolution)
      : size_(kernels::convolution_scratch<T>(convolution)), lines_(size_ / 64 + 2) {
    std::fill_n(data(), size_ + 64, std::byte{0xff});
  }
  ~Scratch() { CHECK(std::count(data() + size_, data() + size_ + 64, std::byte{0xff}) == 64); }

  std::byte* data() { return reinterpret_cast<std::byte*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  std::size_t size_;
  std::vector<Line> lines_;
};

/// Small whole numbers, whose sums are exact in any order: every comparison is for equality.
template <class T>
std::vector<T> whole_numbers(std::size_t size, unsigned seed) {
  std::vector<T> values = random_values<T>(size, seed, -3.4, 3.4);
  for (T& value : values) value = std::round(value);
  return values;
}

/// Three arrays, and the sums that the definition makes of each two of them.
template <class T>
struct Reference {
  std::vector<T> x, w, y;
  std::vector<double> x_sums, w_sums, y_sums;

  template <class Values>
  Reference(const Convolution& c, Values values)
      : x(values(c.window.input_pixels() * c.inputs, 1)),
        w(values(c.weight_count(), 2)),
        y(values(c.window.output_pixels() * c.outputs, 3)),
        x_sums(x.size()),
        w_sums(w.size()),
        y_sums(y.size()) {
    const std::size_t inputs = c.inputs / c.groups;
    const std::size_t outputs = c.outputs / c.groups;
    for_each_tap(c.window, [&](std::size_t out, std::size_t tap, std::size_t in) {
      for (std::size_t channel = 0; channel < c.inputs; ++channel) {
        const std::size_t i = in * c.inputs + channel;
        std::size_t j = (tap * inputs + channel % inputs) * c.outputs + channel / inputs * outputs;
        std::size_t k = out * c.outputs + channel / inputs * outputs;
        for (const std::size_t end = k + outputs; k < end; ++j, ++k) {
          x_sums[i] += double{w[j]} * y[k];
          w_sums[j] += double{x[i]} * y[k];
          y_sums[k] += double{x[i]} * w[j];
        }
      }
    });
  }
};

/// Checks `run(destination, store)` with a plain store, and with one that does everything.
template <class T, class Run>
void check_stores(const std::vector<double>& sums, std::size_t channels, Run run) {
  Guarded<T> plain(sums.size());
  run(plain.data(), kernels::Store<T>{});
  check_close(plain.values(), sums, 0);

  const auto bias = whole_numbers<T>(channels, 5);
  const auto old = whole_numbers<T>(sums.size(), 6);
  const std::array<Function, 3> functions{
      {{Function::relu}, {Function::clamp, -9, 6}, {Function::abs}}};
  const std::size_t choice = (sums.size() / channels + channels) % functions.size();
  std::vector<double> expected(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double z = sums[i] + bias[i % channels] + old[i];
    expected[i] = std::array{std::max(z, 0.0), std::clamp(z, -9.0, 6.0), std::abs(z)}[choice];
  }
  Guarded<T> full(old);
  run(full.data(), kernels::Store<T>{Write::add, bias.data(), functions[choice]});
  check_close(full.values(), expected, 0);
}

template <class T>
void check(const Convolution& c) {
  INFO(describe(c.window), "; channels ", c.inputs, " to ", c.outputs, " in ", c.groups, " groups");
  const Reference<T> r(c, whole_numbers<T>);
  Scratch<T> scratch(c);
  for_each_instruction_set([&] {
    for (const auto direction : {kernels::Direction::forward, kernels::Direction::transposed}) {
      const std::size_t size = kernels::preparation_of<T>(c, direction).size;
      Guarded<T> prepared(size);
      if (size > 0) prepare_weights(c, direction, r.w.data(), prepared.data(), scratch.data());
      const bool forward = direction == kernels::Direction::forward;
      const auto run = forward ? kernels::convolve<T> : kernels::convolve_transposed<T>;
      // The plain store is of the weights as they are, and the full one of the prepared ones.
      check_stores<T>(forward ? r.y_sums : r.x_sums, forward ? c.outputs : c.inputs,
                      [&](T* to, const kernels::Store<T>& store) {
                        run(c, (forward ? r.x : r.y).data(), r.w.data(), to, store, scratch.data(),
                            size > 0 && store.bias != nullptr ? prepared.data() : nullptr);
                      });
    }
    Guarded<T> dw(r.w.size());
    std::vector<double> expected = r.w_sums;
    for (const Write write : {Write::store, Write::add}) {
      convolution_weight_gradient(c, r.x.data(), r.y.data(), dw.data(), write, scratch.data());
      check_close(dw.values(), expected, 0);
      for (double& sum : expected) sum *= 2;
    }
  });
}

kernels::Window same(std::size_t batch, std::size_t rows, std::size_t columns) {
  return {batch, axis(rows, 3, 1, 1, 1, 1), axis(columns, 3, 1, 1, 1, 1)};
}

TEST_CASE_TEMPLATE("convolutions are exact at every edge of a tile", T, float, double) {
  for (std::size_t size = 1; size <= 81; ++size) {
    const kernels::Window window{1, axis(1, 1), axis(1 + size % 13, 2, 1, 1, 1)};
    check<T>({window, 1 + size % 7, size});
    check<T>({window, size, 1 + size % 5});
    check<T>({window, size, size, size});
    check<T>({same(1, 1 + size % 3, 7 + size % 8), size, size, size});
    check<T>({window, 16 * (1 + size % 2), 1 + size % 5});
    check<T>({window, 1 + size % 5, 16});
  }
}

TEST_CASE_TEMPLATE("convolutions are exact for any window and groups", T, float, double) {
  std::minstd_rand random(1);
  for (int round = 0; round < 200; ++round) {
    const std::size_t groups = 1 + random() % 3;
    check<T>({random_window(random), 5, 5, 5});
    check<T>(
        {random_window(random), groups * (1 + random() % 3), groups * (1 + random() % 3), groups});
  }
}

TEST_CASE_TEMPLATE("dense 3x3 convolutions are exact on odd and even images", T, float, double) {
  check<T>({same(1, 8, 8), 16, 16});
  check<T>({same(2, 7, 9), 17, 35});
  check<T>({same(1, 5, 231), 16, 17});
  check<T>({same(1, 7, 7), 131, 70});
  check<T>({same(1, 7, 7), 20, 140});
  check<T>({{3, axis(9, 3), axis(6, 3, 1, 1, 2, 0)}, 24, 19});
}

TEST_CASE_TEMPLATE("convolutions larger than a block or a panel are exact", T, float, double) {
  check<T>({same(3, 37, 41), 1, 3});
  check<T>({same(40, 6, 5), 3, 2});
  check<T>({same(1, 3, 3), 400, 3});
  check<T>({same(2, 30, 19), 32, 32, 32});
  check<T>({same(1, 2, 3), 1100, 1100, 1100});
  check<T>({{1, axis(1, 1), axis(3000, 2, 1, 1500, 1500)}, 2, 3});
  check<T>({{1, axis(50, 2, 5, 1, 1), axis(900, 1, 3)}, 2, 3});
  check<T>({{1, axis(3, 1), axis(3, 2, 2, 1, 1)}, 256, 300});
}

TEST_CASE_TEMPLATE("convolutions with long strides and wide kernels are exact", T, float, double) {
  for (const std::size_t stride : {2, 3, 7, 16, 40}) {
    for (const std::size_t kernel : {1, 5, 6, 64}) {
      check<T>({{2, axis(1, 1), axis(203, kernel, stride, 1, kernel / 3, 1)}, 1, 9});
      check<T>({{1, axis(4, 2, 2), axis(90, kernel, stride)}, 3, 5});
    }
  }
  check<T>({{1, axis(18, 6, 2, 1, 2, 2), axis(18, 6, 2, 1, 2, 2)}, 8, 16});
  check<T>({{1, axis(2, 1), axis(9, 1)}, 130, 70});
  for (const std::size_t kernel : {4, 5, 7})
    check<T>({{1, axis(9, kernel, 1, 1, 2, 2), axis(19, kernel, 1, 1, 3, 3)}, 21, 21, 21});
}

TEST_CASE("a convolution of no pixels has a zero weight gradient") {
  check<float>({same(0, 4, 4), 2, 3});
  check<float>({{2, axis(2, 3), axis(4, 3)}, 2, 3});
}

TEST_CASE("convolutions are exact on any number of threads") {
  for (const std::size_t count : {2, 3, 4}) {
    const Threads threads(static_cast<int>(count));
    check<float>({same(13, 9, 8), 16, 24, 1, count});
    check<float>({same(1, 7, 7), 80, 100, 1, count});
    check<float>({same(1, 60, 61), 90, 90, 90, count});
    check<float>({{1, axis(5, 3, 2, 1, 1, 1), axis(5, 3, 2, 1, 1, 1)}, 384, 300, 3, count});
  }
}

TEST_CASE("convolutions round no worse than plain sums, and repeat bit for bit") {
  const Threads threads(2);
  for (const std::size_t inputs : {8, 32}) {
    const Convolution c{same(6, 12, 12), inputs, 32, 1, 2};
    const Reference<float> r(
        c, [](std::size_t size, unsigned seed) { return random_values<float>(size, seed); });
    Scratch<float> scratch(c);
    std::vector<float> y(r.y.size());
    convolve(c, r.x.data(), r.w.data(), y.data(), {}, scratch.data());
    // n terms of size 1/3 make a sum of size sqrt(n) / 3, which is off by about sqrt(n) roundings.
    const double terms = std::sqrt(9.0 * static_cast<double>(inputs));
    check_close(y, r.y_sums, terms, terms / 3);
    std::array<std::vector<float>, 2> dw{r.w, r.w};
    for (auto& run : dw) {
      convolution_weight_gradient(c, r.x.data(), r.y.data(), run.data(), Write::store,
                                  scratch.data());
    }
    check_close(dw[0], r.w_sums, std::sqrt(864.0), std::sqrt(864.0) / 3);
    CHECK(dw[0] == dw[1]);
  }
}

TEST_CASE_TEMPLATE("a convolution's scratch never grows as an axis shrinks", T, float, double) {
  std::minstd_rand random(1);
  const auto one_of = [&](std::vector<std::size_t> all) { return all[random() % all.size()]; };
  for (int round = 0; round < 300; ++round) {
    Convolution c{.window = {.batch = one_of({1, 3, 40, 600})},
                  .inputs = one_of({1, 3, 16, 64, 300}),
                  .outputs = one_of({1, 4, 16, 96, 256}),
                  .threads = one_of({1, 2, 7, 16})};
    if (round % 5 == 0) c.groups = c.outputs = c.inputs;
    const std::size_t kernel = one_of({1, 2, 3, 3, 3, 7});
    const std::size_t stride = one_of({1, 1, 2, 3});
    const std::size_t dilation = one_of({1, 1, 2, 20});
    const auto padded_to_same = [&](std::size_t size) {
      const std::size_t reach = (size - 1) / stride * stride + (kernel - 1) * dilation + 1;
      const std::size_t padding = std::max(reach, size) - size;
      return axis(size, kernel, stride, dilation, padding / 2, padding - padding / 2);
    };
    std::array<std::size_t, 3> sizes{c.window.batch, one_of({1, 9, 70}), one_of({9, 70, 1300})};
    std::size_t before = std::numeric_limits<std::size_t>::max();
    std::array<std::size_t, 2> prepared_before{before, before};
    for (std::size_t step = 0; step < 200; ++step) {
      c.window = {sizes[0], padded_to_same(sizes[1]), padded_to_same(sizes[2])};
      const std::size_t bytes = kernels::convolution_scratch<T>(c);
      REQUIRE_MESSAGE(bytes <= before, describe(c.window));
      before = bytes;
      const auto direction = static_cast<kernels::Direction>(step % 2);
      const std::size_t prepared = kernels::preparation_of<T>(c, direction).size;
      REQUIRE_MESSAGE(prepared <= prepared_before.at(step % 2), describe(c.window));
      prepared_before.at(step % 2) = prepared;
      std::size_t& size = sizes[random() % 3];
      size -= std::min(size - 1, 1 + random() % (1 + size / 6));
    }
  }
}

TEST_CASE("convolutions of many small or flat images stay within their scratch") {
  check<float>({same(1100, 1, 1), 2, 3});
  check<float>({same(210, 2, 2), 16, 16});
  check<float>({same(2, 3, 132), 16, 16});
  check<float>({same(3, 1, 1100), 2, 3});
  check<float>({same(3, 1100, 1), 2, 3});
  check<float>({{9, axis(12, 3, 1, 5, 5, 5), axis(12, 3, 2, 30, 30, 30)}, 2, 3});
  check<float>({{2, axis(15, 7, 2, 1, 3, 3), axis(16, 7, 2, 1, 2, 3)}, 16, 16});
}

TEST_CASE("a NaN reaches just the outputs whose windows hold it, through a ReLU too") {
  for (const std::size_t channels : {3, 16}) {
    const Convolution c{same(1, 8, 8), channels, channels};
    std::vector<float> x(64 * channels, 1);
    x[(3 * 8 + 4) * channels] = std::numeric_limits<float>::quiet_NaN();
    const std::vector<float> w(c.weight_count(), 1);
    Scratch<float> scratch(c);
    for_each_instruction_set([&] {
      std::vector<float> y(x.size());
      convolve(c, x.data(), w.data(), y.data(), {.activation = {Function::relu}}, scratch.data());
      for (int pixel = 0; pixel < 64; ++pixel) {
        const bool near = std::abs(pixel / 8 - 3) <= 1 && std::abs(pixel % 8 - 4) <= 1;
        CHECK(std::isnan(y[pixel * channels]) == near);
      }
    });
  }
}

}  // namespace
}  // namespace tickgraph::testing
