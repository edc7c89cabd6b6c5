import numpy as np

from harness.workload import Data, Program, Workload, speedup
from workloads.resnet.model import exported


def make_data(random: np.random.Generator) -> Data:
    model = exported(int(random.integers(1 << 31)))
    return Data({"x": random.normal(size=(1, 3, 224, 224))}, files={"model.onnx": model})


WORKLOAD = Workload(
    work="ResNet-18 on 3x224x224 as PyTorch exports it to ONNX, imported and compiled, batch 1",
    make_data=make_data,
    sides={
        "tickgraph": Program("tickgraph.cpp"),
        "ONNX Runtime": Program("onnx_runtime.py"),
        "OpenVINO": Program("openvino_side.py"),
    },
    figures=[speedup("ONNX Runtime", target=1.3, aim=1.7), speedup("OpenVINO", target=1)],
)
