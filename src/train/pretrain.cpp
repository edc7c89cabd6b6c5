#include "tickgraph/train/pretrain.hpp"

#include <utility>

#include "formats/atomic_file.hpp"
#include "optim/checks.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/gaussian_noise.hpp"
#include "tickgraph/modules/losses.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/train/trainer.hpp"
#include "train/memory.hpp"

namespace tickgraph::train {
namespace {

std::string activation_text(const nn::Activation& activation) {
  const Setting setting = activation.to_setting();
  if (const auto* text = std::get_if<std::string>(&setting)) return *text;
  throw Error("pretrain: a cache needs activations with names, got a function");
}

std::string settings_text(const DenoisingLayer& layer) {
  return detail::join(layer.name, ' ', layer.units, ' ', static_cast<int>(layer.noise), ' ',
                      layer.level, layer.tied ? " tied " : " untied ",
                      activation_text(layer.activation), ' ',
                      activation_text(layer.decoder_activation), ' ', layer.epochs, ' ',
                      layer.batch_size, ' ', layer.learning_rate);
}

void check_layer(const DenoisingLayer& layer, bool cached) {
  const std::string place = detail::join("pretrain: layer '", layer.name, "'");
  const detail::Checks check{place};
  check.count("units", layer.units);
  check.count("epochs", layer.epochs);
  if (layer.batch_size != any) check.count("batch_size", layer.batch_size);
  check.positive("learning_rate", layer.learning_rate);
  check.not_negative("level", layer.level);
  if (layer.noise == Noise::masking) check.fraction("level", layer.level);
  if (cached) settings_text(layer);
}

void prepare_cache(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Error(folder.string(), ": cannot use it as a cache: ", error.message());
}

/// Whether the file is there and whole. If so, the variables have its values.
bool read_cached(const std::filesystem::path& file, const detail::Variables& variables) {
  try {
    detail::recall(formats::open_file(file, {})->read_rest(), variables);
    return true;
  } catch (const Error&) {
    return false;
  }
}

template <class T>
Seed digest_of(const Array<T>& data, Seed seed) {
  seed = seed.derive(detail::join(sizeof(T), data.shape()));
  for (std::size_t row = 0; row < data.rows(); ++row) {
    seed = seed.derive(std::hash<std::string_view>()(formats::bytes_of(data[row])));
  }
  return seed;
}

template <class T>
class Autoencoder {
 public:
  Autoencoder(const DenoisingLayer& settings, const Array<T>& inputs, Seed seed)
      : layer{nn::Linear<T>(settings.units,
                            {.name = settings.name, .activation = settings.activation}),
              nn::Linear<T>(inputs.shape()[1], {.name = settings.name + "_decoder",
                                                .activation = settings.decoder_activation,
                                                .transposed = settings.tied})},
        settings_(settings),
        data_{{"x", inputs}},
        seed_(seed),
        graph_({.seed = seed}) {
    const Var<T> x = graph_.input("x", {any, inputs.shape()[1]});
    code_ = layer.encoder(x);
    if (settings.tied) layer.decoder.tie_weight(layer.encoder.weight());
    // Dropout enlarges what it keeps, which masking does not.
    const Var<T> noisy = settings.noise == Noise::masking
                             ? nn::Dropout<T>(settings.level)(x) * (1 - settings.level)
                             : nn::GaussianNoise<T>(settings.level)(x);
    loss_ = nn::MSE<T>()(layer.decoder(layer.encoder(noisy)), x);
  }

  void learn() {
    const optim::Adam<T> adam(graph_.flatten(), {.learning_rate = settings_.learning_rate});
    Trainer<T> trainer(loss_, adam, data_,
                       {.batch_size = settings_.batch_size,
                        .stop = after_epochs(settings_.epochs),
                        .seed = seed_});
    if (const Outcome outcome = trainer.run(); outcome.status != Status::finished) {
      throw Error("pretrain: layer '", settings_.name, "': ", outcome.reason);
    }
    layer.loss = trainer.history().last("batch_loss");
  }

  void learn_or_read(const std::filesystem::path& file) {
    const auto variables = [this](Memory& memory) {
      detail::keep_model(memory, graph_);
      memory.keep("loss", layer.loss);
    };
    layer.cached = read_cached(file, variables);
    if (layer.cached) return;
    learn();
    formats::replace_file(file, {detail::capture(variables)});
  }

  Array<T> codes() const {
    std::vector<T> values;
    values.reserve(data_.rows() * settings_.units);
    for_each_batch(graph_, data_, [&](std::span<const std::size_t> /*rows*/) {
      values.insert(values.end(), code_.view().begin(), code_.view().end());
    });
    return Array<T>(std::move(values), {data_.rows(), settings_.units});
  }

  PretrainedLayer<T> layer;

 private:
  DenoisingLayer settings_;
  Data<T> data_;
  Seed seed_;
  Graph<T> graph_;
  Var<T> code_;
  Var<T> loss_;
};

}  // namespace

template <class T>
std::vector<PretrainedLayer<T>> pretrain(const Array<T>& data,
                                         const std::vector<DenoisingLayer>& layers,
                                         const PretrainOptions& options) {
  if (data.shape().rank() != 2 || data.shape().size() == 0) {
    throw Error("pretrain: the data must be [rows, features], got shape ", data.shape());
  }
  const bool cached = !options.cache.empty();
  std::vector<DenoisingLayer> named = layers;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (named[i].name.empty()) named[i].name = detail::join("encoder", i);
    check_layer(named[i], cached);
  }
  if (cached) prepare_cache(options.cache);

  std::vector<PretrainedLayer<T>> stack;
  Array<T> inputs = data;
  Seed key = cached ? digest_of(data, options.seed) : Seed();
  for (std::size_t i = 0; i < named.size(); ++i) {
    Autoencoder<T> autoencoder(named[i], inputs, options.seed.derive(i));
    if (cached) {
      key = key.derive(settings_text(named[i]));
      autoencoder.learn_or_read(options.cache /
                                detail::join("layer", i, '-', std::uint64_t{key}, ".safetensors"));
    } else {
      autoencoder.learn();
    }
    stack.push_back(autoencoder.layer);
    if (i + 1 < named.size()) inputs = autoencoder.codes();
  }
  return stack;
}

template decltype(pretrain<float>) pretrain<float>;
template decltype(pretrain<double>) pretrain<double>;

}  // namespace tickgraph::train
