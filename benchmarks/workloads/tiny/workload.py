import numpy as np

from harness.workload import Data, Program, Workload, linear_layers, speedup


def make_data(random: np.random.Generator) -> Data:
    x = random.standard_normal((8, 64, 4))
    y = np.sin(x).sum(axis=-1, keepdims=True)
    return Data(linear_layers(random, [4, 32, 32, 1]) | {"x": x, "y": y})


WORKLOAD = Workload(
    work="Set, forward, backward and Adam: 4-32-32-1, tanh, squared error, batch 64",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp"),
        "PyTorch": Program("pytorch.py"),
        "LibTorch": Program("libtorch.cpp"),
    },
    figures=[speedup("PyTorch", target=30, aim=80), speedup("LibTorch")],
)
