import numpy as np

from harness.workload import Data, Figure, Program, Workload
from workloads.stream.reference import model_data

MODELS = [(gru, units) for gru in (0, 1) for units in (16, 24, 32, 48, 64, 96)]


def make_data(random: np.random.Generator) -> Data:
    data = Data({"x": random.standard_normal(1024)})
    for gru, units in MODELS:
        arrays, expected = model_data(random, data.arrays["x"], gru, units)
        data.arrays.update(arrays)
        data.expected.update(expected)
    return data


def label(gru: int, units: int) -> str:
    return f"{'GRU' if gru else 'LSTM'} {units}"


def ratio(model: str) -> Figure:
    return Figure(
        f"{model}, against Eigen",
        lambda r: r[f"Eigen {model}"]["seconds"] / r[model]["seconds"],
        "times",
        target=0.85,
        aim=1.3,
    )


WORKLOAD = Workload(
    work="The stream workload, compiled, for an LSTM and a GRU of 16 to 96 units",
    make_data=make_data,
    sides={
        prefix + label(gru, units): Program(file, {"gru": gru, "units": units, "compiled": 1})
        for gru, units in MODELS
        for prefix, file in (("", "../stream/tickgraph.cpp"), ("Eigen ", "../stream/eigen.cpp"))
    },
    figures=[ratio(label(gru, units)) for gru, units in MODELS],
)
