import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from harness.onnx_runtime import OnnxRuntimeSide

side = OnnxRuntimeSide()
weights: dict[str, np.ndarray] = {}
nodes: list[NodeProto] = []


def add(operator: str, stored: dict[str, np.ndarray], **attributes: object) -> None:
    """Appends a node that reads the last one and these weights."""
    weights.update(stored)
    node = helper.make_node(operator, [f"v{len(nodes)}", *stored], [f"v{len(nodes) + 1}"])
    node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
    nodes.append(node)


def arrays(module: str, *names: str) -> dict[str, np.ndarray]:
    return {f"{module}.{name}": side.array(f"{module}.{name}") for name in names}


# ONNX has the channels first. The weights are reordered to suit, so no node transposes.
for index in range(2):
    kernel = side.array(f"conv{index}.weight").transpose(3, 2, 0, 1)
    add("Conv", {f"conv{index}.weight": kernel}, pads=[1, 1, 1, 1])
    norm = arrays(f"norm{index}", "scale", "offset", "running_mean", "running_variance")
    add("BatchNormalization", norm, epsilon=1e-4)
    add("Relu", {})
    add("MaxPool", {}, kernel_shape=[2, 2], strides=[2, 2])
add("Flatten", {})
hidden = arrays("layer0", "weight", "bias")
hidden["layer0.weight"] = (
    hidden["layer0.weight"].reshape(49, 64, -1).swapaxes(0, 1).reshape(-1, 128)
)
add("Gemm", hidden)
add("Relu", {})
add("Gemm", arrays("layer1", "weight", "bias"))

x = side.array("x").reshape(1, 1, 28, 28)
logits = np.empty((1, 10), np.float32)
last = f"v{len(nodes)}"
session = side.session(
    helper.make_graph(
        nodes,
        "infer",
        [helper.make_tensor_value_info("v0", TensorProto.FLOAT, x.shape)],
        [helper.make_tensor_value_info(last, TensorProto.FLOAT, logits.shape)],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
)

# Bound arrays spare it the conversions of a plain `run`.
binding = session.io_binding()
binding.bind_cpu_input("v0", x)
binding.bind_output(last, "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
session.run_with_iobinding(binding)
side.result("logits", logits)
side.serve(lambda _: session.run_with_iobinding(binding))
