#pragma once

// How a model's weights lie in a file. One description serves both reading and writing.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/core/settings.hpp"

namespace tickgraph::formats::weights {

/// One weight of the model.
struct Variable {
  std::size_t index = 0;  ///< In the model's list.
  Shape shape = {};
  std::string name = {};  ///< Within its module.
  std::string type = {};  ///< Of its module. Empty for a bare parameter.
  Settings settings = {};

  /// The size of the last axis, which is the one that counts outputs and gates.
  std::size_t columns() const { return shape.rank() == 0 ? 1 : shape.back(); }
  const Setting& setting(std::string_view key) const;
};

/// The weights whose names have one prefix.
struct Layer {
  std::string prefix = {};  ///< Empty, or ends in a dot.
  std::vector<Variable> variables = {};

  /// Null if there is none.
  const Variable* find(std::string_view name) const;
  const Variable& at(std::string_view name) const;

  /// The recurrent weight of one of the library's cells, or null.
  const Variable* cell() const;
};

/// A run of a weight's columns.
struct Part {
  std::size_t weight = 0;
  std::size_t count = 0;
  std::size_t first = 0;
  std::size_t first_in_file = 0;
  bool adds = false;  ///< Reading adds it to what an earlier part gave, and writing stores zeros.
};

/// One array of the file.
struct Entry {
  std::string name = {};
  Shape shape = {};
  std::vector<Part> parts = {};  ///< With none it is a counter, which nothing needs.

  /// Whether a weight [taps..., in, columns] lies as [columns, in, taps...].
  bool transposed = false;

  /// What reading also accepts.
  std::string other_name = {};
  std::vector<Shape> other_shapes = {};
};

/// The whole weight as one array: as it is, or transposed.
Entry plain(std::string name, const Variable& variable);
Entry transposed(std::string name, const Variable& variable);

/// A layer's entries in PyTorch's `state_dict`, and in the list of Keras's `get_weights`.
std::vector<Entry> pytorch_entries(const Layer& layer);
std::vector<Entry> keras_entries(const Layer& layer);

}  // namespace tickgraph::formats::weights
