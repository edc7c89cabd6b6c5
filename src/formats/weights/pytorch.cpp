#include <array>
#include <utility>

#include "formats/weights/entry.hpp"

namespace tickgraph::formats::weights {
namespace {

/// Whether a prefix's last word is one of PyTorch's names for a layer of a stack: "l1" or
/// "l1_reverse".
bool is_level(std::string_view word) {
  constexpr std::string_view reverse = "_reverse";
  if (word.ends_with(reverse)) word.remove_suffix(reverse.size());
  return word.size() > 1 && word[0] == 'l' &&
         word.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

std::vector<Entry> pytorch_recurrent(const Layer& layer, const Variable& cell) {
  if (cell.type == "GRUCell" && !detail::read_bool(cell.setting("reset_after"))) {
    throw Error("'", layer.prefix, cell.name, "': PyTorch has no GRU without reset_after");
  }
  std::vector<Entry> entries{transposed("weight_ih", layer.at("weight")),
                             transposed("weight_hh", cell)};
  const Variable* candidate = layer.find("recurrent_bias");
  if (candidate != nullptr || layer.find("bias") != nullptr) {
    const Variable& bias = layer.at("bias");
    entries.push_back(plain("bias_ih", bias));
    Entry second = plain("bias_hh", bias);
    second.parts[0].adds = true;
    // A GRU's reset gate multiplies the last third, which so cannot join the other bias.
    if (candidate != nullptr) {
      const std::size_t summed = second.parts[0].count -= candidate->columns();
      second.parts.push_back({candidate->index, candidate->columns(), 0, summed});
    }
    entries.push_back(std::move(second));
  }

  const std::string name = layer.prefix.substr(0, layer.prefix.size() - 1);
  const std::size_t word = name.rfind('.') + 1;
  for (Entry& entry : entries) {
    // This is the name in PyTorch's cells, such as torch.nn.LSTMCell.
    entry.other_name = layer.prefix + entry.name;
    entry.name = is_level(name.substr(word))
                     ? name.substr(0, word) + entry.name + '_' + name.substr(word)
                     : entry.other_name + "_l0";
  }
  return entries;
}

/// Arrays of one shape, one below another.
Entry stacked(std::string name, const std::array<Entry, 3>& entries) {
  Entry stack = entries[0];
  stack.name = std::move(name);
  for (std::size_t i = 1; i < entries.size(); ++i) {
    stack.parts.push_back(entries[i].parts[0]);
    stack.parts.back().first_in_file = stack.shape[0];
    stack.shape[0] += entries[i].shape[0];
  }
  return stack;
}

std::vector<Entry> pytorch_attention(const Layer& layer) {
  const std::string& prefix = layer.prefix;
  const std::array maps{transposed(prefix + "q_proj_weight", layer.at("query_weight")),
                        transposed(prefix + "k_proj_weight", layer.at("key_weight")),
                        transposed(prefix + "v_proj_weight", layer.at("value_weight"))};
  std::vector<Entry> entries(maps.begin(), maps.end());
  if (maps[0].shape == maps[1].shape && maps[0].shape == maps[2].shape) {
    entries = {stacked(prefix + "in_proj_weight", maps)};
  }
  const Variable* output_bias = layer.find("output_bias");
  if (output_bias != nullptr) {
    const auto bias = [&](std::string_view name) { return plain({}, layer.at(name)); };
    entries.push_back(stacked(prefix + "in_proj_bias",
                              {bias("query_bias"), bias("key_bias"), bias("value_bias")}));
  }
  entries.push_back(transposed(prefix + "out_proj.weight", layer.at("output_weight")));
  if (output_bias != nullptr) entries.push_back(plain(prefix + "out_proj.bias", *output_bias));
  return entries;
}

bool lies_transposed(const Variable& variable) {
  const std::string& type = variable.type;
  if (variable.name != "weight") return false;
  if (type == "Linear") return !detail::read_bool(variable.setting("transposed"));
  return type == "Conv1d" || type == "Conv2d" || type == "ConvTranspose1d" ||
         type == "ConvTranspose2d";
}

std::string name_of(const Variable& variable) {
  if (variable.type != "BatchNorm" && variable.type != "LayerNorm") return variable.name;
  if (variable.name == "scale") return "weight";
  if (variable.name == "offset") return "bias";
  return variable.name == "running_variance" ? "running_var" : variable.name;
}

}  // namespace

std::vector<Entry> pytorch_entries(const Layer& layer) {
  if (const Variable* cell = layer.cell()) return pytorch_recurrent(layer, *cell);
  const std::string& type = layer.variables.front().type;
  if (type == "MultiHeadAttention") return pytorch_attention(layer);
  std::vector<Entry> entries;
  for (const Variable& variable : layer.variables) {
    const auto entry = lies_transposed(variable) ? transposed : plain;
    entries.push_back(entry(layer.prefix + name_of(variable), variable));
  }
  if (type == "BatchNorm") entries.push_back({layer.prefix + "num_batches_tracked"});
  return entries;
}

}  // namespace tickgraph::formats::weights
