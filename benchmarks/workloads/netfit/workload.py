import numpy as np

from harness.workload import Data, Program, Workload, linear_layers, speedup

WIDTHS = [2, 16, 16, 1]


def make_data(random: np.random.Generator) -> Data:
    x = random.standard_normal((2000, 2))
    points = [
        np.concatenate([array.ravel() for array in linear_layers(random, WIDTHS).values()])
        for _ in range(4)
    ]
    return Data({"x": x, "y": np.sin(x).sum(axis=-1, keepdims=True), "points": np.stack(points)})


WORKLOAD = Workload(
    work="Residuals and Jacobian of 2-16-16-1 tanh by its parameters: 2,000 rows, double",
    make_data=make_data,
    sides={"tickgraph": Program("tickgraph.cpp"), "JAX": Program("jax_side.py")},
    figures=[speedup("JAX", target=3, aim=8)],
    tolerance=1e-12,
)
