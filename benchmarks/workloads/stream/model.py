"""The model in ONNX, with its state as inputs and outputs."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from harness.arrays import Array


def onnx_model(arrays: dict[str, Array]) -> bytes:
    def in_onnx_order(name: str) -> Array:
        """ONNX has the gates first, as input, output, forget and candidate."""
        gates = np.split(arrays[name].T, 4)
        return np.concatenate([gates[index] for index in (0, 3, 1, 2)])[None]

    bias = in_onnx_order("lstm32.bias")
    weights = {
        "weight": in_onnx_order("lstm32.weight"),
        "recurrent": in_onnx_order("lstm32.recurrent_weight"),
        "bias": np.concatenate([bias, np.zeros_like(bias)], axis=1),
        "head": arrays["lstm32_head.weight"],
        "head_bias": arrays["lstm32_head.bias"],
    }
    operands = ["x", "weight", "recurrent", "bias", "", "h", "c"]
    nodes = [
        helper.make_node("LSTM", operands, ["", "next_h", "next_c"], hidden_size=32),
        helper.make_node("MatMul", ["next_h", "head"], ["product"]),
        helper.make_node("Add", ["product", "head_bias"], ["y"]),
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(k, TensorProto.FLOAT, [1, 1, n]) for k, n in sizes.items()]
        for sizes in ({"x": 1, "h": 32, "c": 32}, {"y": 1, "next_h": 32, "next_c": 32})
    )
    stored = [numpy_helper.from_array(w.astype(np.float32), name) for name, w in weights.items()]
    graph = helper.make_graph(nodes, "stream", inputs, outputs, stored)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())
