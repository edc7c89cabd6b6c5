// Writes the sample models into a folder, for scripts/cross_formats.py, and whenever a new version
// of the model file needs its permanent test. Given a model file, it loads that and saves it again.

#include <iostream>

#include "formats/sample_models.hpp"
#include "neurons/full_network.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/formats/neurons.hpp"
#include "tickgraph/formats/weights.hpp"

int main(int count, char** arguments) try {
  using namespace tickgraph;
  if (count != 2) throw Error("usage: write_samples FOLDER_OR_MODEL");
  const std::filesystem::path path = arguments[1];
  if (!is_directory(path)) {
    save(load(path), path);
    return 0;
  }
  const Graph every = testing::every_module();
  save(every, path / "every_module.safetensors");
  formats::write_safetensors(path / "every_module_results.safetensors", testing::results_of(every));
  neurons::save(testing::full_network(), path / "network.safetensors");

  const Graph twin = testing::twin();
  for (const auto& [name, weight] : twin.weights()) {
    weight.initialize([&name = name](View<double> values, Random& random) {
      for (double& value : values) value = random.uniform(name.ends_with("variance") ? 0.5 : -1, 1);
    });
  }
  save_weights(twin, path / "twin.npz");
  save_weights(twin, path / "twin.safetensors");
  save_weights(twin, path / "pytorch.safetensors", {.layout = WeightLayout::pytorch});
  save_weights(twin, path / "keras.npz", {.layout = WeightLayout::keras});
  const std::vector<float> y = testing::twin_output(twin);
  formats::write_npz(path / "output.npz", {{formats::NamedArray::of<float>("y", {y.size()}, y)}});
} catch (const tickgraph::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
