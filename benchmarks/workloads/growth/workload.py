import numpy as np

from harness.workload import Data, Figure, Program, Workload

SMALL, LARGE = 100_000, 1_000_000
NARROW, WIDE = 2_000, 20_000
SHORT, LONG = 500, 5_000


def make_data(random: np.random.Generator) -> Data:
    x = random.standard_normal(8)
    data = Data({"x": x}, expected={"y": np.maximum(x, 0), "fitted": x})
    for count in (NARROW, WIDE):
        digits = random.integers(10, size=(10, count))
        lines = [[f"c{column}" for column in range(count)], *digits.astype(str)]
        data.files[f"{count}.csv"] = "".join(",".join(line) + "\n" for line in lines).encode()
        data.expected[f"columns of {count}"] = digits[:, ::-1].astype(float)
    return data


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


TABLES = {f"{n:,} columns": Program("columns.cpp", {"columns": n}) for n in (NARROW, WIDE)}
PER_COLUMN = Figure(
    f"reading {WIDE:,} columns by name, against {NARROW:,}",
    lambda r: r[f"{WIDE:,} columns"]["seconds"] / r[f"{NARROW:,} columns"]["seconds"],
    "times",
    target=20,
    lower_is_better=True,
)

RUNS = {f"{n:,} epochs": Program("epochs.cpp", {"epochs": n}) for n in (SHORT, LONG)}
PER_EPOCH = Figure(
    f"a run of {LONG:,} epochs with its files, against {SHORT:,}",
    lambda r: r[f"{LONG:,} epochs"]["seconds"] / r[f"{SHORT:,} epochs"]["seconds"],
    "times",
    target=12,
    lower_is_better=True,
)

WORKLOAD = Workload(
    work="Build, flatten, update and destroy a chain on 8 values: ReLU, every tenth node Linear 1",
    make_data=make_data,
    sides={f"{n:,} nodes": Program("tickgraph.cpp", {"nodes": n}) for n in (SMALL, LARGE)}
    | TABLES
    | RUNS,
    figures=[*per_node(SMALL), *per_node(LARGE), PER_COLUMN, PER_EPOCH],
)
