#include "core/buffer.hpp"

#include <algorithm>
#include <new>

#include "tickgraph/core/error.hpp"

namespace tickgraph::detail {

void Buffer::Free::operator()(std::byte* memory) const {
  ::operator delete(memory, std::align_val_t{cache_line});
}

void Buffer::grow(std::size_t bytes) {
  void* memory =
      ::operator new(std::max<std::size_t>(bytes, 1), std::align_val_t{cache_line}, std::nothrow);
  if (memory == nullptr) throw Error("out of memory: ", bytes, " bytes could not be allocated");
  memory_.reset(static_cast<std::byte*>(memory));
  capacity_ = bytes;
}

}  // namespace tickgraph::detail
