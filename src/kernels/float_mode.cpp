#include "kernels/float_mode.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace tickgraph::kernels {
namespace {

#if defined(__x86_64__)

constexpr std::uint64_t flush_bits = 0x8040;  // flush to zero, and denormals are zero
constexpr unsigned exception_flags = 0x3f;    // these record what happened, and are no mode

std::uint64_t read_mode() { return _mm_getcsr() & ~exception_flags; }

void write_mode(std::uint64_t mode) {
  _mm_setcsr(static_cast<unsigned>(mode) | (_mm_getcsr() & exception_flags));
}

#elif defined(__aarch64__)

constexpr std::uint64_t flush_bits = std::uint64_t{1} << 24;

std::uint64_t read_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

void write_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }

#else

constexpr std::uint64_t flush_bits = 0;

std::uint64_t read_mode() { return 0; }
void write_mode(std::uint64_t /*mode*/) {}

#endif

}  // namespace

std::uint64_t FloatMode::current() { return read_mode(); }

FloatMode::FloatMode(std::uint64_t mode) : saved_(read_mode()) {
  if (mode != saved_) write_mode(mode);
}

FloatMode::~FloatMode() {
  if (read_mode() != saved_) write_mode(saved_);
}

FlushDenormals::FlushDenormals() : FloatMode(read_mode() | flush_bits) {}

}  // namespace tickgraph::kernels
