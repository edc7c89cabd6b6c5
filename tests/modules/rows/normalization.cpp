#include "modules/table/row.hpp"

namespace tickgraph::testing {

Rows normalization_rows() { return {}; }

}  // namespace tickgraph::testing
