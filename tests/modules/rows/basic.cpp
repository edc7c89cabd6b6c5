#include "modules/table/row.hpp"
#include "tickgraph/modules/linear.hpp"

namespace tickgraph::testing {

Rows basic_rows() {
  using Options = nn::LinearOptions;
  return {
      {.name = "linear",
       .module = make<nn::Linear>(3),
       .inputs = {reals({any, 4})},
       .refusals = {{"at least one axis, got shape []", {reals({})}},
                    {"must have a fixed size of at least 1, got shape [2, any]", {reals({2, any})}},
                    {.message = "units must be at least 1, got 0", .settings = {{"units", 0}}}}},
      {"linear_relu", make<nn::Linear>(5, Options{.activation = "relu"}), {reals({any, 2, 3})}},
  };
}

}  // namespace tickgraph::testing
