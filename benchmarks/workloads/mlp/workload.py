import numpy as np

from harness.workload import Data, Program, Workload, linear_layers, speedup

BATCHES = (8, 128)


def make_data(random: np.random.Generator) -> Data:
    batches = {"x": random.random((*BATCHES, 784)), "y": random.integers(10, size=BATCHES)}
    return Data(linear_layers(random, [784, 256, 128, 10]) | batches)


WORKLOAD = Workload(
    work="Set, forward, backward and Adam: 784-256-128-10, ReLU, cross-entropy, batch 128",
    make_data=make_data,
    sides={"tickgraph": Program("tickgraph.cpp"), "PyTorch": Program("pytorch.py")},
    figures=[speedup("PyTorch", target=1.5, aim=2.5)],
)
