#pragma once

#include <cstddef>
#include <memory>

namespace tickgraph::detail {

/// What an Error says if a Buffer cannot grow. Callers may put their place in front of it.
inline constexpr const char* out_of_memory = "out of memory: ";

inline constexpr std::size_t cache_line = 64;

constexpr std::size_t round_up(std::size_t count, std::size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// Uninitialized memory that only grows. It starts on a cache line.
class Buffer {
 public:
  /// Makes room for `bytes`; afterwards the data is not null. Growing drops the contents. Throws
  /// an Error, and keeps what it had, if the memory cannot be had.
  std::byte* reserve_bytes(std::size_t bytes) {
    if (bytes > capacity_ || !memory_) grow(bytes);
    return memory_.get();
  }

  template <class T>
  T* reserve(std::size_t count) {
    return reinterpret_cast<T*>(reserve_bytes(count * sizeof(T)));
  }

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(memory_.get());
  }

  std::size_t capacity_bytes() const { return memory_ ? capacity_ : 0; }

 private:
  struct Free {
    void operator()(std::byte* memory) const;
  };

  void grow(std::size_t bytes);

  std::unique_ptr<std::byte, Free> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace tickgraph::detail
