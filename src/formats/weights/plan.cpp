#include "formats/weights/plan.hpp"

#include <map>
#include <set>
#include <utility>

#include "core/weight_state.hpp"
#include "formats/weights/owner.hpp"

namespace tickgraph::formats::weights {
namespace {

template <class T>
std::vector<Layer> layers_of(const std::vector<NamedWeight<T>>& weights) {
  const std::vector<Owner<T>> owners = owners_of(weights);
  std::vector<Layer> layers;
  std::map<std::string, std::size_t> positions;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const auto& [name, weight] = weights[index];
    const Owner<T>& owner = owners[index];
    if (!owner.module) {
      layers.push_back({{}, {{index, weight.shape(), name}}});
      continue;
    }
    const std::string prefix = name.substr(0, name.size() - owner.name.size());
    const auto [position, is_new] = positions.try_emplace(prefix, layers.size());
    if (is_new) layers.push_back({prefix});
    layers[position->second].variables.push_back({index, weight.shape(), owner.name,
                                                  std::string(owner.module->type()),
                                                  owner.module->settings()});
  }
  return layers;
}

template <class T>
std::vector<Entry> foreign_entries(const std::vector<NamedWeight<T>>& weights,
                                   WeightLayout layout) {
  const bool keras = layout == WeightLayout::keras;
  std::vector<Entry> entries;
  std::set<const void*> listed;
  for (const Layer& layer : layers_of(weights)) {
    for (Entry& entry : keras ? keras_entries(layer) : pytorch_entries(layer)) {
      // Keras lists a shared weight once.
      if (keras &&
          !listed.insert(&detail::state_of(weights[entry.parts[0].weight].weight)).second) {
        continue;
      }
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

void rename_all(std::vector<Entry>& entries, const std::vector<Rename>& renames) {
  std::map<std::string_view, const Rename*> by_model;
  for (const Rename& rename : renames) by_model.emplace(rename.model, &rename);
  std::set<std::string_view> fitted;
  const auto renamed = [&](const std::string& name) {
    const Rename* best = nullptr;
    // Every start of the name that ends before a dot, from none of it to all.
    for (std::size_t end = 0; end <= name.size(); ++end) {
      if (end != 0 && end != name.size() && name[end] != '.') continue;
      const auto found = by_model.find(std::string_view(name).substr(0, end));
      if (found == by_model.end()) continue;
      best = found->second;
      fitted.insert(best->model);
    }
    if (best == nullptr) return name;
    if (name == best->model) return best->file;
    const std::string rest = best->model.empty() ? name : name.substr(best->model.size() + 1);
    return best->file.empty() ? rest : best->file + '.' + rest;
  };
  for (Entry& entry : entries) {
    entry.name = renamed(entry.name);
    if (!entry.other_name.empty()) entry.other_name = renamed(entry.other_name);
  }
  for (const Rename& rename : renames) {
    if (fitted.contains(rename.model)) continue;
    throw Error("a Rename is {file, model}, but no name in the model starts with '", rename.model,
                "'");
  }
}

}  // namespace

template <class T>
std::vector<Entry> plan(const std::vector<NamedWeight<T>>& weights,
                        const SaveWeightsOptions& options) {
  std::vector<Entry> entries;
  if (options.layout == WeightLayout::tickgraph) {
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const auto& [name, weight] = weights[index];
      entries.push_back(plain(name, {index, weight.ready() ? weight.shape() : Shape()}));
    }
  } else {
    entries = foreign_entries(weights, options.layout);
  }
  if (!goes_by_order(options)) {
    rename_all(entries, options.rename);
    return entries;
  }
  if (!options.rename.empty()) throw Error("weights that go by order cannot be renamed");
  for (std::size_t position = 0; position < entries.size(); ++position) {
    entries[position].name = ordinal_name(position);
    entries[position].other_name.clear();
  }
  return entries;
}

template std::vector<Entry> plan(const std::vector<NamedWeight<float>>&, const SaveWeightsOptions&);
template std::vector<Entry> plan(const std::vector<NamedWeight<double>>&,
                                 const SaveWeightsOptions&);

}  // namespace tickgraph::formats::weights
