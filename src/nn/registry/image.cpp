#include "nn/registry/families.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/modules/upsample.hpp"

namespace tickgraph::nn::families {

template <class T>
void add_image(Registry<T>& registry) {
  const SampleInput images = reals({16, 28, 28, 32});
  const SampleInput sequences = reals({16, 512, 32});
  const Settings filters{{"filters", 64}, {"kernel", 3}};
  const Settings doubling{{"filters", 32}, {"kernel", 4}, {"stride", 2}};

  registry.template add<Conv1d<T>>({{sequences}, filters});
  registry.template add<Conv2d<T>>({{images}, filters});
  registry.template add<ConvTranspose1d<T>>({{sequences}, doubling});
  registry.template add<ConvTranspose2d<T>>({{images}, doubling});
  registry.template add<MaxPool1d<T>>({{sequences}});
  registry.template add<MaxPool2d<T>>({{images}});
  registry.template add<AveragePool1d<T>>({{sequences}});
  registry.template add<AveragePool2d<T>>({{images}});
  registry.template add<GlobalMaxPool1d<T>>({{sequences}});
  registry.template add<GlobalMaxPool2d<T>>({{images}});
  registry.template add<GlobalAveragePool1d<T>>({{sequences}});
  registry.template add<GlobalAveragePool2d<T>>({{images}});
  registry.template add<Upsample1d<T>>({{sequences}});
  registry.template add<Upsample2d<T>>({{images}});
  registry.template add<Pad1d<T>>({{sequences}});
  registry.template add<Pad2d<T>>({{images}});
}

template void add_image(Registry<float>&);
template void add_image(Registry<double>&);

}  // namespace tickgraph::nn::families
