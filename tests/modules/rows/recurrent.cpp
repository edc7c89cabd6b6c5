#include "modules/table/row.hpp"

namespace tickgraph::testing {

Rows recurrent_rows() { return {}; }

}  // namespace tickgraph::testing
