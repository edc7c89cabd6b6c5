#pragma once

// What every sample in the manual may take for granted.

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "tickgraph/tickgraph.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

/// Runs a sample in an empty folder, which goes afterwards with all that the sample wrote.
class Sandbox {
 public:
  Sandbox() {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
    std::filesystem::current_path(folder_);
  }
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox() {
    std::error_code ignored;
    std::filesystem::current_path(source_root_, ignored);
    std::filesystem::remove_all(folder_, ignored);
  }

  /// The top of the source tree, for set-up that copies a fixture.
  const std::filesystem::path& source_root() const { return source_root_; }

 private:
  std::filesystem::path source_root_ = std::filesystem::current_path();
  std::string folder_ = std::filesystem::temp_directory_path() / "tickgraph-sample-XXXXXX";
};

/// Collects what a block prints. A format that it sets lasts until the end of its sample.
class Printed {
 public:
  Printed() = default;
  Printed(const Printed&) = delete;
  Printed& operator=(const Printed&) = delete;
  ~Printed() {
    std::cout.rdbuf(terminal_);
    std::cout.flags(flags_);
    std::cout.precision(precision_);
  }

  std::string end() {
    std::cout.rdbuf(terminal_);
    return text_.str();
  }

 private:
  std::stringbuf text_;
  std::streambuf* terminal_ = std::cout.rdbuf(&text_);
  std::ios::fmtflags flags_ = std::cout.flags();
  std::streamsize precision_ = std::cout.precision();
};

template <class Status>
void run_program(Status (*program)()) {
  if constexpr (std::is_void_v<Status>) {
    program();
  } else {
    CHECK(program() == 0);
  }
}
