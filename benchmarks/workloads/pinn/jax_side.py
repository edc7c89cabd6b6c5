from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

from harness.arrays import Array
from harness.side import Side
from workloads.pinn.workload import WIDTHS

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)

side = Side()
side.describe("JAX", jax.__version__)
x, source = (jnp.asarray(side.array(name, np.float64)) for name in ("x", "source"))
points = list(side.array("points", np.float64))


def network(point: jax.Array, h: jax.Array) -> jax.Array:
    for inputs, units in pairwise(WIDTHS):
        weight, bias, point = jnp.split(point, [inputs * units, (inputs + 1) * units])
        h = h @ weight.reshape(inputs, units) + bias
        h = jnp.tanh(h) if units > 1 else h
    return h[..., 0]


def laplacian(point: jax.Array, rows: jax.Array) -> jax.Array:
    if not side.setting("forward"):
        return jax.vmap(lambda row: jnp.trace(jax.hessian(network, 1)(point, row)))(rows)

    def second(axis: int) -> jax.Array:
        direction = jnp.zeros_like(rows).at[:, axis].set(1)

        def first(at: jax.Array) -> jax.Array:
            return jnp.asarray(jax.jvp(lambda h: network(point, h), (at,), (direction,))[1])

        return jnp.asarray(jax.jvp(first, (rows,), (direction,))[1])

    return second(0) + second(1)


def loss(point: jax.Array, rows: jax.Array, target: jax.Array) -> jax.Array:
    return jnp.mean((laplacian(point, rows) - target[:, 0]) ** 2)


value_and_gradient = jax.jit(jax.value_and_grad(loss))


def evaluate(index: int) -> tuple[Array, Array]:
    value, gradient = value_and_gradient(points[index % len(points)], x, source)
    return np.asarray(value), np.asarray(gradient)


values, gradients = zip(*map(evaluate, range(len(points))), strict=True)
side.result("values", values)
side.result("gradients", gradients)
side.serve(evaluate)
