"""The cnn workload's network as an ONNX file."""

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from harness.arrays import Array


def exported(arrays: dict[str, Array]) -> bytes:
    weights: dict[str, Array] = {}
    nodes: list[NodeProto] = []

    def add(operator: str, stored: dict[str, Array], **attributes: object) -> None:
        """Appends a node that reads the last one and these weights."""
        weights.update(stored)
        node = helper.make_node(operator, [f"v{len(nodes)}", *stored], [f"v{len(nodes) + 1}"])
        node.attribute.extend(helper.make_attribute(*entry) for entry in attributes.items())
        nodes.append(node)

    def named(module: str, *names: str) -> dict[str, Array]:
        return {f"{module}.{name}": arrays[f"{module}.{name}"] for name in names}

    # ONNX has the channels first. The weights are reordered to suit, so no node transposes.
    for index in range(2):
        kernel = arrays[f"conv{index}.weight"].transpose(3, 2, 0, 1)
        add("Conv", {f"conv{index}.weight": kernel}, pads=[1, 1, 1, 1])
        norm = named(f"norm{index}", "scale", "offset", "running_mean", "running_variance")
        add("BatchNormalization", norm, epsilon=1e-4)
        add("Relu", {})
        add("MaxPool", {}, kernel_shape=[2, 2], strides=[2, 2])
    add("Flatten", {})
    hidden = named("layer0", "weight", "bias")
    hidden["layer0.weight"] = (
        hidden["layer0.weight"].reshape(49, 64, -1).swapaxes(0, 1).reshape(-1, 128)
    )
    add("Gemm", hidden)
    add("Relu", {})
    add("Gemm", named("layer1", "weight", "bias"))

    nodes[0].input[0], nodes[-1].output[0] = "x", "logits"
    graph = helper.make_graph(
        nodes,
        "infer",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 1, 28, 28])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 10])],
        [numpy_helper.from_array(w.astype(np.float32), name) for name, w in weights.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())
