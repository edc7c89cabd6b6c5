#include "modules/table/row.hpp"

namespace tickgraph::testing {

Rows elementwise_rows() { return {}; }

}  // namespace tickgraph::testing
