#include "support/allocations.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

using tickgraph::testing::MemoryShortage;

thread_local std::size_t count = 0;
thread_local std::size_t total_bytes = 0;
thread_local std::size_t most_bytes = MemoryShortage::unlimited;
thread_local std::size_t failing_call = MemoryShortage::unlimited;
thread_local std::size_t failing_calls = 0;

#ifdef _WIN32
void* take_memory(std::size_t bytes, std::size_t alignment) {
  return _aligned_malloc(bytes, alignment);
}
void give_back(void* memory) { _aligned_free(memory); }
#else
void* take_memory(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}
void give_back(void* memory) { std::free(memory); }
#endif

void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
  const std::size_t call = count++;
  if ((call >= failing_call && call - failing_call < failing_calls) || bytes > most_bytes)
    return nullptr;
  total_bytes += bytes;
  return take_memory(std::max<std::size_t>(bytes, 1), std::max(alignment, sizeof(void*)));
}

void* or_throw(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

constexpr std::size_t plain = alignof(std::max_align_t);

}  // namespace

std::size_t tickgraph::testing::allocations() { return count; }

std::size_t tickgraph::testing::allocated_bytes() { return total_bytes; }

MemoryShortage::MemoryShortage(std::size_t bytes, std::size_t granted, std::size_t refused) {
  failing_calls = refused;
  most_bytes = bytes;
  if (granted != unlimited) failing_call = count + granted;
}

MemoryShortage::~MemoryShortage() { most_bytes = failing_call = unlimited; }

// The array forms call these.
void* operator new(std::size_t bytes) { return or_throw(allocate(bytes, plain)); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, plain);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return or_throw(allocate(bytes, static_cast<std::size_t>(alignment)));
}
void* operator new(std::size_t bytes, std::align_val_t alignment,
                   const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { give_back(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  give_back(memory);
}
