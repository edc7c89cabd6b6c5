#include "harness/side.hpp"

#include <cstdint>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <stdexcept>

namespace harness {
namespace {

template <class T>
std::vector<T> read_values(std::istream& file, std::size_t count) {
  std::vector<T> values(count);
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(count * sizeof(T)));
  return values;
}

}  // namespace

Side::Side(int argc, char** argv) {
  if (argc < 2) throw std::runtime_error("this program is started by benchmarks/run.sh");
  folder_ = argv[1];
  for (int i = 2; i + 1 < argc; i += 2) settings_[argv[i]] = std::stoull(argv[i + 1]);
  std::cout << std::setprecision(17);
#ifdef __clang__
  describe("Compiler", "Clang " __clang_version__);
#else
  describe("Compiler", "GCC " __VERSION__);
#endif
}

std::size_t Side::setting(const std::string& name) const {
  if (!settings_.contains(name)) throw std::runtime_error("there is no setting " + name);
  return settings_.at(name);
}

template <class T>
Array<T> Side::array(const std::string& name) const {
  std::ifstream file(folder_ / name, std::ios::binary);
  if (!file) throw std::runtime_error("there is no array " + name);
  file.exceptions(std::ios::failbit);
  const auto shape = read_values<std::uint64_t>(file, read_values<std::uint64_t>(file, 1)[0]);
  const auto values = read_values<double>(
      file, std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()));
  return {{shape.begin(), shape.end()}, {values.begin(), values.end()}};
}

template Array<float> Side::array(const std::string& name) const;
template Array<double> Side::array(const std::string& name) const;

void Side::describe(const std::string& name, const std::string& text) const {
  std::cout << "describe\t" << name << '\t' << text << '\n';
}

void Side::figure(const std::string& name, double value) const {
  std::cout << "figure\t" << name << '\t' << value << '\n';
}

void Side::write_result(const std::string& name, const std::vector<double>& values) const {
  std::cout << "result\t" << name << '\t';
  for (const double value : values) std::cout << value << ' ';
  std::cout << '\n';
}

std::optional<std::size_t> Side::next_round() {
  std::cout << "ready\n" << std::flush;
  std::size_t count = 0;
  return std::cin >> count ? std::optional(count) : std::nullopt;
}

}  // namespace harness
