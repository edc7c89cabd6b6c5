#include "tickgraph/modules/split.hpp"

#include "common.hpp"
#include "copy.hpp"
#include "core/text.hpp"

namespace tickgraph::nn {
namespace {

// Each part is a Var, so a count beyond this is surely a mistake, such as a size in its place.
constexpr std::size_t max_parts = 1 << 20;

/// The size of each part that is `any`, when they all must add up to `total`.
std::size_t share_of(const std::vector<Size>& sizes, std::size_t total) {
  if (total == any) return any;
  std::size_t rest = total;
  std::size_t sharers = 0;
  bool fits = true;
  for (const std::size_t size : sizes) {
    if (size == any) {
      ++sharers;
    } else {
      fits = fits && size <= rest;
      rest -= size;
    }
  }
  if (fits && (sharers == 0 ? rest == 0 : rest % sharers == 0))
    return sharers == 0 ? 0 : rest / sharers;
  if (sharers == sizes.size())
    throw Error("the axis must divide into ", sharers, " equal parts, got size ", total);
  throw Error("the axis must divide into parts of ", detail::listed(sizes), ", got size ", total);
}

}  // namespace

template <class T>
Split<T>::Split(Size count, int axis) : axis_(axis) {
  if (count > max_parts)
    throw Error("Split: there may be at most ", max_parts, " parts, got ", count);
  sizes_.assign(count, any);
}

template <class T>
void Split<T>::setup(Setup<T>& s) const {
  detail::require_positive("the number of parts", sizes_.size());
  Shape shape = s.input(0);
  const std::size_t along = shape.axis(axis_);
  const std::size_t share = share_of(sizes_, shape[along]);
  for (const std::size_t size : sizes_) {
    shape[along] = size == any ? share : size;
    s.output(shape);
  }
}

template <class T>
void Split<T>::forward(Forward<T>& c) const {
  const auto x = c.input(0);
  detail::Parts parts(x.shape(), axis_);
  for (std::size_t i = 0; i < c.output_count(); ++i) {
    detail::gather(x.data(), parts.next(c.output(i).shape()), c.output(i).data());
  }
}

template <class T>
void Split<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  detail::Parts parts(dx.shape(), axis_);
  for (std::size_t i = 0; i < c.output_count(); ++i) {
    const auto dy = c.output_grad(i);
    detail::scatter(dy.data(), dx.data(), parts.next(dy.shape()), detail::write_of(dx));
  }
}

template class Split<float>;
template class Split<double>;

}  // namespace tickgraph::nn
