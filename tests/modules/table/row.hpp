#pragma once

// The table of modules. A row says how to make a module and what it takes; every generic check
// then runs on it in both types. `test_modules -sc='image/conv*'` runs some rows alone.

#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "modules/table/array.hpp"
#include "tickgraph/core/any_module.hpp"
#include "tickgraph/nn/sample.hpp"

namespace tickgraph::testing {

/// Makes a new module, with weights of its own, in either type.
class Maker {
 public:
  /// From a function such as `[]<class T>(T) { return nn::Linear<T>(3); }`.
  template <class Make>
  explicit Maker(Make make)
      : makers_([make] { return AnyModule<float>(make(0.0F)); },
                [make] { return AnyModule<double>(make(0.0)); }) {}

  template <class T>
  AnyModule<T> get() const {
    return std::get<Function<T>>(makers_)();
  }

 private:
  template <class T>
  using Function = std::function<AnyModule<T>()>;

  std::tuple<Function<float>, Function<double>> makers_;
};

/// For example `make<nn::Linear>(3, nn::LinearOptions{.bias = false})`.
template <template <class> class M, class... Arguments>
Maker make(const Arguments&... arguments) {
  return Maker([arguments...]<class T>(T) { return M<T>(arguments...); });
}

using Inputs = std::vector<nn::SampleInput>;

inline nn::SampleInput reals(const Shape& shape, double low = -1, double high = 1) {
  return nn::SampleInput::reals(shape, low, high);
}
inline constexpr auto positive = nn::SampleInput::positive;
inline constexpr auto labels = nn::SampleInput::labels;

/// An input that holds one value throughout.
inline nn::SampleInput filled(const Shape& shape, double value) {
  return reals(shape, value, value);
}

/// A misuse, which must give an error with the module's type and name and this message in it.
struct Refusal {
  std::string message;
  Inputs inputs = {};      ///< In place of the row's.
  Settings settings = {};  ///< Changes to the row's.
};

/// A naive computation of the outputs. The weights come in the order of `weights()`.
using Reference = std::function<Arrays(const Arrays& inputs, const Arrays& weights)>;

/// Unless it draws noise, a row needs a reference, or a case of its name in fixtures/FAMILY.txt.
struct Row {
  std::string name;
  Maker module;
  Inputs inputs;  ///< Keep them small. `any` marks the batch, which the checks vary.
  Reference reference = {};
  std::vector<Refusal> refusals = {};
  bool training = false;
  std::size_t least_batch = 0;  ///< Smaller batches are not tried.
  std::string family = {};      ///< Filled in by `rows`.
};

using Rows = std::vector<Row>;

// One file of rows/ each.
Rows basic_rows();
Rows elementwise_rows();
Rows loss_rows();
Rows image_rows();
Rows normalization_rows();
Rows attention_rows();
Rows recurrent_rows();

/// Those of every family.
const Rows& rows();

/// Runs `check` on each row, as a subcase called "family/name".
void for_each_row(const std::function<void(const Row&)>& check);

}  // namespace tickgraph::testing
