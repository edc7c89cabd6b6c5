import numpy as np

from harness.arrays import Array
from harness.workload import Data, Figure, Program, Round, Workload, speedup

DEPTH, WIDTH, CYCLE = 10, 16, 10
POOL = 97  # Each layer has parameters of its own, whose values repeat after this many layers.


def root(arrays: dict[str, Array], branches: int) -> Array:
    """The sum, once the branches of the cycle have the second input and the others the first."""
    values = np.tile(arrays["inputs"][0], (branches, 1))
    values[:: branches // CYCLE] = arrays["inputs"][1]
    for layer in range(DEPTH):
        chosen = (np.arange(branches) * DEPTH + layer) % POOL
        values = np.einsum("bi,bij->bj", values, arrays["weights"][chosen])
        values += arrays["biases"][chosen]
    return np.asarray(values.sum(axis=0))


def make_data(random: np.random.Generator) -> Data:
    arrays = {
        "weights": random.normal(0, WIDTH**-0.5, (POOL, WIDTH, WIDTH)),
        "biases": random.normal(0, 0.01, (POOL, WIDTH)),
        "inputs": random.standard_normal((2, WIDTH)),
    }
    return Data(
        arrays, expected={f"sum of {count}": root(arrays, count) for count in (1000, 10000)}
    )


def side(branches: int, every_input: bool) -> Program:
    settings = {"branches": branches, "depth": DEPTH, "cycle": CYCLE, "every_input": every_input}
    return Program("tickgraph.cpp", {name: int(value) for name, value in settings.items()})


def stale_node(r: Round) -> float:
    return r["tickgraph"]["seconds"] / r["tickgraph"]["stale nodes"] * 1e9


def growth(r: Round) -> float:
    return r["10,000 branches"]["seconds"] / r["tickgraph"]["seconds"]


WORKLOAD = Workload(
    work="Change one input and update: 1,000 branches of 10 Linear 16 under a tree of sums",
    make_data=make_data,
    sides={
        "tickgraph": side(1000, every_input=False),
        "changing every input": side(1000, every_input=True),
        "10,000 branches": side(10000, every_input=False),
    },
    figures=[
        speedup("changing every input", target=250, aim=500),
        Figure("a stale node", stale_node, "ns"),
        Figure("time with 10,000 branches", growth, "times", 1.5, lower_is_better=True),
    ],
)
