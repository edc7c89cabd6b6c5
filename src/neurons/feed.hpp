#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "tickgraph/core/shape.hpp"

namespace tickgraph::detail {

/// An input's data: a column of a table that inputs and clones share, then values of its own.
struct Feed {
  struct Table {
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::vector<double> values;
  };

  /// What reading changes. Looking ahead is reading with a copy.
  struct Cursor {
    std::size_t position = 0;
    std::size_t cap = any;
  };

  std::size_t shared_size() const { return table ? table->rows : 0; }
  std::size_t size() const { return shared_size() + own.size(); }

  double operator[](std::size_t entry) const {
    if (entry >= shared_size()) return own[entry - shared_size()];
    return table->values[entry * table->columns + column];
  }

  /// A cursor waits at the end until it is read, so that a value pushed meanwhile comes next.
  std::size_t next(const Cursor& at) const {
    return loop && at.position == size() ? 0 : at.position;
  }

  double read(Cursor& at) const {
    const std::size_t entry = next(at);
    if (at.cap == 0 || entry == size()) return 0;
    if (at.cap != any) --at.cap;
    at.position = entry + 1;
    return (*this)[entry];
  }

  std::shared_ptr<const Table> table;
  std::size_t column = 0;
  std::vector<double> own;
  bool loop = false;
  Cursor cursor;
};

}  // namespace tickgraph::detail
