#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace harness {

template <class T>
struct Array {
  std::vector<std::size_t> shape;
  std::vector<T> values;

  /// The arrays along the first axis.
  std::vector<Array> rows() const {
    const std::size_t size = values.size() / shape.front();
    std::vector<Array> parts;
    for (std::size_t row = 0; row < shape.front(); ++row) {
      const T* start = values.data() + row * size;
      parts.push_back({{shape.begin() + 1, shape.end()}, {start, start + size}});
    }
    return parts;
  }
};

/// One side of a workload, as a program that the harness drives. side.py is the same for Python.
class Side {
 public:
  Side(int argc, char** argv);

  /// One of the side's settings in workload.py, or "threads".
  std::size_t setting(const std::string& name) const;

  /// One of the arrays that workload.py made, as `float` or `double`.
  template <class T = float>
  Array<T> array(const std::string& name) const;

  /// One of the files that workload.py made.
  std::filesystem::path file(const std::string& name) const { return folder_ / name; }

  /// A line for the report, such as a library's version.
  void describe(const std::string& name, const std::string& text) const;

  /// Values that must agree with those of the same name from the other sides, or the expected ones.
  template <class Values>
  void result(const std::string& name, const Values& values) const {
    write_result(name, std::vector<double>(values.begin(), values.end()));
  }

  /// A measurement other than the time of a step. It holds until it is reported again.
  void figure(const std::string& name, double value) const;

  /// Times rounds of `step(index)` for as long as the harness asks. The index never restarts.
  template <class Step>
  void serve(Step&& step) const {
    std::size_t index = 0;
    while (const std::optional<std::size_t> count = next_round()) {
      const auto start = std::chrono::steady_clock::now();
      for (const std::size_t end = index + *count; index < end; ++index) step(index);
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      figure("seconds", time.count() / static_cast<double>(*count));
    }
  }

 private:
  void write_result(const std::string& name, const std::vector<double>& values) const;
  static std::optional<std::size_t> next_round();

  std::filesystem::path folder_;
  std::map<std::string, std::size_t> settings_;
};

}  // namespace harness
