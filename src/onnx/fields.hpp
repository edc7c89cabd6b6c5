#pragma once

// The field numbers of onnx.proto.

#include <cstdint>

namespace tickgraph::formats::onnx::field {

using Number = std::uint32_t;

namespace model {
inline constexpr Number ir_version = 1, producer = 2, graph = 7, opset = 8, metadata = 14,
                        function = 25;
}
namespace opset {
inline constexpr Number domain = 1, version = 2;
}
namespace graph {
inline constexpr Number node = 1, name = 2, initializer = 5, input = 11, output = 12, sparse = 15;
}
namespace node {
inline constexpr Number input = 1, output = 2, name = 3, type = 4, attribute = 5, domain = 7,
                        overload = 8;
}
namespace function {
inline constexpr Number name = 1, input = 4, output = 5, node = 7, opset = 9, domain = 10,
                        attribute = 11, overload = 13;
}
namespace attribute {
inline constexpr Number name = 1, real = 2, integer = 3, text = 4, tensor = 5, graph = 6, reals = 7,
                        integers = 8, texts = 9, kind = 20, reference = 21;
}
namespace tensor {
inline constexpr Number dims = 1, type = 2, segment = 3, floats = 4, int32s = 5, int64s = 7,
                        name = 8, raw = 9, doubles = 10, uint64s = 11, external = 13, location = 14;
}
namespace entry {
inline constexpr Number key = 1, value = 2;
}
/// A ValueInfoProto, and the messages that lie one inside another in it.
namespace declaration {
inline constexpr Number name = 1, type = 2, tensor = 1, element = 1, shape = 2, axis = 1, size = 1,
                        symbol = 2;
}

}  // namespace tickgraph::formats::onnx::field
