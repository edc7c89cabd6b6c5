#include "formats/weights/owner.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <utility>

#include "graph/weight_table.hpp"
#include "nn/scan/access.hpp"

namespace tickgraph::formats::weights {
namespace {

/// It goes through each node once, however many weights that has, and through each weight's uses
/// once, however many names that has.
template <class T>
class OwnerSearch {
 public:
  /// Tied weights may belong to modules of different types. The handle tells them apart, except in
  /// a clone or a loaded graph, where the name does.
  Owner<T> find(const NamedWeight<T>& wanted) {
    const std::vector<Claim>& claims = claims_to(detail::state_of(wanted.weight));
    const void* handle = detail::WeightAccess<T>::origin(wanted.weight);
    if (const auto exact = exact_.find({handle, wanted.name}); exact != exact_.end())
      return exact->second;
    const auto score = [&](const Claim& claim) {
      return std::array{wanted.name.ends_with(claim.owner.name), claim.handle == handle,
                        ('.' + claim.full_name).ends_with('.' + wanted.name),
                        claim.full_name == wanted.name, claim.owner.module != nullptr};
    };
    if (!claims.empty()) return std::ranges::max(claims, {}, score).owner;
    throw Error("converting '", wanted.name, "' needs its module to be in a graph; apply it first");
  }

 private:
  struct Claim {
    Owner<T> owner;
    std::string full_name;
    const void* handle;
  };
  using ClaimsByWeight = std::unordered_map<const void*, std::vector<Claim>>;

  const std::vector<Claim>& claims_to(detail::WeightState<T>& state) {
    const auto [entry, is_new] = claims_.try_emplace(&state);
    if (is_new) for_each_use(state, [this](const auto& use) { this->add_claims(use); });
    return entry->second;
  }

  /// The use claims the weight as a bare parameter, and its first reader claims it as a module.
  void add_claims(const detail::WeightUse<T>& use) {
    std::vector<Claim>& claims = claims_[&use.state()];
    claims.push_back({{}, use.name, detail::WeightAccess<T>::origin(use.weight())});
    const auto reader = std::ranges::find_if(use.readers, [](const detail::Node<T>* node) {
      return node->module && (node->roles & detail::Roles::derivative) == 0;
    });
    if (reader == use.readers.end()) return;
    const auto [of_node, is_unseen] = by_node_.try_emplace(*reader);
    if (is_unseen) gather((*reader)->module, {}, of_node->second);
    for (Claim& claim : std::exchange(of_node->second[&use.state()], {})) {
      exact_.try_emplace({claim.handle, claim.full_name}, claim.owner);
      claims.push_back(std::move(claim));
    }
  }

  static void gather(const AnyModule<T>& module, const std::string& outer, ClaimsByWeight& claims) {
    const std::string prefix = outer + module.name() + '.';
    if (const auto* scan = module.template as<nn::Scan<T>>()) {
      for (const detail::Step<T>& step : detail::ScanAccess<T>::body(*scan).steps) {
        if (step.module) gather(step.module, prefix, claims);
      }
      return;
    }
    const auto copy = std::make_shared<const AnyModule<T>>(module);
    for (const auto& [name, weight] : module.weights()) {
      claims[&detail::state_of(weight)].push_back(
          {{copy, name}, prefix + name, detail::WeightAccess<T>::origin(weight)});
    }
  }

  ClaimsByWeight claims_;
  std::unordered_map<const detail::Node<T>*, ClaimsByWeight> by_node_;  ///< Not yet in `claims_`.
  std::map<std::pair<const void*, std::string>, Owner<T>> exact_;  ///< By handle and full name.
};

}  // namespace

template <class T>
std::vector<Owner<T>> owners_of(const std::vector<NamedWeight<T>>& weights) {
  OwnerSearch<T> search;
  std::vector<Owner<T>> owners;
  owners.reserve(weights.size());
  for (const NamedWeight<T>& named : weights) owners.push_back(search.find(named));
  return owners;
}

template std::vector<Owner<float>> owners_of(const std::vector<NamedWeight<float>>&);
template std::vector<Owner<double>> owners_of(const std::vector<NamedWeight<double>>&);

}  // namespace tickgraph::formats::weights
