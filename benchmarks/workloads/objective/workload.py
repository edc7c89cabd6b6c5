import numpy as np

from harness.workload import Data, Program, Workload, linear_layers, speedup


def make_data(random: np.random.Generator) -> Data:
    x = random.standard_normal((256, 4))
    points = [
        np.concatenate([array.ravel() for array in linear_layers(random, [4, 32, 32, 1]).values()])
        for _ in range(8)
    ]
    return Data({"x": x, "y": np.sin(x).sum(axis=-1, keepdims=True), "points": np.stack(points)})


WORKLOAD = Workload(
    work="Value and gradient at a new flat vector: 4-32-32-1, tanh, double, batch 256",
    make_data=make_data,
    sides={"tickgraph": Program("tickgraph.cpp"), "JAX": Program("jax_side.py")},
    figures=[speedup("JAX", target=2.4, aim=3)],
    tolerance=1e-12,
)
