from statistics import geometric_mean

import numpy as np

from harness.arrays import Array
from harness.workload import Data, Figure, Program, Round, Workload
from workloads.published.models import MODELS


def page(random: np.random.Generator, height: int, width: int) -> Array:
    """Rows of dark strokes on white, in which the detector finds text."""
    strokes = random.random((height // 4, width // 2)).repeat(4, 0).repeat(2, 1) < 0.4
    strokes[np.arange(height) % 48 < 28] = False
    return np.broadcast_to(np.where(strokes, -1.0, 1.0), (1, 3, height, width))


def inputs_of(random: np.random.Generator) -> dict[str, list[Array]]:
    """In the order of each file."""
    tone = np.sin(0.1 * np.arange(43844)).reshape(1, -1, 1)
    mask = np.arange(128).reshape(1, -1) < 100
    return {
        "silero": [random.normal(0, 0.1, (1, 576)), np.zeros((2, 1, 128)), np.array(16000.0)],
        "magika": [random.integers(32, 127, (1, 2048)).astype(float)],
        "basic_pitch": [0.5 * tone + random.normal(0, 0.1, tone.shape)],
        "ocr_detect": [page(random, 480, 640)],
        "ocr_turn": [page(random, 48, 192)],
        "ocr_read": [page(random, 48, 320)],
        "minilm": [1.0 * random.integers(1000, 30000, (1, 128)) * mask, 1.0 * mask, 0.0 * mask],
    }


def make_data(random: np.random.Generator) -> Data:
    inputs = inputs_of(random)
    data = Data({})
    for index, model in enumerate(MODELS):
        data.files[f"{index}.onnx"] = model.file().read_bytes()
        data.arrays.update({f"{index}.{i}": x for i, x in enumerate(inputs[model.name])})
    return data


def ratio(figures: Round, name: str, what: str) -> float:
    """Ours over ONNX Runtime's."""
    return figures[name][what] / figures[f"ONNX Runtime {name}"][what]


def speed(name: str) -> Figure:
    return Figure(
        f"{name}, against ONNX Runtime", lambda r: 1 / ratio(r, name, "seconds"), "times", 1.1
    )


def loading(name: str, what: str) -> Figure:
    return Figure(
        f"{name}, {what} over ONNX Runtime's",
        lambda r: ratio(r, name, what),
        "times",
        target=1.5,
        lower_is_better=True,
    )


NAMES = [model.name for model in MODELS]
WORKLOAD = Workload(
    work="Silero VAD, Magika, Basic Pitch, RapidOCR's three and MiniLM, imported and compiled. "
    "Loading lasts until the first result, and its memory is what the process gains at its peak",
    make_data=make_data,
    sides={
        prefix + name: Program(file, {"model": index})
        for index, name in enumerate(NAMES)
        for prefix, file in (("", "tickgraph.cpp"), ("ONNX Runtime ", "onnx_runtime.py"))
    },
    figures=[
        Figure(
            "against ONNX Runtime, geometric mean",
            lambda r: geometric_mean(speed(name).compute(r) for name in NAMES),
            "x",
            aim=2,
        ),
        *map(speed, NAMES),
        *(loading(name, what) for what in ("loading time", "loading memory") for name in NAMES),
    ],
    tolerance=3e-4,  # the deepest models differ by 7e-5 from rounding alone
)
