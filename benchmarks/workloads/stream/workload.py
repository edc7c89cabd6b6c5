import numpy as np

from harness.workload import Data, Figure, Program, Workload, speedup
from workloads.stream.model import onnx_model
from workloads.stream.reference import model_data

MODEL = {"gru": 0, "units": 32}


def make_data(random: np.random.Generator) -> Data:
    samples = random.standard_normal(1024)
    arrays, expected = model_data(random, samples, **MODEL)
    model = np.frombuffer(onnx_model(arrays), np.uint8)
    return Data(arrays | {"x": samples, "model": model}, expected)


def tail(side: str) -> Figure:
    return Figure(
        f"99.9th percentile of {side}, with one reading of the clock",
        lambda r: r[side]["tail seconds"] * 1e9,
        "ns",
        lower_is_better=True,
    )


WORKLOAD = Workload(
    work="Call, read and tick, compiled: LSTM 32 with one input, then Linear 1",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp", MODEL | {"compiled": 1}),
        "the lazy graph": Program("tickgraph.cpp", MODEL | {"compiled": 0}),
        "Eigen": Program("eigen.cpp", MODEL),
        "LibTorch": Program("libtorch.cpp", MODEL),
        "ONNX Runtime": Program("onnx_runtime.py"),
        "ONNX Runtime from C++": Program("onnxruntime.cpp", MODEL),
    },
    figures=[
        speedup("Eigen", target=0.85, aim=1.3),
        Figure(
            "as a lazy graph, against Eigen",
            lambda r: r["Eigen"]["seconds"] / r["the lazy graph"]["seconds"],
            "x",
            target=0.7,
            aim=1,
        ),
        speedup("LibTorch"),
        speedup("ONNX Runtime"),
        speedup("ONNX Runtime from C++"),
        tail("tickgraph"),
        tail("Eigen"),
    ],
)
