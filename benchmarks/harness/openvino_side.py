"""What the OpenVINO sides share."""

import importlib
import sys

from harness.side import Side

# Importing OpenVINO's model converter reports to Intel's telemetry, and nothing here needs it.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
openvino = importlib.import_module("openvino")


class OpenVinoSide(Side):
    def classify(self) -> None:
        """Serves model.onnx, from the array "x" to the result "logits"."""
        self.describe("OpenVINO", openvino.get_version().split("-")[0])
        options = {
            "INFERENCE_NUM_THREADS": self.setting("threads"),
            "PERFORMANCE_HINT": "LATENCY",
            # It would otherwise round to bfloat16 wherever the processor has that.
            "INFERENCE_PRECISION_HINT": "f32",
        }
        model = openvino.Core().compile_model(self.folder / "model.onnx", "CPU", options)
        request = model.create_infer_request()
        request.get_input_tensor().data.flat = self.array("x")
        # The wrapper's own `infer` spends microseconds on looking through its arguments.
        infer = super(openvino.InferRequest, request).infer  # type: ignore[misc]
        infer({}, True, False)
        self.result("logits", request.get_output_tensor().data)
        self.serve(lambda _: infer({}, True, False))
