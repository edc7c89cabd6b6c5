#!/usr/bin/env python3
"""Writes small ONNX models of the kinds that people publish, with ONNX Runtime's results.

pip install onnx onnxruntime safetensors scikit-learn skl2onnx keras tensorflow-cpu tf2onnx
scripts/make_onnx_kinds.py

Each model runs on a batch of 1 with 8 time steps, and on a batch of 3 with 13. An initializer that
is listed in a model's `weights` gets random numbers.
"""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import safetensors.numpy

FOLDER = Path(__file__).resolve().parent.parent / "tests/formats/fixtures/onnx/kinds"
RANDOM = np.random.default_rng(0)

# In these texts, `2` is an int64 constant, `[1,2]` a list of them, and `0.5` a float.
SKETCHES: dict[str, tuple[int, dict[str, list[int]], str]] = {
    "branches": (17, {"w": [2, 2]}, """
        (float[batch, time, 2] x) => (float[] y, float[] z) {
          total = ReduceSum <keepdims = 0> (x)
          positive = Greater(total, `0.0`)
          y = If(positive) <
            then_branch = a () => (float[] product) { product = MatMul(x, w) },
            else_branch = b () => (float[] opposite) { opposite = Neg(x) }>
          shape = Shape(x)
          rank = Size(shape)
          has_three = Equal(rank, `3`)
          z = If(has_three) <
            then_branch = c () => (float[] same) { same = Identity(x) },
            else_branch = d () => (float[] determinant) { determinant = Det(w) }>
        }"""),
    "functions": (17, {"w": [2, 2]}, """
        (float[batch, time, 2] x) => (float[] y) {
          h = local.Twice <slope = 0.3> (x, w)
          y = local.Layer(h, w)
        }
        <domain: "local", opset_import: ["": 17]>
        Layer <slope: float = 0.1> (x, w) => (y) {
          h = MatMul(x, w)
          y = LeakyRelu <alpha: float = @slope> (h)
        }
        <domain: "local", opset_import: ["": 17, "local": 1]>
        Twice <slope> (a, w) => (b) {
          h = local.Layer <slope: float = @slope> (a, w)
          b = local.Layer <slope: float = @slope> (h, w)
        }"""),
    "scan": (17, {"w": [2, 2], "start": [2]}, """
        (float[batch, time, 2] x) => (float[] last, float[] sum, float[] y) {
          first = Gather <axis = 1> (x, `0`)
          last, sum, y = Scan(first, start, x, x) <num_scan_inputs = 2, scan_input_axes = [1, 1],
            scan_input_directions = [0, 1], scan_output_axes = [-1], scan_output_directions = [1],
            body = step (float[] h, float[] s, float[] a, float[] b)
                => (float[] next, float[] more, float[] out) {
              mixed = MatMul(h, w)
              all = Sum(mixed, a, first)
              next = Tanh(all)
              more = Add(s, start)
              out = Mul(next, b)
            }>
        }"""),
    "loops": (17, {}, """
        (float[batch, time, 2] x) => (float[] y, float[] grown) {
          shape = Shape(x)
          time = Gather(shape, `1`)
          rounds = Sub(time, `2`)
          first = Gather <axis = 1> (x, `0`)
          y = Loop(rounds, "", first) <body = outer (int64 i, bool go, float[] h)
              => (bool on, float[] next) {
            on = Identity(go)
            later = Add(i, `1`)
            now = Gather <axis = 1> (x, i)
            then = Gather <axis = 1> (x, later)
            weight = Cast <to = 1> (later)
            part = Div(then, weight)
            next = Loop(`2`, "", h) <body = inner (int64 j, bool went, float[] g)
                => (bool still, float[] bent) {
              still = Identity(went)
              all = Sum(g, now, part)
              bent = Sin(all)
            }>
          }>
          grown = Loop(`3`, "", first) <body = grow (int64 k, bool c, float[] short)
              => (bool d, float[] long) {
            d = Identity(c)
            long = Concat <axis = 1> (short, first)
          }>
        }"""),
    "frames": (17, {"w": [3, 2, 3]}, """
        (float[batch, 2, time] x) => (float[] framed, float[] half, float[] rows, float[] third) {
          time = Shape <start = 2> (x)
          rest = Mod(time, `5`)
          lack = Sub(`5`, rest)
          after = Mod(lack, `5`)
          pads = Concat <axis = 0> (`[0,0,1,0,0]`, after)
          padded = Pad(x, pads)
          cropped = Slice(padded, `[1]`, `[9999]`, `[2]`)
          framed = Reshape(cropped, `[0,0,-1,5]`)
          middle = Div(time, `2`)
          end = Sub(time, `1`)
          half = Slice(x, middle, end, `[2]`)
          h = Conv <auto_pad = "SAME_UPPER", strides = [2]> (x, w)
          pooled = MaxPool <kernel_shape = [3], strides = [2], ceil_mode = 1> (h)
          count = Shape <start = 2> (pooled)
          batch = Shape <end = 1> (x)
          shape = Concat <axis = 0> (count, `[3]`, batch)
          rows = Reshape(pooled, shape)
          real = Cast <to = 1> (time)
          share = Div(real, `3.0`)
          rounded = Ceil(share)
          whole = Cast <to = 7> (rounded)
          third = Slice(x, `[0]`, whole, `[2]`)
        }"""),
    "indices": (17, {"w": [4, 3]}, """
        (float[batch, time, 4] x) => (float[] put, float[] added, float[] top, float[] mixed) {
          top, order = TopK <axis = 1> (x, `[2]`)
          added = ScatterElements <axis = 1, reduction = "add"> (x, order, top)
          row = ReduceMin <axes = [0]> (x)
          place = Reshape(`[-1]`, `[1,1]`)
          put = ScatterND(x, place, row)
          best = ArgMax <axis = -1, keepdims = 0> (x)
          off_on = Cast <to = 1> (`[0,1]`)
          hot = OneHot(best, `4`, off_on)
          counts = CumSum <exclusive = 1, reverse = 1> (hot, `1`)
          mixed = Einsum <equation = "btc,bsc,cd->dbs"> (counts, x, w)
        }"""),
    "numbers": (17, {}, """
        (float[batch, time] x) => (float[] even, int64[] rest, int64[] part, int8[] low) {
          scaled = Mul(x, `99.0`)
          whole = Cast <to = 7> (scaled)
          real = Cast <to = 1> (whole)
          halves = Mul(real, `0.5`)
          even = Round(halves)
          rest = Mod(whole, `-7`)
          part = Div(whole, `7`)
          square = Pow(whole, `2`)
          low = Cast <to = 3> (square)
        }"""),
    "normalized_weights": (17, {"v": [3, 2, 2], "g": [3, 1, 1]}, """
        (float[batch, 2, time] x) => (float[] y) {
          norm = ReduceL2 <axes = [1, 2]> (v)
          direction = Div(v, norm)
          w = Mul(direction, g)
          y = Conv(x, w)
        }"""),
    "formulas": (17, {"scale": [4], "offset": [4], "table": [3, 4]}, """
        (float[batch, time, 4] x) => (float[] y) {
          mean = ReduceMean <axes = [-1]> (x)
          d = Sub(x, mean)
          squares = Pow(d, `2.0`)
          variance = ReduceMean <axes = [-1]> (squares)
          safe = Add(variance, `0.001`)
          spread = Sqrt(safe)
          unit = Div(d, spread)
          scaled = Mul(unit, scale)
          n = Add(scaled, offset)
          cube = Pow(n, `3.0`)
          small = Mul(`0.044715`, cube)
          cubic = Add(n, small)
          inner = Mul(cubic, `0.7978845608`)
          odd = Tanh(inner)
          gate = Add(`1.0`, odd)
          half = Mul(n, `0.5`)
          g = Mul(half, gate)
          shifted = Add(g, `3.0`)
          clipped = Clip(shifted, `0.0`, `6.0`)
          six = Mul(g, clipped)
          h = Div(six, `6.0`)
          floored = Max(`0.0`, h)
          largest = ReduceMax <axes = [-1]> (x)
          wide = Mul(largest, `3.0`)
          ids = Cast <to = 7> (wide)
          hits = Equal(ids, `[0,1,2]`)
          hot = Cast <to = 1> (hits)
          rows = MatMul(hot, table)
          y = Add(floored, rows)
        }"""),
    "opset_7": (7, {}, """
        (float[batch, 2, 3, 4] x) => (float[] y, float[] top) {
          padded = Pad <pads = [0, 0, 1, 0, 0, 0, 0, 2], value = 0.5> (x)
          part = Slice <axes = [3], starts = [1], ends = [-1]> (padded)
          clipped = Clip <min = -0.7> (part)
          wide = Upsample <mode = "linear", scales = [1.0, 1.0, 2.0, 1.5]> (clipped)
          y = LRN <size = 3, alpha = 0.5> (wide)
          top, order = TopK <k = 2> (x)
        }"""),
    "causal": (17, {"a": [3, 2, 3], "b": [3, 3, 2], "c": [1, 3, 1], "d": [3, 2, 1]}, """
        (float[batch, 2, time] x) => (float[] y) {
          padded = Pad(x, `[0,0,4,0,0,0]`)
          h = Conv <dilations = [2]> (padded, a)
          both = Conv <pads = [1, 1]> (h, b)
          chomped = Slice(both, `[0]`, `[-1]`, `[2]`)
          bent = Tanh(chomped)
          length = Shape <start = 2> (bent)
          back = Neg(length)
          recent = Slice(padded, back, `[9223372036854775807]`, `[2]`)
          skip = Conv(recent, d)
          joined = Add(bent, skip)
          y = Conv(joined, c)
        }"""),
}  # fmt: skip


