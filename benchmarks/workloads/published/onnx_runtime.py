import re
import time
from pathlib import Path

import numpy as np

from harness.onnx_runtime import OnnxRuntimeSide

TYPES = {"tensor(float)": np.float32, "tensor(int32)": np.int32, "tensor(int64)": np.int64}


def memory(field: str) -> float:
    return 1024 * float(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


side = OnnxRuntimeSide()
model = side.setting("model")
arrays = [side.array(file.name) for file in sorted(side.folder.glob(f"{model}.[0-9]"))]

before, start = memory("VmRSS"), time.perf_counter()
session = side.load(side.folder / f"{model}.onnx")
inputs = {
    x.name: a.astype(TYPES[x.type]) for x, a in zip(session.get_inputs(), arrays, strict=True)
}
outputs = session.run(None, inputs)
side.figure("loading time", time.perf_counter() - start)
side.figure("loading memory", memory("VmHWM") - before)

# Bound arrays spare it the conversions of a plain `run`.
binding = session.io_binding()
for name, array in inputs.items():
    binding.bind_cpu_input(name, array)
for index, (y, array) in enumerate(zip(session.get_outputs(), outputs, strict=True)):
    side.result(f"{model}.{index}", array)
    binding.bind_output(y.name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
side.serve(lambda _: session.run_with_iobinding(binding))
