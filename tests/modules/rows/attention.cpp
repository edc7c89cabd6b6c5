#include "modules/table/row.hpp"

namespace tickgraph::testing {

Rows attention_rows() { return {}; }

}  // namespace tickgraph::testing
