"""A WaveNet as guitar amplifiers are modelled with, and its ONNX file with explicit state."""

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from harness.arrays import Array

STACKS = [(1, 16, 8), (16, 8, 1)]  # the channels of each one's input, layers and head
DILATIONS = [2**power for power in range(10)]
BLOCK = 64


def weights(random: np.random.Generator) -> dict[str, Array]:
    arrays = {}

    def add(name: str, kernel: int, inputs: int, outputs: int, bias: bool) -> None:
        scale = 0.5 / np.sqrt(kernel * inputs)
        arrays[f"{name}.weight"] = random.normal(0, scale, (kernel, inputs, outputs))
        if bias:
            arrays[f"{name}.bias"] = random.normal(0, 0.1, outputs)

    for stack, (inputs, channels, head) in enumerate(STACKS):
        add(f"in{stack}", 1, inputs, channels, False)
        add(f"head{stack}", 1, channels, head, stack == 1)
        for dilation in DILATIONS:
            add(f"conv{stack}_{dilation}", 3, channels, channels, True)
            add(f"dry{stack}_{dilation}", 1, 1, channels, False)
            add(f"mix{stack}_{dilation}", 1, channels, channels, True)
    return arrays


def exported(arrays: dict[str, Array]) -> bytes:
    nodes: list[NodeProto] = []
    stored: dict[str, Array] = {}
    shapes = {"x": [1, 1, BLOCK]}
    outputs = {"y": [1, 1, BLOCK]}

    def add(operator: str, *inputs: str, name: str = "", **attributes: object) -> str:
        nodes.append(helper.make_node(operator, inputs, [name or f"v{len(nodes)}"]))
        nodes[-1].attribute.extend(helper.make_attribute(*entry) for entry in attributes.items())
        return str(nodes[-1].output[0])

    def conv(layer: str, x: str, dilation: int = 1, name: str = "") -> str:
        own = {key: arrays[key].T for key in (f"{layer}.weight", f"{layer}.bias") if key in arrays}
        stored.update({key: array.astype(np.float32) for key, array in own.items()})
        return add("Conv", x, *own, name=name, dilations=[dilation])

    stored.update(start=np.array([BLOCK]), end=np.array([1 << 30]), time=np.array([2]))
    h, skips = "x", ""
    for stack, (_, channels, _) in enumerate(STACKS):
        h = conv(f"in{stack}", h)
        for dilation in DILATIONS:
            layer = f"{stack}_{dilation}"
            shapes[f"past{layer}"] = outputs[f"next{layer}"] = [1, channels, 2 * dilation]
            both = add("Concat", f"past{layer}", h, axis=2)
            add("Slice", both, "start", "end", "time", name=f"next{layer}")
            wet = conv(f"conv{layer}", both, dilation)
            z = add("Tanh", add("Add", wet, conv(f"dry{layer}", "x")))
            skips = add("Add", skips, z) if skips else z
            if stack == 0 or dilation != DILATIONS[-1]:
                h = add("Add", h, conv(f"mix{layer}", z))
        skips = conv(f"head{stack}", skips, name="y" if stack == 1 else "")

    def declared(ends: dict[str, list[int]]) -> list[object]:
        return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in ends.items()]

    initializers = [numpy_helper.from_array(array, name) for name, array in stored.items()]
    graph = helper.make_graph(nodes, "wavenet", declared(shapes), declared(outputs), initializers)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())