def sketched(opset: int, weights: dict[str, list[int]], text: str) -> onnx.ModelProto:
    arrays = {name: RANDOM.normal(size=shape).astype("f") for name, shape in weights.items()}
    names: dict[str, str] = {}

    def constant(match: re.Match[str]) -> str:
        name = names.setdefault(match[1], f"k{len(names)}")
        numbers = np.array(match[1].strip("[]").split(","), "f" if "." in match[1] else np.int64)
        arrays[name] = numbers if "[" in match[1] else numbers.reshape(())
        return name

    head = f'<ir_version: 9, opset_import: ["": {opset}, "local": 1]> sketch '
    model = onnx.parser.parse_model(head + re.sub("`(.*?)`", constant, text))
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in arrays.items())
    model.metadata_props.add(key="author", value="tickgraph")
    return model


def from_scikit_learn() -> Iterator[tuple[str, onnx.ModelProto]]:
    from skl2onnx import to_onnx
    from sklearn import linear_model, neural_network, pipeline, preprocessing

    x = RANDOM.normal(size=(60, 4)).astype("f")
    y = 2 * x[:, :3].argmax(1) + 1
    for name, steps in {
        "perceptron": [
            preprocessing.StandardScaler(),
            neural_network.MLPClassifier([5], solver="lbfgs", random_state=0),
        ],
        "logistic": [preprocessing.Normalizer(), linear_model.LogisticRegression()],
        "ridge": [linear_model.Ridge()],
    }.items():
        yield f"sklearn_{name}", to_onnx(pipeline.make_pipeline(*steps).fit(x, y), x[:1], name=name)


