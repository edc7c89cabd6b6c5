#include "modules/table/row.hpp"

namespace tickgraph::testing {

Rows image_rows() { return {}; }

}  // namespace tickgraph::testing
