"""What the ONNX Runtime sides share."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from harness.side import Side


class OnnxRuntimeSide(Side):
    def load(self, model: bytes | Path) -> onnxruntime.InferenceSession:
        self.describe("ONNX Runtime", f"{onnxruntime.__version__}, its own choice of instructions")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.setting("threads")
        options.inter_op_num_threads = 1
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def session(self, graph: onnx.GraphProto) -> onnxruntime.InferenceSession:
        model = onnx.helper.make_model_gen_version(
            graph, opset_imports=[onnx.helper.make_opsetid("", 17)]
        )
        return self.load(model.SerializeToString())

    def classify(self) -> None:
        """Serves model.onnx, from the array "x" to the result "logits"."""
        session = self.load((self.folder / "model.onnx").read_bytes())
        x = self.array("x").reshape(session.get_inputs()[0].shape)
        logits = np.empty(session.get_outputs()[0].shape, np.float32)
        # Bound arrays spare it the conversions of a plain `run`.
        binding = session.io_binding()
        binding.bind_cpu_input("x", x)
        binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
        session.run_with_iobinding(binding)
        self.result("logits", logits)
        self.serve(lambda _: session.run_with_iobinding(binding))
