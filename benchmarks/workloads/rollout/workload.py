import numpy as np

from harness.workload import Data, Figure, Program, Workload, linear_layers, speedup

TICKS = 500


def make_data(random: np.random.Generator) -> Data:
    """A policy that keeps the pole up, since a falling one would magnify every rounding error."""
    arrays = linear_layers(random, [4, 16, 1])
    gains = np.array([1.0, 2.0, 30.0, 8.0])
    slopes = arrays["layer0.weight"] / np.cosh(arrays["layer0.bias"]) ** 2
    arrays["layer1.weight"] = np.linalg.lstsq(slopes, gains)[0][:, None]
    arrays["layer1.bias"] = -np.tanh(arrays["layer0.bias"]) @ arrays["layer1.weight"]
    return Data(arrays | {"start": np.array([0.5, 0.0, 0.2, 0.0])})


WORKLOAD = Workload(
    work=f"{TICKS} compiled ticks of a cart-pole in scalar Vars, "
    "under a 4-16-1 tanh policy; double",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp", {"ticks": TICKS}),
        "a plain loop": Program("loop.cpp", {"ticks": TICKS}),
    },
    figures=[
        speedup("a plain loop", target=0.7, aim=1.2),
        Figure("a tick", lambda r: r["tickgraph"]["seconds"] / TICKS * 1e9, "ns"),
    ],
    tolerance=1e-10,
)
