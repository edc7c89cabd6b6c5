"""What the sides in JAX share."""

from collections.abc import Callable
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from harness.arrays import Array
from harness.side import Side


def start() -> Side:
    jax.config.update("jax_enable_x64", True)
    # A solver waits for each result, so handing the work to another thread only costs time.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    side = Side()
    side.describe("JAX", jax.__version__)
    return side


def network(widths: list[int], point: jax.Array, h: jax.Array) -> jax.Array:
    """Layers with tanh between them, whose weights are one flat vector in tickgraph's order."""
    for inputs, units in pairwise(widths):
        weight, bias, point = jnp.split(point, [inputs * units, (inputs + 1) * units])
        h = h @ weight.reshape(inputs, units) + bias
        h = jnp.tanh(h) if point.size > 0 else h
    return h


def serve_gradients(side: Side, loss: Callable[..., jax.Array], *names: str) -> None:
    """Checks, then times, `loss(point, *arrays)` and its gradient at the rows of "points"."""
    arrays = [jnp.asarray(side.array(name, np.float64)) for name in names]
    points = list(side.array("points", np.float64))
    value_and_gradient = jax.jit(jax.value_and_grad(loss))

    def evaluate(index: int) -> tuple[Array, Array]:
        value, gradient = value_and_gradient(points[index % len(points)], *arrays)
        return np.asarray(value), np.asarray(gradient)

    values, gradients = zip(*map(evaluate, range(len(points))), strict=True)
    side.result("values", values)
    side.result("gradients", gradients)
    side.serve(evaluate)
