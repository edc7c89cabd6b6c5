#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "core/weight_state.hpp"
#include "formats/archive.hpp"
#include "formats/model/format.hpp"
#include "formats/weights/plan.hpp"

namespace tickgraph {
namespace formats::weights {
namespace {

using detail::join;

std::vector<NamedArray> weights_in(Archive archive) {
  if (model::is_sealed(archive)) {
    model::unseal(archive);
    std::erase_if(archive.arrays, [](const NamedArray& array) {
      return array.name.starts_with(model::node_prefix);
    });
  }
  return std::move(archive.arrays);
}

/// Gives the entries the names of the file's arrays in their order, unless those are numbered.
void name_by_order(std::vector<Entry>& entries, const std::vector<NamedArray>& arrays) {
  if (std::ranges::find(arrays, ordinal_name(0), &NamedArray::name) != arrays.end()) return;
  for (std::size_t i = 0; i < std::min(entries.size(), arrays.size()); ++i) {
    entries[i].name = arrays[i].name;
  }
}

/// Works out every new value before it changes any weight.
template <class T>
class Loader {
 public:
  Loader(const std::vector<NamedWeight<T>>& weights, const std::vector<NamedArray>& arrays)
      : weights_(weights), arrays_(arrays), staged_(weights.size()) {
    for (const NamedArray& array : arrays) by_name_.emplace(array.name, &array);
  }

  WeightReport load(const std::vector<Entry>& entries, bool partial) && {
    for (const Entry& entry : entries) stage(entry);
    for (std::size_t index = 0; index < weights_.size(); ++index) choose(index);
    for (const Entry* entry : absent_) {
      const auto is_loaded = [&](const Part& part) { return chosen_.contains(key(part.weight)); };
      if (!std::ranges::all_of(entry->parts, is_loaded)) report_.missing.push_back(entry->name);
    }
    for (const NamedArray& array : arrays_) {
      if (!used_.contains(&array)) report_.unused.push_back(array.name);
    }
    if (!partial) refuse_any_fault();
    for (const auto& [state, index] : chosen_) {
      weights_[index].weight.set({staged_[index].values, staged_[index].shape});
    }
    return std::move(report_);
  }

 private:
  struct Staged {
    Shape shape;
    std::vector<T> values;
    bool given = false;
    bool incomplete = false;
  };

  /// What tied weights have in common.
  const void* key(std::size_t index) const { return &detail::state_of(weights_[index].weight); }

  const NamedArray* find(const Entry& entry) const {
    auto found = by_name_.find(entry.name);
    if (found == by_name_.end() && !entry.other_name.empty())
      found = by_name_.find(entry.other_name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  void stage(const Entry& entry) {
    const NamedArray* array = find(entry);
    used_.insert(array);
    if (entry.parts.empty()) return;
    if (array != nullptr && !array->refusal.empty()) throw Error(array->refusal);
    if (array == nullptr) {
      absent_.push_back(&entry);
    } else if (const auto& [name, weight] = weights_[entry.parts[0].weight]; !weight.ready()) {
      staged_[entry.parts[0].weight] = {array->shape, array->values<T>(), true};
      return;
    } else if (array->shape == entry.shape ||
               std::ranges::count(entry.other_shapes, array->shape) > 0) {
      convert(entry, array->values<T>());
      return;
    } else {
      report_.misshapen.push_back(array->name);
      misfits_.push_back(join(excerpt(array->name), " has shape ", array->shape, ", but '", name,
                              "' needs ", entry.shape));
    }
    for (const Part& part : entry.parts) staged_[part.weight].incomplete = true;
  }

  void convert(const Entry& entry, const std::vector<T>& values) {
    for (const Part& part : entry.parts) {
      Staged& staged = staged_[part.weight];
      staged.shape = weights_[part.weight].weight.shape();
      staged.values.resize(staged.shape.size());
      staged.given = true;
      for_each_number(entry, part, staged.shape, [&](std::size_t ours, std::size_t theirs) {
        staged.values[ours] = part.adds ? staged.values[ours] + values[theirs] : values[theirs];
      });
    }
  }

  void choose(std::size_t index) {
    const Staged& staged = staged_[index];
    if (!staged.given || staged.incomplete) return;
    const std::size_t first = chosen_.try_emplace(key(index), index).first->second;
    if (staged.shape == staged_[first].shape &&
        bytes_of<T>(staged.values) == bytes_of<T>(staged_[first].values)) {
      return;
    }
    throw Error("'", weights_[first].name, "' and '", weights_[index].name,
                "' are tied, but the file gives them different values");
  }

  void refuse_any_fault() const {
    std::string faults;
    if (!report_.missing.empty())
      faults += "\n  missing: " + detail::listed(report_.missing, excerpt);
    if (!report_.unused.empty()) faults += "\n  unused: " + detail::listed(report_.unused, excerpt);
    for (const std::string& misfit : misfits_) faults += "\n  misshapen: " + misfit;
    if (faults.empty()) return;
    throw Error(
        "the arrays must be the model's weights; see the options layout, rename and partial",
        faults);
  }

  const std::vector<NamedWeight<T>>& weights_;
  const std::vector<NamedArray>& arrays_;
  std::map<std::string_view, const NamedArray*> by_name_;
  std::set<const NamedArray*> used_;
  std::vector<const Entry*> absent_;
  std::vector<Staged> staged_;                 ///< Goes with the weight of the same index.
  std::map<const void*, std::size_t> chosen_;  ///< By `key`: which of those a weight gets.
  std::vector<std::string> misfits_;
  WeightReport report_;
};

template <class T>
WeightReport load(const std::vector<NamedWeight<T>>& weights, Archive archive,
                  const LoadWeightsOptions& options) {
  const std::vector<NamedArray> arrays = weights_in(std::move(archive));
  const SaveWeightsOptions naming{options.layout, options.by_order, options.rename};
  std::vector<Entry> entries = plan(weights, naming);
  if (goes_by_order(naming)) name_by_order(entries, arrays);
  return Loader<T>(weights, arrays).load(entries, options.partial);
}

}  // namespace
}  // namespace formats::weights

template <class T>
WeightReport detail::load_weight_list(const std::vector<NamedWeight<T>>& weights,
                                      const std::filesystem::path& path,
                                      const LoadWeightsOptions& options) {
  formats::Archive archive = formats::read_archive(path, options.limits);
  return formats::at_place(
      path.string(), [&] { return formats::weights::load(weights, std::move(archive), options); });
}

template WeightReport detail::load_weight_list(const std::vector<NamedWeight<float>>&,
                                               const std::filesystem::path&,
                                               const LoadWeightsOptions&);
template WeightReport detail::load_weight_list(const std::vector<NamedWeight<double>>&,
                                               const std::filesystem::path&,
                                               const LoadWeightsOptions&);

}  // namespace tickgraph
