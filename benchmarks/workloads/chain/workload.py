import numpy as np

from harness.workload import Data, Figure, Program, Round, Workload, speedup

NODES = 1000


def make_data(random: np.random.Generator) -> Data:
    # Small inputs, so that the end of the chain still depends on them.
    y = x = random.uniform(-0.1, 0.1, 8)
    for _ in range(NODES):
        y = np.tanh(y)
    return Data({"x": x}, expected={"y": y})


def overhead(r: Round) -> float:
    return (r["tickgraph"]["seconds"] - r["direct calls"]["seconds"]) / NODES * 1e9


WORKLOAD = Workload(
    work="Set and update 1,000 tanh nodes on 8 values",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp", {"nodes": NODES}),
        "direct calls": Program("direct.cpp", {"nodes": NODES}),
        "ONNX Runtime": Program("onnx_runtime.py", {"nodes": NODES}),
    },
    figures=[
        Figure("a node, above direct calls", overhead, "ns", 15, 6, lower_is_better=True),
        speedup("ONNX Runtime"),
    ],
    tolerance=NODES * 2.5e-7,  # two roundings of a float at each node
)
