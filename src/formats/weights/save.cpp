#include "formats/archive.hpp"
#include "formats/weights/plan.hpp"

namespace tickgraph {
namespace formats::weights {
namespace {

template <class T>
NamedArray array_of(const Entry& entry, const std::vector<NamedWeight<T>>& weights) {
  if (entry.parts.empty()) {
    return NamedArray::of<std::int64_t>(entry.name, {}, std::array<std::int64_t, 1>{});
  }
  std::vector<T> values(entry.shape.size());
  for (const Part& part : entry.parts) {
    if (part.adds) continue;
    const auto& [name, weight] = weights[part.weight];
    if (!weight.ready()) throw Error("'", name, "' has no values until its module is applied");
    const View<const T> own = weight.view();
    for_each_number(entry, part, own.shape(),
                    [&](std::size_t ours, std::size_t theirs) { values[theirs] = own[ours]; });
  }
  return NamedArray::of<T>(entry.name, entry.shape, values);
}

}  // namespace
}  // namespace formats::weights

template <class T>
void detail::save_weight_list(const std::vector<NamedWeight<T>>& weights,
                              const std::filesystem::path& path,
                              const SaveWeightsOptions& options) {
  formats::Archive archive;
  formats::at_place("cannot save " + path.string(), [&] {
    for (const auto& entry : formats::weights::plan(weights, options)) {
      archive.arrays.push_back(formats::weights::array_of(entry, weights));
    }
  });
  if (path.extension() == ".npz") {
    formats::write_npz(path, archive);
  } else {
    formats::write_safetensors(path, archive);
  }
}

template void detail::save_weight_list(const std::vector<NamedWeight<float>>&,
                                       const std::filesystem::path&, const SaveWeightsOptions&);
template void detail::save_weight_list(const std::vector<NamedWeight<double>>&,
                                       const std::filesystem::path&, const SaveWeightsOptions&);

}  // namespace tickgraph
