import numpy as np

from harness.workload import Data, Program, Workload, linear_layers, speedup
from workloads.infer.model import exported


def make_data(random: np.random.Generator) -> Data:
    arrays = linear_layers(random, [7 * 7 * 64, 128, 10])
    for index, (inputs, filters) in enumerate([(1, 32), (32, 64)]):
        arrays[f"conv{index}.weight"] = random.normal(0, 0.1, (3, 3, inputs, filters))
        for name, middle in [("scale", 1), ("offset", 0), ("running_variance", 1)]:
            arrays[f"norm{index}.{name}"] = random.uniform(middle - 0.5, middle + 0.5, filters)
        arrays[f"norm{index}.running_mean"] = random.normal(0, 0.1, filters)
    image = {"x": random.random((1, 28, 28, 1))}
    return Data(arrays | image, files={"model.onnx": exported(arrays)})


WORKLOAD = Workload(
    work="The forward of the cnn workload, compiled, batch 1",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp"),
        "ONNX Runtime": Program("onnx_runtime.py"),
        "OpenVINO": Program("openvino_side.py"),
    },
    figures=[speedup("ONNX Runtime", target=1.5, aim=2), speedup("OpenVINO", target=1)],
)
