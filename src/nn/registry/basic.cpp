#include "nn/registry/families.hpp"
#include "tickgraph/modules/argmax.hpp"
#include "tickgraph/modules/argsort.hpp"
#include "tickgraph/modules/concatenate.hpp"
#include "tickgraph/modules/cumsum.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/modules/reshape.hpp"
#include "tickgraph/modules/size_formula.hpp"
#include "tickgraph/modules/slice.hpp"
#include "tickgraph/modules/softmax.hpp"
#include "tickgraph/modules/sparse_linear.hpp"
#include "tickgraph/modules/split.hpp"
#include "tickgraph/modules/stop_gradient.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/modules/transpose.hpp"

namespace tickgraph::nn::families {
namespace {

/// 256 units, each with 16 parents that are spread over 256 positions.
Settings sparse_sample() {
  std::vector<std::int64_t> parents(std::size_t{256} * 16);
  for (std::size_t i = 0; i < parents.size(); ++i) {
    parents[i] = static_cast<std::int64_t>((i / 16 + i * 37) % 256);
  }
  return {
      {"counts", std::vector<std::int64_t>(256, 16)}, {"parents", parents}, {"activation", "tanh"}};
}

}  // namespace

template <class T>
void add_basic(Registry<T>& registry) {
  const SampleInput x = reals({128, 256});
  registry.template add<Linear<T>>({{x}, {{"units", 256}, {"activation", "relu"}}});
  registry.template add<SparseLinear<T>>({{x}, sparse_sample()});
  registry.template add<Softmax<T>>({{x}});
  registry.template add<LogSoftmax<T>>({{x}});
  registry.template add<Sum<T>>({{x}, {{"axes", 0}}});
  registry.template add<Mean<T>>({{x}});
  registry.template add<Max<T>>({{x}, {{"axes", 1}}});
  registry.template add<Min<T>>({{x}, {{"axes", 0}}});
  registry.template add<ArgMax<T>>({{x}});
  registry.template add<ArgMin<T>>({{x}});
  registry.template add<ArgSort<T>>({{x}, {{"count", 5}}});
  registry.template add<CumSum<T>>({{x}});
  registry.template add<Reshape<T>>({{x}});
  registry.template add<Flatten<T>>({{reals({128, 4, 4, 16})}});
  registry.template add<Transpose<T>>({{x}});
  registry.template add<Slice<T>>({{x}, {{"axis", 1}, {"end", 128}}});
  registry.template add<Take<T>>({{x, SampleInput::labels({128}, 128)}});
  registry.template add<TakeAt<T>>({{x, SampleInput::labels({128, 2}, 128)}});
  registry.template add<PutAt<T>>({{x, SampleInput::labels({128, 1}, 128), x}});
  registry.template add<Positions<T>>({{x}});
  registry.template add<SizeFormula<T>>({{x}});
  registry.template add<Concatenate<T>>({{x, x}});
  registry.template add<Split<T>>({{x}, {{"sizes", std::vector<std::int64_t>{128, 128}}}});
  registry.template add<StopGradient<T>>({{x}});
}

template void add_basic(Registry<float>&);
template void add_basic(Registry<double>&);

}  // namespace tickgraph::nn::families
