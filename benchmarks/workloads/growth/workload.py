import numpy as np

from harness.workload import Data, Figure, Program, Workload

SMALL, LARGE = 100_000, 1_000_000
NARROW, WIDE = 2_000, 20_000
SHORT, LONG = 500, 5_000
FEW, MANY = 2_000, 20_000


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


def growth(name: str, sides: dict[str, Program], target: float, key: str = "seconds") -> Figure:
    """The time of the second side against the first, which has a tenth of the work."""
    small, large = sides
    return Figure(
        name, lambda r: r[large][key] / r[small][key], "times", target, lower_is_better=True
    )


CHAINS = {f"{n:,} nodes": Program("tickgraph.cpp", {"nodes": n}) for n in (SMALL, LARGE)}
TABLES = {f"{n:,} columns": Program("columns.cpp", {"columns": n}) for n in (NARROW, WIDE)}
RUNS = {f"{n:,} epochs": Program("epochs.cpp", {"epochs": n}) for n in (SHORT, LONG)}
EDITS = {f"{n:,} edits": Program("edits.cpp", {"count": n}) for n in (FEW, MANY)}
KINDS_OF_EDIT = [
    "swaps of one node",
    "swaps along a chain",
    "substituted readers",
    "substitutions beside delays",
    "refused substitutions",
    "pruned weights and delays",
    "grafts",
    "removed neurons",
    "saved layers of a Scan",
    "nodes under a Hessian",
]

WORKLOAD = Workload(
    work="Build, flatten, update and destroy a chain on 8 values: ReLU, every tenth node Linear 1",
    make_data=make_data,
    sides=CHAINS | TABLES | RUNS | EDITS,
    figures=[
        *per_node(SMALL),
        *per_node(LARGE),
        growth(f"reading {WIDE:,} columns by name, against {NARROW:,}", TABLES, 20),
        growth(f"a run of {LONG:,} epochs with its files, against {SHORT:,}", RUNS, 12),
        *(growth(f"ten times the {kind}", EDITS, 25, kind) for kind in KINDS_OF_EDIT),
    ],
)
