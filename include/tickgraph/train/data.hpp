#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tickgraph/formats/read_options.hpp"
#include "tickgraph/optim/samples.hpp"

namespace tickgraph::train {

struct WindowOptions {
  Size length = 1;   ///< Rows in a window.
  Size stride = 1;   ///< Rows from one window's start to the next.
  Size horizon = 1;  ///< Rows from a window's last to the one that is its target.
};

/// Read-only values whose first axis counts rows. Copies, parts and windows share the memory.
template <class T = float>
class Array {
 public:
  /// Copies an xtensor expression, a list or a view. Throws for a single number.
  explicit Array(const ArrayRef<T>& values);

  /// Takes the values over. Throws unless they fill the shape.
  Array(std::vector<T> values, const Shape& shape);

  /// Any file that `read_array` reads.
  static Array read(const std::filesystem::path& path, const ReadOptions& options = {});

  const Shape& shape() const { return shape_; }
  std::size_t rows() const { return shape_[0]; }

  /// Throws unless `row` is below `rows()`.
  std::span<const T> operator[](std::size_t row) const;

  /// For text, the name and the class labels of each column. Otherwise empty.
  const std::vector<ColumnInfo>& columns() const { return columns_; }

  /// The rows from `first` up to, but without, `last`.
  Array slice(Size first, Size last) const;

  /// These rows, in this order.
  Array select(std::span<const std::size_t> rows) const;

  /// A copy of some columns of an array with two axes.
  Array pick(const std::vector<ColumnKey>& columns) const;

  /// Gives each row this shape. `{}` turns [rows, 1] into [rows].
  Array reshape(const Shape& row) const;

  /// [windows, length, ...]: each run of `length` rows that has a row `horizon` after its last.
  /// Throws if there is none.
  Array windows(const WindowOptions& options) const;

  /// [windows, ...]: that row, for each of those windows.
  Array targets(const WindowOptions& options) const;

 private:
  std::size_t start(std::size_t row) const;

  std::shared_ptr<const std::vector<T>> values_;
  std::shared_ptr<const std::vector<std::size_t>> starts_;  ///< Null if all rows are in order.
  Shape shape_;
  std::size_t width_ = 0;
  std::vector<ColumnInfo> columns_;
};

struct SplitOptions {
  bool shuffle = false;  ///< Chooses the rows at random. Each part keeps their order.
  Seed seed = 0;
};

/// Arrays with one row for each sample, each under the name of the graph's input that it goes to.
///
///     train::Data<> data{{"x", train::Array<>::read("images.npy")}, {"label", classes}};
///     auto [training, validation] = data.split(0.9);
template <class T = float>
class Data {
 public:
  struct Field {
    Field(std::string input, Array<T> values)
        : input(std::move(input)), values(std::move(values)) {}
    Field(std::string input, const ArrayRef<T>& values) : input(std::move(input)), values(values) {}

    std::string input;
    Array<T> values;
  };

  /// Throws unless the names differ, and the arrays have equally many rows and at least one.
  explicit Data(std::vector<Field> fields);
  Data(std::initializer_list<Field> fields) : Data(std::vector<Field>(fields)) {}

  std::size_t rows() const { return fields_.front().values.rows(); }
  const std::vector<Field>& fields() const { return fields_; }

  /// Throws if there is no such field.
  const Array<T>& operator[](const std::string& input) const;

  /// As for an `Array`. They throw if no row is left.
  Data slice(Size first, Size last) const;
  Data select(std::span<const std::size_t> rows) const;

  /// The first `fraction` of the rows, rounded to the nearest, and the rest. Throws if either is
  /// empty.
  std::pair<Data, Data> split(double fraction, const SplitOptions& options = {}) const;

  /// What a `Trainer` or an `Objective` takes. One number a row fits [any] and [any, 1] alike.
  operator Samples<T>() const;

 private:
  std::vector<Field> fields_;
};

struct StandardizationOptions {
  /// How many of a row's last axes have numbers of their own: 1 for each feature or channel, 0 for
  /// one mean and deviation over all, `any` for each element.
  Size axes = 1;
};

/// A shift and a scale that give data a mean of 0 and a deviation of 1.
///
/// They enter the graph as constants, so a saved model keeps them and takes raw data:
///
///     train::Standardization standardize(training["x"]);
///     auto y = nn::Linear(1)(standardize(x));
template <class T = float>
class Standardization {
 public:
  /// Fits the rows, which should be the training part alone. What never varies gets a deviation of
  /// 1. Throws if there are no values, or one is not finite.
  explicit Standardization(const Array<T>& array, const StandardizationOptions& options = {});

  /// With moments that were fitted earlier. Throws unless each fills the shape.
  Standardization(const Shape& shape, std::vector<T> mean, std::vector<T> deviation);

  const Shape& shape() const { return shape_; }
  const std::vector<T>& mean() const { return mean_; }
  const std::vector<T>& deviation() const { return deviation_; }

  /// (raw - mean) / deviation
  Var<T> operator()(const Var<T>& raw) const;

  /// standard * deviation + mean, for a prediction in the data's own units.
  Var<T> invert(const Var<T>& standard) const;

 private:
  Shape shape_;
  std::vector<T> mean_;
  std::vector<T> deviation_;
};

}  // namespace tickgraph::train
