"""A recurrent layer with one input and a Linear 1 after it: weights, and outputs from NumPy."""

import numpy as np

from harness.arrays import Array
from harness.workload import linear_layers


def sigmoid(z: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-z)))


def model_data(
    random: np.random.Generator, samples: Array, gru: int, units: int
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The arrays and the expected result, under the names that stream.hpp gives them."""
    width = (3 if gru else 4) * units
    shapes = {"weight": [1, width], "bias": [width], "recurrent_weight": [units, width]}
    shapes |= {"recurrent_bias": [units]} if gru else {}
    cell = {key: random.uniform(-1, 1, shape) / np.sqrt(units) for key, shape in shapes.items()}
    head = {key.split(".")[1]: value for key, value in linear_layers(random, [units, 1]).items()}

    h = c = np.zeros(units)
    outputs = []
    for x in samples:
        z, from_h = x * cell["weight"][0] + cell["bias"], h @ cell["recurrent_weight"]
        gates = np.split(sigmoid(z + from_h), width // units)
        third = slice(2 * units, 3 * units)
        if gru:
            candidate = np.tanh(z[third] + gates[0] * (from_h[third] + cell["recurrent_bias"]))
            h = gates[1] * h + (1 - gates[1]) * candidate
        else:
            c = gates[1] * c + gates[0] * np.tanh((z + from_h)[third])
            h = gates[3] * np.tanh(c)
        outputs.append(h @ head["weight"] + head["bias"])

    name = f"{'gru' if gru else 'lstm'}{units}"
    arrays = {f"{name}.{key}": value for key, value in cell.items()}
    arrays |= {f"{name}_head.{key}": value for key, value in head.items()}
    return arrays, {f"{name}_y": np.concatenate(outputs)}