def from_keras() -> Iterator[tuple[str, onnx.ModelProto]]:
    import keras

    keras.utils.set_random_seed(0)
    for name, time in ("keras_gru", None), ("keras_gru_fixed", 8):
        layers = [keras.layers.GRU(3, return_sequences=True), keras.layers.Dense(2)]
        model = keras.Sequential([keras.Input((time, 2), name="x"), *layers])
        model(np.zeros((1, 8, 2), "f"))
        with tempfile.TemporaryDirectory() as folder:
            model.export(f"{folder}/model.onnx", format="onnx", verbose=False)
            yield name, onnx.load(f"{folder}/model.onnx")


def as_table(output: Any) -> Any:  # noqa: ANN401
    return [list(row.values()) for row in output] if isinstance(output, list) else output


def write(name: str, model: onnx.ModelProto) -> None:
    onnx.save(model, FOLDER / f"{name}.onnx")
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (given,) = session.get_inputs()
    arrays = {}
    for batch, time in (1, 8), (3, 13):
        shape = [batch, *(size if isinstance(size, int) else time for size in given.shape[1:])]
        # The two runs take different branches.
        x = (RANDOM.normal(size=shape) + (batch - 2) / 2).astype("f")
        results = zip(session.get_outputs(), session.run(None, {given.name: x}), strict=True)
        arrays[f"{batch}/{given.name}"] = x
        arrays |= {f"{batch}/{y.name}": np.array(as_table(values), "f") for y, values in results}
    safetensors.numpy.save_file(arrays, FOLDER / f"{name}.safetensors")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name, sketch in SKETCHES.items():
        write(name, sketched(*sketch))
    for name, model in (*from_scikit_learn(), *from_keras()):
        write(name, model)


if __name__ == "__main__":
    main()
