#include "tickgraph/modules/elementwise.hpp"

#include <algorithm>

#include "kernels/function.hpp"
#include "nn/registry/families.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/choice.hpp"

namespace tickgraph::nn::families {
namespace {

template <template <class> class... Modules>
struct ModuleList {};

template <class M, class T>
void add_function(Registry<T>& registry, const SampleInput& x) {
  const kernels::Facts& facts =
      *std::ranges::find(kernels::functions, M::type, &kernels::Facts::type);
  Sample sample{
      {facts.samples ? SampleInput::reals(x.shape, facts.samples->low, facts.samples->high) : x}};
  if (facts.argument_count == 1 && !facts.default_argument) {
    sample.settings = {{AnyModule<T>(M()).settings()[0].first, 1.5}};
  }
  registry.template add<M>(std::move(sample));
}

template <class T, template <class> class... Functions, template <class> class... Operators>
void add_rows(Registry<T>& registry, const SampleInput& x, ModuleList<Functions...> /*functions*/,
              ModuleList<Operators...> /*operators*/) {
  (add_function<Functions<T>>(registry, x), ...);
  // Add shows a bias, and the others a second array that is safe to divide by. Pow needs a base.
  (registry.template add<Operators<T>>(
       {{std::is_same_v<Operators<T>, Pow<T>> ? positive(x.shape) : x,
         std::is_same_v<Operators<T>, Add<T>> ? reals({256}) : positive(x.shape)}}),
   ...);
}

}  // namespace

template <class T>
void add_elementwise(Registry<T>& registry) {
  const SampleInput x = reals({128, 256});
  add_rows(registry, x, detail::ElementwiseModules<ModuleList>(),
           detail::ArithmeticModules<ModuleList>());
  registry.template add<Compare<T>>({{x, x}, {{"relation", "less"}}});
  registry.template add<Where<T>>({{SampleInput::labels(x.shape, 2), x, x}});
  registry.template add<Activate<T>>({{x}, {{"activation", "gelu_tanh"}}});
}

template void add_elementwise(Registry<float>&);
template void add_elementwise(Registry<double>&);

}  // namespace tickgraph::nn::families
