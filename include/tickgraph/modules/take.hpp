#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// Takes (x, indices), and picks those positions along an axis of x, as NumPy's `take` does.
///
/// The indices' axes take the place of that one. An index must be a whole number within the axis,
/// where -1 is the last, and gets no gradient. In `float` it must be within 2^24 of one end.
template <class T = float>
class Take : public Module<Take<T>, T> {
 public:
  static constexpr auto type = "Take";
  static constexpr std::size_t input_count = 2;

  explicit Take(int axis = 0) : axis_(axis) {}

  void settings(auto&& visit) { visit("axis", axis_); }

  bool passes_gradient(std::size_t input) const { return input == 0; }
  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  int axis_;
};

/// Takes (x, coordinates), and picks x[i, j, ...] for each list i, j, ... along the coordinates'
/// last axis, whose size must be fixed.
///
/// The coordinates' other axes take the place of the first axes of x, which they index: [a, b, c]
/// and [n, 2] give [n, c]. Each coordinate is an index as `Take` has them.
template <class T = float>
struct TakeAt : Module<TakeAt<T>, T> {
  static constexpr auto type = "TakeAt";
  static constexpr std::size_t input_count = 2;

  bool passes_gradient(std::size_t input) const { return input == 0; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
};

/// Takes (x, coordinates, values), and gives x with the values where `TakeAt` would pick.
///
/// The values have the shape that `TakeAt` gives. Of several for one place the last counts, or with
/// `add` all are added to what is there.
template <class T = float>
class PutAt : public Module<PutAt<T>, T> {
 public:
  static constexpr auto type = "PutAt";
  static constexpr std::size_t input_count = 3;

  explicit PutAt(bool add = false) : add_(add) {}

  void settings(auto&& visit) { visit("add", add_); }

  bool passes_gradient(std::size_t input) const { return input != 1; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  bool add_;
};

/// 0, 1, 2... for each position along an axis of its input, whose values do not matter. It gives
/// indices for a size that is `any`. Of several inputs, the shortest counts. In `float` there may
/// be 2^24 positions.
template <class T = float>
class Positions : public Module<Positions<T>, T> {
 public:
  static constexpr auto type = "Positions";

  explicit Positions(int axis = 0) : axis_(axis) {}

  void settings(auto&& visit) { visit("axis", axis_); }

  bool passes_gradient(std::size_t /*input*/) const { return false; }
  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;

 private:
  int axis_;
};

}  // namespace tickgraph::nn
