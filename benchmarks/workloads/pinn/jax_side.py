import jax
import jax.numpy as jnp

from harness.jax_side import network, serve_gradients, start
from workloads.pinn.workload import WIDTHS

side = start()


def laplacian(point: jax.Array, rows: jax.Array) -> jax.Array:
    def u(x: jax.Array) -> jax.Array:
        return network(WIDTHS, point, x)[..., 0]

    if not side.setting("forward"):
        return jax.vmap(lambda row: jnp.trace(jax.hessian(u)(row)))(rows)

    def second(axis: int) -> jax.Array:
        direction = jnp.zeros_like(rows).at[:, axis].set(1)
        return jax.jvp(lambda x: jax.jvp(u, (x,), (direction,))[1], (rows,), (direction,))[1]

    return second(0) + second(1)


def loss(point: jax.Array, rows: jax.Array, target: jax.Array) -> jax.Array:
    return jnp.mean((laplacian(point, rows) - target[:, 0]) ** 2)


serve_gradients(side, loss, "x", "source")
