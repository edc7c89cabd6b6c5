#include "tickgraph/optim/samples.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "optim/checks.hpp"

namespace tickgraph {
namespace {

std::string flat_advice(const std::string& input, std::size_t size, const Shape& row) {
  const bool fits = row.known() && row.size() != 0 && size % row.size() == 0;
  std::string sizes = fits ? detail::join(size / row.size()) : "rows";
  for (const std::size_t each : row) sizes += detail::join(", ", Size(each));
  return detail::join("'", input, "' is a flat list, which counts as ", size,
                      " samples of one number; give its shape, as in {\"", input, "\", {values, {",
                      sizes, "}}}");
}

template <class T>
struct Stored {
  std::string input;
  Shape shape;
  std::vector<T> values;

  void load(const Graph<T>& graph, std::span<const std::size_t> rows, std::vector<T>& room) const {
    const std::size_t width = values.size() / shape[0];
    room.resize(rows.size() * width);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::copy_n(values.data() + rows[i] * width, width, room.data() + i * width);
    }
    Shape part = shape;
    part[0] = rows.size();
    // As a list, one number a sample also fits an input of shape [any, 1].
    const Var<T> var = graph.var(input);
    const Shape declared = var.shape();
    const Shape row = declared.axes(1, declared.rank());
    if (shape.rank() == 1 && row.size() != 1) {
      throw Error("Samples: input '", input, "' must have shape ", declared, ", got ", shape, "; ",
                  flat_advice(input, shape[0], row));
    }
    var.set(shape.rank() == 1 ? ArrayRef<T>(room) : ArrayRef<T>(room, part));
  }
};

}  // namespace

template <class T>
Samples<T>::Samples(Size count, Load load)
    : count_(detail::Checks{"Samples"}.count("the count", count)), load_(std::move(load)) {
  if (!load_) throw Error("Samples: the function that loads them is empty");
}

template <class T>
Samples<T>::Samples(std::initializer_list<Array> arrays) {
  if (arrays.size() == 0) throw Error("Samples: there must be at least one array");
  const auto stored = std::make_shared<std::vector<Stored<T>>>();
  for (const auto& [input, values] : arrays) {
    const Shape& shape = values.shape();
    if (shape.rank() == 0 || shape[0] == 0) {
      throw Error("Samples: '", input, "' must have at least one row, got shape ", shape);
    }
    if (count_ != 0 && shape[0] != count_) {
      const Stored<T>& first = stored->front();
      const bool longer = shape[0] > count_;
      const auto [fewer, more] = std::minmax({shape[0], count_});
      if ((longer ? shape : first.shape).rank() == 1 && more % fewer == 0) {
        throw Error("Samples: '", longer ? first.input : input, "' has ", fewer, " rows, but ",
                    flat_advice(longer ? input : first.input, more, {more / fewer}));
      }
      throw Error("Samples: '", input, "' must have ", count_, " rows, as '", first.input,
                  "' has, got shape ", shape);
    }
    count_ = shape[0];
    stored->push_back({input, shape, std::vector<T>(shape.size())});
    values.copy_to(stored->back().values.data(), shape.size());
  }
  load_ = [stored, room = std::vector<T>()](const Graph<T>& graph, auto rows) mutable {
    for (const Stored<T>& array : *stored) array.load(graph, rows, room);
  };
}

template <class T>
void Samples<T>::load(const Graph<T>& graph, std::span<const std::size_t> rows) {
  for (const std::size_t row : rows) {
    if (row >= count_) throw Error("Samples: a row must be below ", count_, ", got ", row);
  }
  load_(graph, rows);
}

template class Samples<float>;
template class Samples<double>;

}  // namespace tickgraph
