import subprocess
import tempfile
from pathlib import Path

import numpy as np

from harness.arrays import Array
from harness.workload import Data, Figure, Program, Workload, linear_layers


def generated_library(layers: dict[str, Array]) -> bytes:
    """CasADi's C for both derivatives, compiled. The weights are constants in it."""
    import casadi

    x = casadi.MX.sym("x", 6)
    weights = casadi.MX.sym("weights", 4)
    y = x
    for index in range(3):
        y = casadi.DM(layers[f"layer{index}.weight"].T) @ y + layers[f"layer{index}.bias"]
        y = casadi.tanh(y) if index < 2 else y
    code = casadi.CodeGenerator("control.c", {"with_header": False})
    # CasADi's matrices go by columns, and ours by rows.
    code.add(casadi.Function("jacobian", [x, weights], [casadi.jacobian(y, x).T]))
    code.add(casadi.Function("hessian", [x, weights], [casadi.hessian(weights.T @ y, x)[0]]))
    with tempfile.TemporaryDirectory() as folder:
        source = code.generate(f"{folder}/")
        library = Path(folder) / "control.so"
        flags = ["-O3", "-march=native", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, source, "-o", library, "-lm"], check=True)
        return library.read_bytes()


def make_data(random: np.random.Generator) -> Data:
    layers = linear_layers(random, [6, 64, 64, 4])
    points = {"x": random.standard_normal((8, 6)), "weights": random.standard_normal((8, 4))}
    return Data(layers | points, files={"control.so": generated_library(layers)})


def against_casadi(kind: str) -> Figure:
    return Figure(
        f"{kind}, against CasADi's C",
        lambda r: r[f"CasADi's {kind}"]["seconds"] / r[f"our {kind}"]["seconds"],
        "x",
        target=4,
        aim=10,
    )


WORKLOAD = Workload(
    work="Jacobian, and weighted Hessian, of 6-64-64-4 tanh by its input; "
    "batch 1, compiled, double",
    make_data=make_data,
    sides={
        "our Jacobian": Program("tickgraph.cpp", {"order": 1}),
        "CasADi's Jacobian": Program("casadi.cpp", {"order": 1}),
        "our Hessian": Program("tickgraph.cpp", {"order": 2}),
        "CasADi's Hessian": Program("casadi.cpp", {"order": 2}),
    },
    figures=[against_casadi("Jacobian"), against_casadi("Hessian")],
    tolerance=1e-12,
)
