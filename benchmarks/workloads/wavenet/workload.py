import numpy as np

from harness.workload import Data, Figure, Program, Workload, speedup
from workloads.wavenet.model import BLOCK, exported, weights

PEER = "ONNX Runtime from C++"


def make_data(random: np.random.Generator) -> Data:
    arrays = weights(random)
    signal = {"x": random.uniform(-1, 1, 80 * BLOCK)}
    return Data(arrays | signal, files={"model.onnx": exported(arrays)})


def cost(side: str, samples: float) -> Figure:
    return Figure(
        f"the cost of a sample in {side}, against blocks of {BLOCK}",
        lambda r: r[side]["seconds"] / samples / (r["tickgraph"]["seconds"] / BLOCK),
        "",
        target=1.5,
        lower_is_better=True,
    )


def tail(side: str) -> Figure:
    name = f"the 99.9th percentile of {side}"
    return Figure(name, lambda r: r[side]["tail seconds"] * 1e6, "µs", lower_is_better=True)


WORKLOAD = Workload(
    work=f"A block of {BLOCK} samples, compiled: two stacks of 10 causal residual layers, of 16 "
    "and 8 channels",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp", {"even": BLOCK, "odd": BLOCK}),
        "blocks of 16": Program("tickgraph.cpp", {"even": 16, "odd": 16}),
        "blocks of 64 and 37": Program("tickgraph.cpp", {"even": BLOCK, "odd": 37}),
        PEER: Program("onnxruntime.cpp", {"even": BLOCK, "odd": BLOCK}),
    },
    figures=[
        speedup(PEER, target=5, aim=8),
        cost("blocks of 16", 16),
        cost("blocks of 64 and 37", (BLOCK + 37) / 2),
        tail("tickgraph"),
        tail(PEER),
    ],
)
