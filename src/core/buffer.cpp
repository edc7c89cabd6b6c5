#include "core/buffer.hpp"

#include <algorithm>
#include <memory>
#include <new>

#include "tickgraph/core/error.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace tickgraph::detail {
namespace {

/// Scattered reads of a large array mostly wait for the page tables, unless its pages are huge.
/// Many Linux systems give those only on request.
void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t page = std::size_t{2} << 20;
  if (std::align(page, page, memory, bytes) != nullptr)
    madvise(memory, bytes / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace

void Buffer::Free::operator()(std::byte* memory) const {
  ::operator delete(memory, std::align_val_t{cache_line});
}

void Buffer::grow(std::size_t bytes) {
  void* memory =
      ::operator new(std::max<std::size_t>(bytes, 1), std::align_val_t{cache_line}, std::nothrow);
  if (memory == nullptr) throw Error(out_of_memory, bytes, " bytes could not be allocated");
  ask_for_huge_pages(memory, bytes);
  memory_.reset(static_cast<std::byte*>(memory));
  capacity_ = bytes;
}

}  // namespace tickgraph::detail
