import numpy as np

from harness.workload import Data, Program, Workload, speedup

NEURONS = 10_000
PARENTS = 100


def make_data(random: np.random.Generator) -> Data:
    parents = np.array([random.choice(NEURONS, PARENTS, replace=False) for _ in range(NEURONS)])
    weights = random.standard_normal(parents.shape) / np.sqrt(PARENTS)
    biases = random.standard_normal(NEURONS)
    values = np.zeros(NEURONS)
    for _ in range(3):
        values = 1 / (1 + np.exp(-biases - (weights * values[parents]).sum(1)))
    arrays = {"parents": parents, "weights": weights, "biases": biases}
    return Data(arrays, expected={"values after 3 ticks": values})


WORKLOAD = Workload(
    work="One tick of 10,000 sigmoid neurons with 100 random parents each, in double",
    make_data=make_data,
    sides={"tickgraph": Program("tickgraph.cpp"), "Eigen": Program("eigen.cpp")},
    figures=[speedup("Eigen", target=1, aim=1.5)],
    tolerance=1e-12,
)
