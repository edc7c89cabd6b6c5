from onnx import TensorProto, helper

from harness.onnx_runtime import OnnxRuntimeSide

side = OnnxRuntimeSide()
x = side.array("x")
count = side.setting("nodes")
nodes = [helper.make_node("Tanh", [f"v{i}"], [f"v{i + 1}"]) for i in range(count)]
first, last = (
    helper.make_tensor_value_info(f"v{i}", TensorProto.FLOAT, x.shape) for i in (0, count)
)
session = side.session(helper.make_graph(nodes, "chain", [first], [last]))

side.result("y", session.run(None, {"v0": x})[0])
side.serve(lambda _: session.run(None, {"v0": x}))
