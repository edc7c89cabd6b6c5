"""What a workload.py declares."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from harness.arrays import Array

# One round's figures, by side and name. Every side has "seconds" for a step, and "peak bytes".
Round = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Program:
    """A side: a .cpp or .py file beside workload.py, and whole numbers that it can ask for."""

    file: str
    settings: dict[str, int] = field(default_factory=dict)

    @property
    def language(self) -> str:
        return "Python" if self.file.endswith(".py") else "C++"


@dataclass(frozen=True)
class Figure:
    """A number that is worked out for each round. The unit "x" puts a speed-up on the chart."""

    name: str
    compute: Callable[[Round], float]
    unit: str
    target: float | None = None
    aim: float | None = None
    lower_is_better: bool = False


@dataclass(frozen=True)
class Data:
    arrays: dict[str, Array]
    expected: dict[str, Array] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Workload:
    work: str
    make_data: Callable[[np.random.Generator], Data]
    sides: dict[str, Program]
    figures: list[Figure]
    tolerance: float = 1e-4  # of a result's largest magnitude


def speedup(
    peer: str, target: float | None = None, aim: float | None = None, ours: str = "tickgraph"
) -> Figure:
    return Figure(
        f"against {peer}", lambda r: r[peer]["seconds"] / r[ours]["seconds"], "x", target, aim
    )


def linear_layers(random: np.random.Generator, widths: list[int]) -> dict[str, Array]:
    """Glorot's weights and small biases for the layers "layer0", "layer1" and so on."""
    arrays = {}
    for index, (inputs, units) in enumerate(pairwise(widths)):
        limit = np.sqrt(6 / (inputs + units))
        arrays[f"layer{index}.weight"] = random.uniform(-limit, limit, (inputs, units))
        arrays[f"layer{index}.bias"] = random.uniform(-0.1, 0.1, units)
    return arrays


def lstm_layer(random: np.random.Generator, inputs: int, units: int) -> dict[str, Array]:
    """The weights of the layer "lstm", drawn as PyTorch draws them."""
    shapes = {"weight": [inputs], "bias": [], "recurrent_weight": [units]}
    return {
        f"lstm.{name}": random.uniform(-1, 1, [*rows, 4 * units]) / np.sqrt(units)
        for name, rows in shapes.items()
    }
