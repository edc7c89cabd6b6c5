import numpy as np

from harness.workload import Data, Figure, Program, Workload, linear_layers, speedup

BATCHES = (8, 128)


def make_data(random: np.random.Generator) -> Data:
    arrays = linear_layers(random, [7 * 7 * 64, 128, 10])
    for index, (inputs, filters) in enumerate([(1, 32), (32, 64)]):
        limit = np.sqrt(6 / (9 * (inputs + filters)))
        arrays[f"conv{index}.weight"] = random.uniform(-limit, limit, (3, 3, inputs, filters))
        arrays[f"norm{index}.scale"] = random.uniform(0.9, 1.1, filters)
        arrays[f"norm{index}.offset"] = random.uniform(-0.1, 0.1, filters)
    x = random.random((*BATCHES, 28, 28, 1))
    return Data(arrays | {"x": x, "y": random.integers(10, size=BATCHES)})


WORKLOAD = Workload(
    work="Set, forward, backward and Adam on 28x28x1: twice (3x3 convolution, batch norm, ReLU, "
    "2x2 max pool) with 32 and 64 filters, Linear 128, ReLU, Linear 10, batch 128",
    make_data=make_data,
    sides={"tickgraph": Program("tickgraph.cpp"), "PyTorch": Program("pytorch.py")},
    figures=[
        speedup("PyTorch", target=1.5, aim=3),
        Figure(
            "peak memory",
            lambda r: r["tickgraph"]["peak bytes"] / r["PyTorch"]["peak bytes"],
            "of PyTorch's",
            target=1 / 3,
            lower_is_better=True,
        ),
    ],
)
