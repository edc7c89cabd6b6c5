import numpy as np

from harness.workload import Data, Program, Workload, speedup


def make_data(random: np.random.Generator) -> Data:
    middle = np.array([100, 0.01, 100, 65, 20, 70, 180, 18])
    points = middle * random.uniform(0.9, 1.1, (8, middle.size))
    return Data({"x": np.arange(1.0, 251), "y": random.uniform(0, 100, 250), "points": points})


WORKLOAD = Workload(
    work="Residuals and Jacobian of an exponential and two Gaussians: "
    "8 parameters, 250 rows, double",
    make_data=make_data,
    sides={"tickgraph": Program("tickgraph.cpp"), "Ceres's Jets": Program("ceres.cpp")},
    figures=[speedup("Ceres's Jets", target=0.7, aim=1.5)],
    tolerance=1e-12,
)
