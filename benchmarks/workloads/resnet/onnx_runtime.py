import numpy as np

from harness.onnx_runtime import OnnxRuntimeSide

side = OnnxRuntimeSide()
session = side.load((side.folder / "model.onnx").read_bytes())
x = side.array("x")
logits = np.empty((1, 1000), np.float32)

binding = session.io_binding()
binding.bind_cpu_input("x", x)
binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
session.run_with_iobinding(binding)
side.result("logits", logits)
side.serve(lambda _: session.run_with_iobinding(binding))
