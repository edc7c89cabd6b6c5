import numpy as np

from harness.workload import Data, Figure, Program, Workload, linear_layers, speedup


def make_data(random: np.random.Generator) -> Data:
    return Data(linear_layers(random, [5, 16, 1]))


WORKLOAD = Workload(
    work="One move, kept half the time: 4,096 sites, each with an energy from a 5-16-1 tanh "
    "network of itself and 4 neighbours; double",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp", {"side": 64}),
        "65,536 sites": Program("tickgraph.cpp", {"side": 256}),
        "a loop with a cache": Program("loop.cpp", {"side": 64}),
        "that loop on 65,536 sites": Program("loop.cpp", {"side": 256}),
    },
    figures=[
        speedup("a loop with a cache", target=0.2, aim=0.7),
        Figure(
            "the time with 65,536 sites, against 4,096",
            lambda r: r["65,536 sites"]["seconds"] / r["tickgraph"]["seconds"],
            "",
            target=1.5,
            lower_is_better=True,
        ),
    ],
    tolerance=1e-10,
)
