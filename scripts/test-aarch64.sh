#!/usr/bin/env bash
# Cross-compiles the kernels and their tests for AArch64, and runs them under qemu-user.
# For Debian. It installs what is missing; arguments go to the test program.
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/setup.sh"
build=$PWD/build/aarch64
mkdir -p "$build"

# Unpacks AArch64's libraries into the build folder, so the system gains no second architecture.
fetch_libraries() (
  mkdir -p "$build/apt/partial"
  cd "$build/apt"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "Dir::State::Lists=$PWD" -o "Dir::Cache=$PWD" -o Dir::State::status=/dev/null)
  "${apt[@]}" update
  "${apt[@]}" download libopenblas0-pthread libhwy1
  for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
  mkdir "$build/lib"
  find unpacked \( -name 'libopenblas.so.0' -o -name 'libhwy.so.1' \) -exec cp -L {} "$build/lib" \;
)

install_packages g++-aarch64-linux-gnu libgfortran5-arm64-cross qemu-user make \
  doctest-dev libhwy-dev libxtensor-blas-dev
[[ -d $build/lib ]] || fetch_libraries

make --silent --jobs="$(nproc)" --file=- BUILD="$build" <<'MAKE'
CXX := aarch64-linux-gnu-g++
FLAGS := -std=c++20 -fopenmp -Wall -Wextra -Wno-psabi -MMD -Iinclude -Isrc -Itests
SOURCES := $(shell find src/kernels tests/kernels -name '*.cpp' ! -name process_test.cpp \
  ! -name '*_absent.cpp') \
  src/core/error.cpp src/core/random.cpp src/core/shape.cpp \
  tests/support/allocations.cpp tests/support/main.cpp
OBJECTS := $(SOURCES:%.cpp=$(BUILD)/%.o)

$(BUILD)/test_kernels: $(OBJECTS)
	$(CXX) -fopenmp $^ $(wildcard $(BUILD)/lib/*) -Wl,--allow-shlib-undefined -o $@
$(BUILD)/src/%.o: FLAGS += -O2 -DNDEBUG
$(BUILD)/tests/%.o: FLAGS += -O1 -DDOCTEST_CONFIG_SUPER_FAST_ASSERTS
$(BUILD)/%.o: %.cpp
	mkdir -p $(@D) && echo $< && $(CXX) $(FLAGS) -c $< -o $@
-include $(OBJECTS:.o=.d)
MAKE

qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$build/lib" \
  "$build/test_kernels" "$@"
