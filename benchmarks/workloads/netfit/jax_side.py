import jax
import jax.numpy as jnp
import numpy as np

from harness.arrays import Array
from harness.jax_side import network, start
from workloads.netfit.workload import WIDTHS

side = start()
x, y = (jnp.asarray(side.array(name, np.float64)) for name in ("x", "y"))
points = list(side.array("points", np.float64))


def residual(point: jax.Array, row: jax.Array, target: jax.Array) -> jax.Array:
    return (network(WIDTHS, point, row) - target)[0]


by_rows = jax.jit(jax.vmap(jax.value_and_grad(residual), (None, 0, 0)))


def evaluate(index: int) -> tuple[Array, Array]:
    residuals, jacobian = by_rows(points[index % len(points)], x, y)
    return np.asarray(residuals), np.asarray(jacobian)


for name, values in zip(("residuals", "jacobian"), evaluate(1), strict=True):
    side.result(name, values)
side.serve(evaluate)
