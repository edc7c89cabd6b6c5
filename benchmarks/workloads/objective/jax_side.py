from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from harness.arrays import Array
from harness.side import Side

jax.config.update("jax_enable_x64", True)
# A solver waits for each result, so handing the work to another thread only costs time.
jax.config.update("jax_cpu_enable_async_dispatch", False)

side = Side()
side.describe("JAX", jax.__version__)
x, y = (jnp.asarray(side.array(name, np.float64)) for name in ("x", "y"))
points = list(side.array("points", np.float64))


def loss(point: jax.Array, h: jax.Array, target: jax.Array) -> jax.Array:
    for inputs, units in pairwise([4, 32, 32, 1]):
        weight, bias, point = jnp.split(point, [inputs * units, (inputs + 1) * units])
        h = h @ weight.reshape(inputs, units) + bias
        h = jnp.tanh(h) if units > 1 else h
    return jnp.mean((h - target) ** 2)


value_and_gradient = jax.jit(jax.value_and_grad(loss))


def evaluate(index: int) -> tuple[Array, Array]:
    value, gradient = value_and_gradient(points[index % len(points)], x, y)
    return np.asarray(value), np.asarray(gradient)


values, gradients = zip(*map(evaluate, range(len(points))), strict=True)
side.result("values", values)
side.result("gradients", gradients)
side.serve(evaluate)
