// Trains an LSTM through time to remove the noise from a tone, then streams it sample by sample.

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <new>
#include <numbers>
#include <tickgraph/tickgraph.hpp>
#include <vector>

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

std::size_t allocations = 0;

struct Sample {
  float clean;
  float noisy;
};

/// A sine of random pitch and phase under white noise.
class Tone {
 public:
  explicit Tone(tg::Random& random)
      : random_(random),
        pitch_(random.uniform(0.15, 0.45)),
        phase_(random.uniform(0, 2 * std::numbers::pi)) {}

  Sample next() {
    const double clean = std::sin(phase_ += pitch_);
    return {static_cast<float>(clean), static_cast<float>(clean + 0.3 * random_.normal())};
  }

 private:
  tg::Random& random_;
  double pitch_;
  double phase_;
};

/// Fits the model from `sample` to `filtered` in a graph of its own, which shares the parameters.
void train(const tg::Var<>& sample, const tg::Var<>& filtered, tg::Random& random) {
  constexpr std::size_t batch = 16;
  constexpr std::size_t time = 96;
  const tg::Graph g;
  const auto noisy = g.input("noisy", {batch, time, 1});
  const auto clean = g.input("clean", {batch, time, 1});
  const auto loss = nn::mse(nn::Scan(sample, filtered)(noisy), clean);
  tg::optim::Adam adam(g.flatten(), {.learning_rate = 1e-2, .clip_norm = 1});

  for (int step = 1; step <= 600; ++step) {
    std::vector<float> inputs;
    std::vector<float> targets;
    for (std::size_t row = 0; row < batch; ++row) {
      Tone tone(random);
      for (std::size_t t = 0; t < time; ++t) {
        const Sample next = tone.next();
        inputs.push_back(next.noisy);
        targets.push_back(next.clean);
      }
    }
    noisy.set(inputs);
    clean.set(targets);
    g.backward(loss);
    if (step % 100 == 0) std::cout << "step " << step << ": loss " << loss.item() << '\n';
    adam.step();
  }
}

}  // namespace

// These only count, to show that streaming allocates nothing.
void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  const auto unit = static_cast<std::size_t>(alignment);
  if (void* memory = std::aligned_alloc(unit, (size / unit + 1) * unit)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size) {
  return operator new(size, std::align_val_t{alignof(std::max_align_t)});
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }

int main() {
  const tg::Graph model;
  const auto sample = model.input("sample", {tg::any, 1});
  const auto filtered = nn::Linear(1)(nn::LSTM(32)(sample));
  tg::Random random(1);
  train(sample, filtered, random);

  Tone tone(random);
  double noise = 0;
  double error = 0;
  const auto stream = [&](int ticks) {
    for (int tick = 0; tick < ticks; ++tick) {
      const Sample next = tone.next();
      sample.set(next.noisy);
      error += std::pow(filtered.item() - next.clean, 2);
      noise += std::pow(next.noisy - next.clean, 2);
      model.tick();
    }
  };
  stream(1);  // The first tick makes room for all the others.
  allocations = 0;
  stream(100'000);
  const std::size_t allocated = allocations;

  std::cout << "100,000 ticks: " << 10 * std::log10(noise / error) << " dB less noise, "
            << allocated << " allocations\n";
  return allocated == 0 && error < noise / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
