import numpy as np

from harness.workload import Data, Figure, Program, Workload, linear_layers, speedup

WIDTHS = [2, 32, 32, 32, 1]


def make_data(random: np.random.Generator) -> Data:
    x = random.uniform(0, 1, (2000, 2))
    points = [
        np.concatenate([array.ravel() for array in linear_layers(random, WIDTHS).values()])
        for _ in range(4)
    ]
    source = -2 * np.pi**2 * np.sin(np.pi * x).prod(axis=-1, keepdims=True)
    return Data({"x": x, "source": source, "points": np.stack(points)})


WORKLOAD = Workload(
    work="Value and gradient of a Poisson residual: the Laplacian of 2-32-32-32-1, tanh, double, "
    "at 2,000 points",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp", {"chunk": 256}),  # the default
        "tickgraph, in one chunk": Program("tickgraph.cpp", {"chunk": 2000}),
        "JAX, by a Hessian's trace": Program("jax_side.py", {"forward": 0}),
        "JAX, by two jvps": Program("jax_side.py", {"forward": 1}),
    },
    figures=[
        speedup("JAX, by a Hessian's trace", target=2, aim=4),
        speedup("JAX, by two jvps", target=2, aim=4),
        Figure(
            "in one chunk, against JAX by two jvps",
            lambda r: r["JAX, by two jvps"]["seconds"] / r["tickgraph, in one chunk"]["seconds"],
            "x",
        ),
    ],
    tolerance=1e-11,
)
