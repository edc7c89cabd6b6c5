#!/usr/bin/env python3
"""Writes tests/formats/fixtures/onnx with PyTorch's two exporters and ONNX Runtime.

pip install torch onnx onnxscript onnxruntime safetensors
scripts/make_onnx_fixtures.py [MODEL...]

NAME.script.onnx comes from the TorchScript exporter and NAME.dynamo.onnx from the torch.export one.
Beside each, a safetensors file has inputs for batches of 1 and 3, such as "3/x", and what ONNX
Runtime makes of them.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import safetensors.numpy
import torch
from torch import Tensor, nn
from torch.nn import functional

FOLDER = Path(__file__).resolve().parent.parent / "tests/formats/fixtures/onnx"


def normed(inputs: int, filters: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, filters, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(filters))


class Wired(nn.Module):
    """Layers by name, and a function of them and the inputs."""

    def __init__(self, function: Callable[..., Any], **layers: nn.Module | nn.Parameter) -> None:
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, *inputs: Tensor) -> object:
        return self.function(self, *inputs)


def perceptron() -> nn.Module:
    shared = nn.Linear(6, 6)
    layers = [nn.Linear(5, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout(), shared, nn.GELU()]
    return nn.Sequential(*layers, shared, nn.LeakyReLU(0.2), nn.Linear(6, 3), nn.LogSoftmax(1))


def resnet() -> nn.Module:
    def run(m: Wired, x: Tensor) -> Tensor:
        x = functional.max_pool2d(m.stem(x).relu(), 3, 2, 1)
        x = (m.second(m.first(x).relu()) + x).relu()
        x = (m.fourth(m.third(x).relu()) + m.shortcut(x)).relu()
        return m.head(functional.adaptive_avg_pool2d(x, 1).flatten(1))

    blocks = {"first": normed(4, 4, 3), "second": normed(4, 4, 3), "third": normed(4, 6, 3, 2)}
    blocks |= {"fourth": normed(6, 6, 3), "shortcut": normed(4, 6, 1, 2)}
    return Wired(run, stem=normed(3, 4, 7, 2), head=nn.Linear(6, 3), **blocks)


def mobilenet() -> nn.Module:
    def run(m: Wired, x: Tensor) -> Tensor:
        x = functional.hardswish(m.stem(x))
        h = functional.silu(m.depthwise(functional.relu6(m.widen(x))))
        gate = m.excite(m.squeeze(functional.adaptive_avg_pool2d(h, 1)).relu())
        x = x + m.narrow(h * functional.hardsigmoid(gate))
        return m.head(x.mean((2, 3)))

    block = {
        "widen": normed(4, 8, 1),
        "depthwise": normed(8, 8, 3, 1, 8),
        "narrow": normed(8, 4, 1),
        "squeeze": nn.Conv2d(8, 2, 1),
        "excite": nn.Conv2d(2, 8, 1),
    }
    return Wired(run, stem=normed(3, 4, 3, 2), head=nn.Linear(4, 3), **block)


def unet() -> nn.Module:
    def run(m: Wired, x: Tensor) -> Tensor:
        top = m.top(x).relu()
        middle = m.group(m.middle(functional.max_pool2d(top, 2, ceil_mode=True))).relu()
        bottom = m.instance(m.bottom(functional.avg_pool2d(middle, 2)))
        up = functional.interpolate(bottom, scale_factor=2, mode="bilinear", align_corners=True)
        up = m.up(torch.cat([middle, up + functional.interpolate(bottom, scale_factor=2)], 1))
        rows, columns = top.shape[2] - up.shape[2], top.shape[3] - up.shape[3]
        up = functional.pad(up, [columns // 2, columns - columns // 2, rows // 2, rows - rows // 2])
        return m.head(torch.cat([top, up], 1)).softmax(1)

    return Wired(
        run,
        top=normed(2, 3, 3),
        middle=nn.Conv2d(3, 4, 3, padding=1, padding_mode="reflect"),
        group=nn.GroupNorm(2, 4),
        bottom=nn.Conv2d(4, 4, 3, padding=2, dilation=2),
        instance=nn.InstanceNorm2d(4, affine=True),
        up=nn.ConvTranspose2d(8, 3, 2, 2),
        head=nn.Conv2d(6, 2, 1),
    )


def audio() -> nn.Module:
    def run(m: Wired, x: Tensor) -> Tensor:
        value, gate = m.up(functional.max_pool1d(m.prelu(m.conv(x)), 2)).chunk(2, 1)
        return m.head((value * gate.sigmoid()).view(x.size(0), -1))

    up = nn.ConvTranspose1d(4, 4, 3, 2, 1, output_padding=1, groups=2)
    return Wired(run, conv=nn.Conv1d(2, 4, 3), prelu=nn.PReLU(4), up=up, head=nn.Linear(16, 2))


def lstm() -> nn.Module:
    core = nn.LSTM(3, 4, 2, batch_first=True)
    return Wired(lambda m, x: m.head(m.core(x)[0]).tanh(), core=core, head=nn.Linear(4, 2))


def lstm_state() -> nn.Module:
    def run(m: Wired, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, ...]:
        y, state = m.core(x, (h, c))
        return y, *state

    return Wired(run, core=nn.LSTM(3, 4, 2, bidirectional=True))


def gru() -> nn.Module:
    def run(m: Wired, tokens: Tensor) -> tuple[Tensor, Tensor]:
        y, h = m.core(m.embedding(tokens))
        return m.head(y[:, -1]), h[-1]

    core = nn.GRU(3, 4, 2, batch_first=True)
    return Wired(run, embedding=nn.Embedding(7, 3), core=core, head=nn.Linear(4, 2))


def bigru() -> nn.Module:
    return Wired(lambda m, x: m.core(x)[0], core=nn.GRU(3, 4, bidirectional=True, batch_first=True))


def rnn() -> nn.Module:
    first, second = nn.RNN(3, 4, 2, bidirectional=True), nn.RNN(8, 2, nonlinearity="relu")
    return Wired(lambda m, x: m.second(m.first(x)[0])[0], first=first, second=second)


def transformer() -> nn.Module:
    layer = nn.TransformerEncoderLayer(8, 2, 12, activation="gelu", batch_first=True)
    return nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)


def language() -> nn.Module:
    """Causal attention over tokens, with the output tied to the embedding."""

    def run(m: Wired, tokens: Tensor) -> Tensor:
        batch, time = tokens.shape
        x = m.embedding(tokens) + m.position(torch.arange(time))
        parts = (p.view(batch, time, 2, 4).transpose(1, 2) for p in m.qkv(m.norm(x)).split(8, 2))
        mixed = functional.scaled_dot_product_attention(*parts, is_causal=True)
        x = x + functional.gelu(mixed.transpose(1, 2).reshape(batch, time, 8), approximate="tanh")
        return functional.linear(x, m.embedding.weight)

    tables = {"embedding": nn.Embedding(7, 8), "position": nn.Embedding(6, 8)}
    return Wired(run, norm=nn.LayerNorm(8), qkv=nn.Linear(8, 24), **tables)


def vision() -> nn.Module:
    """Patches and a class token."""

    def run(m: Wired, x: Tensor) -> Tensor:
        patches = m.patches(x).flatten(2).transpose(1, 2)
        return m.layer(torch.cat([m.token.expand(x.shape[0], -1, -1), patches], 1))[:, 0]

    layer = nn.TransformerEncoderLayer(4, 2, 6, batch_first=True, norm_first=True)
    token = nn.Parameter(torch.randn(1, 1, 4))
    return Wired(run, patches=nn.Conv2d(2, 4, 2, 2), token=token, layer=layer)


def padded() -> nn.Module:
    """Attention that leaves out the keys whose token is 0."""

    def run(m: Wired, tokens: Tensor) -> Tensor:
        return m.layer(m.embedding(tokens), src_key_padding_mask=tokens == 0)

    layer = nn.TransformerEncoderLayer(4, 2, 6, batch_first=True)
    return Wired(run, embedding=nn.Embedding(7, 4), layer=layer)


def masked() -> nn.Module:
    """Positions and a mask that are indexed by the free sizes, as in BERT."""

    def run(m: Wired, tokens: Tensor) -> Tensor:
        rows, steps = torch.arange(tokens.shape[0]), torch.arange(tokens.shape[1])
        x = m.embedding(tokens) + m.position[: tokens.shape[1]]
        seen = (tokens > 0)[rows[:, None, None, None], steps[None, None, None, :]]
        heads = x.unflatten(2, (2, 2)).transpose(1, 2)
        return functional.scaled_dot_product_attention(heads, heads, heads, seen)

    return Wired(run, embedding=nn.Embedding(7, 4), position=nn.Parameter(torch.randn(9, 4)))


@dataclass
class Case:
    make: Callable[[], nn.Module]
    inputs: dict[str, list[int | str]]  # An input named "tokens" has whole numbers.
    opset: int = 17  # For the TorchScript exporter. The other keeps its default.
    outputs: list[str] = field(default_factory=lambda: ["y"])


STATE: list[int | str] = [4, "batch", 4]
CASES = [
    Case(perceptron, {"x": ["batch", 5]}, 11),
    Case(resnet, {"x": ["batch", 3, 14, 18]}, 13),
    Case(mobilenet, {"x": ["batch", 3, 8, 6]}, 14),
    Case(unet, {"x": ["batch", 2, 11, 7]}, 11),
    Case(audio, {"x": ["batch", 2, 10]}),
    Case(lstm, {"x": ["batch", "time", 3]}),
    Case(lstm_state, {"x": [5, "batch", 3], "h": STATE, "c": STATE}, 11, ["y", "hn", "cn"]),
    Case(gru, {"tokens": ["batch", "time"]}, 14, ["y", "last"]),
    Case(bigru, {"x": ["batch", 5, 3]}),
    Case(rnn, {"x": [5, "batch", 3]}),
    Case(transformer, {"x": ["batch", "time", 8]}, 14),
    Case(language, {"tokens": ["batch", 5]}, 20),
    Case(vision, {"x": ["batch", 2, 4, 4]}),
    Case(padded, {"tokens": ["batch", 5]}),
    Case(masked, {"tokens": ["batch", "time"]}),
]


def draw(case: Case, batch: int) -> dict[str, Tensor]:
    sizes: dict[int | str, int] = {"batch": batch, "time": 5}
    shapes = {name: [sizes.get(size, size) for size in axes] for name, axes in case.inputs.items()}
    inputs = {name: torch.randn(shape) for name, shape in shapes.items()}
    if "tokens" in inputs:
        inputs["tokens"] = torch.randint(1, 7, shapes["tokens"])
        inputs["tokens"][0, -2:] = 0
    return inputs


def export(case: Case, model: nn.Module, path: Path, dynamo: bool) -> None:
    free = {
        name: {axis: size for axis, size in enumerate(axes) if isinstance(size, str)}
        for name, axes in case.inputs.items()
    }
    options: dict[str, Any] = {"opset_version": case.opset, "dynamic_axes": free}
    if dynamo:
        options = {"dynamic_shapes": (tuple(free.values()),), "external_data": False}
    names = {"input_names": list(case.inputs), "output_names": case.outputs}
    sample = tuple(draw(case, 2).values())
    torch.onnx.export(model, sample, path, dynamo=dynamo, verbose=False, **names, **options)

    # Stack traces would be most of the file, and hold this machine's paths.
    proto = onnx.load(path)
    graph = proto.graph
    for part in [graph, *graph.node, *graph.input, *graph.output, *graph.initializer]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    onnx.save(proto, path)


def write(case: Case) -> None:
    torch.manual_seed(0)
    model = Wired(lambda m, *inputs: m.net(*inputs), net=case.make()).eval()
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():  # So that no scale is 1 and no offset 0.
            tensor += 0.2 * torch.rand_like(tensor) - (0 if "running_var" in name else 0.1)
    for exporter in ["script", "dynamo"]:
        path = FOLDER / f"{case.make.__name__}.{exporter}.onnx"
        export(case, model, path, exporter == "dynamo")
        session = onnxruntime.InferenceSession(path)
        arrays: dict[str, Any] = {}
        for batch in [1, 3]:
            values = {name: tensor.numpy() for name, tensor in draw(case, batch).items()}
            values |= dict(zip(case.outputs, session.run(case.outputs, values), strict=True))
            arrays |= {f"{batch}/{name}": array for name, array in values.items()}
        safetensors.numpy.save_file(arrays, path.with_suffix(".safetensors"))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for chosen in CASES:
        if chosen.make.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            write(chosen)
