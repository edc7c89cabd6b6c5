from harness.onnx_runtime import OnnxRuntimeSide

OnnxRuntimeSide().classify()
