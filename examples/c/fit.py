"""Fits a model with SciPy's trust-region Newton method: fit.py LIBRARY MODEL_FILE."""

import ctypes
import os
import sys
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_size_t, c_void_p

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Vector = NDArray[np.float64]
TG_DOUBLE = 2


class Entry(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("offset", c_size_t), ("rank", c_int64), ("sizes", c_int64 * 8))


library = ctypes.CDLL(sys.argv[1])
library.tg_message.restype = c_char_p


def call(name: str, *arguments: object) -> None:
    if getattr(library, name)(*arguments) != 0:
        raise RuntimeError(library.tg_message().decode())


def pointer(vector: Vector) -> object:
    return np.ascontiguousarray(vector, np.float64).ctypes.data_as(POINTER(c_double))


def find(name: str) -> c_size_t:
    var = c_size_t()
    call("tg_find", model, name.encode(), byref(var))
    return var


def value_and_gradient(point: Vector) -> tuple[float, Vector]:
    value, gradient = c_double(), np.empty(size.value)
    call("tg_objective_value", objective, pointer(point), size, byref(value), pointer(gradient))
    return value.value, gradient


def hessian_product(point: Vector, direction: Vector) -> Vector:
    product = np.empty(size.value)
    vectors = pointer(direction), pointer(product)
    call("tg_objective_hessian_product", objective, pointer(point), size, *vectors)
    return product


model, objective, size, count = c_void_p(), c_void_p(), c_size_t(), c_size_t()
call("tg_load", os.fsencode(sys.argv[2]), TG_DOUBLE, None, byref(model))

truth = {"amplitude": 2.5, "rate": 0.7, "floor": 0.3}
time = np.linspace(0, 6, 200)
measured = truth["amplitude"] * np.exp(-truth["rate"] * time) + truth["floor"]
for name, values in ("time", time), ("measured", measured):
    call("tg_set_double", model, find(name), pointer(values), c_size_t(values.size), None)

# With nothing frozen, the objective's point is the model's flat vector.
call("tg_objective_create", model, find("loss"), None, byref(objective))
call("tg_flat_size", model, byref(size))
flat = np.empty(size.value)
call("tg_flat_get_double", model, pointer(flat), size)

result = minimize(
    value_and_gradient, flat, jac=True, hessp=hessian_product, method="trust-ncg", tol=1e-10
)
call("tg_flat_set_double", model, pointer(result.x), size)

fitted = {}
call("tg_flat_entry_count", model, byref(count))
for index in range(count.value):
    entry = Entry()
    call("tg_flat_entry", model, c_size_t(index), byref(entry))
    fitted[entry.name.decode()] = float(result.x[entry.offset])
curve = np.empty(time.size)
call("tg_get_double", model, find("curve"), pointer(curve), c_size_t(curve.size))
call("tg_objective_free", objective)
call("tg_model_free", model)

print(f"{result.nit} iterations and {result.nhev} Hessian products give {fitted}")
is_right = all(abs(fitted[name] - truth[name]) < 1e-7 for name in truth)
sys.exit(0 if is_right and np.allclose(curve, measured) else 1)
