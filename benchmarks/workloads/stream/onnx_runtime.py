import numpy as np
import onnx

from harness.onnx_runtime import OnnxRuntimeSide

side = OnnxRuntimeSide()
session = side.session(onnx.load_from_string(side.array("model", np.uint8).tobytes()).graph)
samples = list(side.array("x").reshape(-1, 1, 1, 1))
feed = {name: np.zeros((1, 1, 32), np.float32) for name in ("h", "c")}


def tick(index: int) -> object:
    feed["x"] = samples[index % len(samples)]
    y, feed["h"], feed["c"] = session.run(None, feed)
    return y


side.result("lstm32_y", np.array([tick(index) for index in range(len(samples))]))
side.serve(tick)
