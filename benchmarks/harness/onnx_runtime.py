"""What the ONNX Runtime sides share."""

import onnx
import onnxruntime

from harness.side import Side


class OnnxRuntimeSide(Side):
    def load(self, model: bytes) -> onnxruntime.InferenceSession:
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
