import numpy as np

from harness.workload import Data, Figure, Program, Workload

SMALL, LARGE = 100_000, 1_000_000


def make_data(random: np.random.Generator) -> Data:
    x = random.standard_normal(8)
    return Data({"x": x}, expected={"y": np.maximum(x, 0)})


def per_node(nodes: int) -> list[Figure]:
    side = f"{nodes:,} nodes"
    return [
        Figure(f"a node of {nodes:,}", lambda r: r[side]["seconds"] / nodes * 1e9, "ns"),
        Figure(f"a node of {nodes:,}, beyond values", lambda r: r[side]["bytes a node"], "bytes"),
        Figure(
            f"a node of {nodes:,} ReLU, beyond values",
            lambda r: r[side]["bytes a ReLU"],
            "bytes",
            target=400,
            lower_is_better=True,
        ),
    ]


WORKLOAD = Workload(
    work="Build, flatten, update and destroy a chain on 8 values: ReLU, every tenth node Linear 1",
    make_data=make_data,
    sides={f"{n:,} nodes": Program("tickgraph.cpp", {"nodes": n}) for n in (SMALL, LARGE)},
    figures=[*per_node(SMALL), *per_node(LARGE)],
)
