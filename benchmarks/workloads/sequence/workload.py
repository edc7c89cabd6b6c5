import numpy as np

from harness.workload import Data, Program, Workload, linear_layers, lstm_layer, speedup


def make_data(random: np.random.Generator) -> Data:
    x = random.standard_normal((8, 32, 100, 16))
    y = np.sin(x.mean(axis=-1, keepdims=True).cumsum(axis=2))
    return Data(lstm_layer(random, 16, 64) | linear_layers(random, [64, 1]) | {"x": x, "y": y})


WORKLOAD = Workload(
    work="Set, forward, backward and Adam: LSTM 64 and Linear 1, 100 steps of 16 values, batch 32",
    make_data=make_data,
    sides={"tickgraph": Program("tickgraph.cpp"), "PyTorch": Program("pytorch.py")},
    figures=[speedup("PyTorch", target=2.3, aim=3)],
)
