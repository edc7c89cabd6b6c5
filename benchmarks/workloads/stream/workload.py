import numpy as np

from harness.workload import Data, Figure, Program, Workload, linear_layers, lstm_layer, speedup
from workloads.stream.model import onnx_model


def make_data(random: np.random.Generator) -> Data:
    arrays = lstm_layer(random, 1, 32) | linear_layers(random, [32, 1])
    arrays["x"] = random.standard_normal(1024)
    arrays["model"] = np.frombuffer(onnx_model(arrays), np.uint8)
    h = c = np.zeros(32)
    outputs = []
    for x in arrays["x"]:
        z = x * arrays["lstm.weight"][0] + h @ arrays["lstm.recurrent_weight"] + arrays["lstm.bias"]
        opening, keeping, _, showing = np.split(1 / (1 + np.exp(-z)), 4)
        c = keeping * c + opening * np.tanh(z[64:96])
        h = showing * np.tanh(c)
        outputs.append(h @ arrays["layer0.weight"] + arrays["layer0.bias"])
    return Data(arrays, expected={"y": np.concatenate(outputs)})


def tail(side: str) -> Figure:
    return Figure(
        f"99.9th percentile of {side}, with one reading of the clock",
        lambda r: r[side]["tail seconds"] * 1e9,
        "ns",
        lower_is_better=True,
    )


WORKLOAD = Workload(
    work="Set, read and tick: LSTM 32 with one input, then Linear 1",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp"),
        "Eigen": Program("eigen.cpp"),
        "LibTorch": Program("libtorch.cpp"),
        "ONNX Runtime": Program("onnx_runtime.py"),
        "ONNX Runtime from C++": Program("onnxruntime.cpp"),
    },
    figures=[
        speedup("Eigen", target=1, aim=2),
        speedup("LibTorch"),
        speedup("ONNX Runtime"),
        speedup("ONNX Runtime from C++"),
        tail("tickgraph"),
        tail("Eigen"),
    ],
)
