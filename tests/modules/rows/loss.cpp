#include "modules/table/row.hpp"

namespace tickgraph::testing {

Rows loss_rows() { return {}; }

}  // namespace tickgraph::testing
