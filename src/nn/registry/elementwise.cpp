#include "tickgraph/modules/elementwise.hpp"
#include "nn/registry/families.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/choice.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_elementwise(Registry<T>& registry) {
  const SampleInput x = reals({128, 256});
  registry.template add<Add<T>>({{x, reals({256})}});
  registry.template add<Sub<T>>({{x, x}});
  registry.template add<Mul<T>>({{x, x}});
  registry.template add<Div<T>>({{x, positive(x.shape)}});
  registry.template add<Compare<T>>({{x, x}, {{"relation", "less"}}});
  registry.template add<Where<T>>({{SampleInput::labels(x.shape, 2), x, x}});
  registry.template add<ReLU<T>>({{x}});
  registry.template add<LeakyReLU<T>>({{x}});
  registry.template add<Tanh<T>>({{x}});
  registry.template add<Sigmoid<T>>({{x}});
  registry.template add<GELU<T>>({{x}});
  registry.template add<SiLU<T>>({{x}});
  registry.template add<ELU<T>>({{x}});
  registry.template add<Softplus<T>>({{x}});
  registry.template add<Exp<T>>({{x}});
  registry.template add<Log<T>>({{positive(x.shape)}});
  registry.template add<Sqrt<T>>({{positive(x.shape)}});
  registry.template add<Abs<T>>({{x}});
  registry.template add<Power<T>>({{positive(x.shape)}, {{"exponent", 1.5}}});
  registry.template add<Clamp<T>>({{x}});
  registry.template add<Activate<T>>({{x}, {{"activation", "gelu_tanh"}}});
}

template void add_elementwise(Registry<float>&);
template void add_elementwise(Registry<double>&);

}  // namespace tickgraph::nn::families
