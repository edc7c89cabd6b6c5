// Finds the speech in a WAV file with Silero's voice detector, 32 ms at a tick.
// scripts/speech.sh fetches the model, and has espeak-ng speak.

#include <cstdint>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <tickgraph/formats/onnx.hpp>
#include <tickgraph/transform/compile.hpp>
#include <vector>

namespace tg = tickgraph;

namespace {

constexpr std::size_t sample_rate = 16'000;
constexpr std::size_t hop = 512;       // The new samples of a tick.
constexpr std::size_t context = 64;    // The model sees so many earlier ones with them.
constexpr double longest_pause = 0.3;  // In seconds, within one stretch of speech.

/// A mono WAV file of 16 bits with the usual 44 bytes of header, at `sample_rate`.
std::vector<float> read_sound(const char* path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  const auto word = [&](std::size_t at) {
    return static_cast<std::uint8_t>(bytes[at]) + 256U * static_cast<std::uint8_t>(bytes[at + 1]);
  };
  if (bytes.size() < 44 || bytes.substr(36, 4) != "data" || word(22) != 1 || word(34) != 16 ||
      word(24) == 0) {
    throw tg::Error(path, ": it must be a plain WAV file with one channel of 16 bits");
  }
  const auto sample = [&](std::size_t i) { return static_cast<std::int16_t>(word(44 + 2 * i)); };
  const double stride = (word(24) + 65536.0 * word(26)) / sample_rate;
  std::vector<float> sound;
  for (double at = 0; 46 + 2 * at + 2 < static_cast<double>(bytes.size()); at += stride) {
    const auto before = static_cast<std::size_t>(at);
    const double share = at - static_cast<double>(before);
    sound.push_back(static_cast<float>((1 - share) * sample(before) + share * sample(before + 1)) /
                    32768);
  }
  return sound;
}

void listen(const char* model, const char* recording) {
  const auto vad = tg::import_onnx(
      model,
      {.state = {{"state", "stateN"}}, .fixed = {{"sr", sample_rate}}, .outputs = {"output"}});
  const auto detect = tg::compile(vad, vad.inputs, vad.outputs);

  // A second of silence lies before and after the recording.
  std::vector<float> sound = read_sound(recording);
  sound.insert(sound.begin(), context + sample_rate, 0);
  sound.resize(sound.size() + sample_rate);

  bool speaking = false;
  double last_heard = 0;
  std::cout << std::fixed << std::setprecision(2);
  for (std::size_t start = 0; start + context + hop <= sound.size(); start += hop) {
    const std::span<const float> window(&sound[start], context + hop);
    const float probability = detect({window, {1, window.size()}}).view(0)[0];
    detect.tick();
    const double time = static_cast<double>(start) / sample_rate - 1;
    if (probability > 0.5F) {
      if (!speaking) std::cout << "speech from " << time << " s";
      speaking = true;
      last_heard = time;
    } else if (speaking && time > last_heard + longest_pause) {
      std::cout << " to " << last_heard << " s\n";
      speaking = false;
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: speech silero_vad.onnx RECORDING.wav\n";
    return 2;
  }
  try {
    listen(arguments[1], arguments[2]);
  } catch (const tg::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
