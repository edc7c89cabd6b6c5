#pragma once

#include "kernels/convolution/correlation.hpp"
#include "kernels/convolution/patch.hpp"
#include "kernels/convolution/winograd_transforms.hpp"

/// Dense 3x3 correlations of stride 1, as 16 products between Winograd's transforms. The classes
/// are used as those of direct.hpp are.
namespace tickgraph::kernels {

/// Whether the method applies, and has enough channels and pixels to repay its transforms.
bool winograd_pays(const Correlation& correlation);

/// A list of the offsets 0, step, 2 step and so on, in scratch space.
struct Multiples {
  Multiples(std::size_t count, std::size_t step, Arena& arena);

  std::size_t step;
  std::size_t* offsets;
};

template <class T>
class WinogradFilter {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts);

  static std::size_t prepared_size(const Correlation& correlation);

  WinogradFilter(const Correlation& correlation, const Blocks& blocks, Arena& arena);
  void prepare(const T* weights, Range channels, T* prepared) const;
  void run(const Filtering<T>& arrays, const Share& share) const;

 private:
  /// A panel among the prepared weights, which are in the order of their use.
  template <class Value>
  Planes<Value> panel_in(Value* prepared, Range inputs, Range outputs) const;

  void list_targets(const Block& block) const;
  void transform_weights(const T* weights, Range inputs, Range outputs, Planes<T> panel) const;
  void multiply(const T* prepared, std::size_t tiles, Range inputs, Range outputs) const;

  const Correlation& correlation_;
  const Blocks& blocks_;
  Patch<T> patch_;
  std::size_t panel_width_;
  Cuts inputs_;
  std::size_t batch_;  ///< the tiles that are transformed together
  Multiples input_rows_;
  Multiples output_rows_;
  Multiples channels_;
  Multiples weight_rows_;
  Planes<T> weights_;
  Planes<T> tiles_;
  Planes<T> sums_;
  std::size_t* corners_;
  std::size_t* targets_;
};

template <class T>
class WinogradLearner {
 public:
  static Blocks cut(const Correlation& correlation, std::size_t parts);

  WinogradLearner(const Correlation& correlation, const Blocks& blocks, Arena& arena);
  void run(const Learning<T>& arrays, const Share& share) const;

 private:
  void add_block(const Learning<T>& arrays, const Block& block, Range inputs, Range outputs) const;
  void write_weights(const Learning<T>& arrays, Range inputs, Range outputs) const;

  const Correlation& correlation_;
  const Blocks& blocks_;
  Patch<T> source_;
  Patch<T> target_;
  Cuts inputs_;
  std::size_t batch_;
  Multiples tile_rows_;
  Multiples sum_rows_;
  Multiples channels_;
  Planes<T> tiles_;
  Planes<T> gradients_;
  Planes<T> sums_;
  std::size_t* source_corners_;
  std::size_t* target_corners_;
};

}  // namespace tickgraph::kernels
