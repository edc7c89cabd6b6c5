import jax
import jax.numpy as jnp

from harness.jax_side import network, serve_gradients, start


def loss(point: jax.Array, x: jax.Array, target: jax.Array) -> jax.Array:
    return jnp.mean((network([4, 32, 32, 1], point, x) - target) ** 2)


serve_gradients(start(), loss, "x", "y")
