#include "formats/layout.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace tickgraph::formats {
namespace {

/// Gives the row-major position of each element of a column-major array in turn.
class Transposer {
 public:
  explicit Transposer(const Shape& shape) : shape_(shape) {
    std::size_t stride = 1;
    for (std::size_t axis = shape.rank(); axis-- > 0;) {
      strides_[axis] = stride;
      stride *= shape[axis];
    }
  }

  std::size_t next() {
    const std::size_t current = position_;
    for (std::size_t axis = 0; axis < shape_.rank(); ++axis) {
      position_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) break;
      position_ -= strides_[axis] * shape_[axis];
      index_[axis] = 0;
    }
    return current;
  }

 private:
  Shape shape_;
  std::array<std::size_t, Shape::max_rank> strides_{};
  std::array<std::size_t, Shape::max_rank> index_{};
  std::size_t position_ = 0;
};

void swap_bytes(std::span<char> bytes, std::size_t width) {
  if (width == 1) return;
  for (std::size_t start = 0; start < bytes.size(); start += width) {
    std::reverse(bytes.data() + start, bytes.data() + start + width);
  }
}

}  // namespace

void add_axis(Shape& shape, std::uint64_t size) {
  if (size >= any / 2) throw Error("an axis must fit in memory, got size ", size);
  shape.push_back(size);
}

template <class T>
void read_values(Source& source, const Layout& layout, T* out) {
  const std::size_t width = info(layout.dtype).bytes;
  const std::size_t total = layout.shape.size();
  const std::size_t step = std::min<std::size_t>(total, 16384);  // stays in the second-level cache
  std::string block(step * width, '\0');
  std::vector<T> staged(layout.column_major ? step : 0);
  Transposer transposer(layout.shape);
  for (std::size_t done = 0; done < total; done += step) {
    const std::size_t count = std::min(step, total - done);
    block.resize(count * width);
    source.read(block, "the next part of the array");
    if (layout.big_endian) swap_bytes(block, width);
    convert(layout.dtype, block, layout.column_major ? staged.data() : out + done);
    if (!layout.column_major) continue;
    for (std::size_t i = 0; i < count; ++i) out[transposer.next()] = staged[i];
  }
}

template void read_values(Source&, const Layout&, float*);
template void read_values(Source&, const Layout&, double*);

std::string read_bytes(Source& source, const Layout& layout) {
  const std::size_t width = info(layout.dtype).bytes;
  std::string stored = source.read(layout.bytes(), "the array");
  if (layout.big_endian) swap_bytes(stored, width);
  if (!layout.column_major) return stored;
  std::string row_major(stored.size(), '\0');
  Transposer transposer(layout.shape);
  for (std::size_t start = 0; start < stored.size(); start += width) {
    stored.copy(&row_major[transposer.next() * width], width, start);
  }
  return row_major;
}

}  // namespace tickgraph::formats
