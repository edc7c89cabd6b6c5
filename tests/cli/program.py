"""What the tests of the program share. The variable TICKGRAPH is its path."""

import csv
import io
import json
import math
import os
import random
import struct
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ["TICKGRAPH"]).resolve())
CENTRES = {"ash": (100, 0), "birch": (110, 2), "cedar": (120, 0)}

TREES = """\
params:
  epochs: 3
  units: 8
data:
  train: trees.csv
  target_columns: kind
  split: {validation: 0.25}
  standardize: true
model:
  - Linear: {name: hidden, units: ${units}, activation: tanh}
  - Linear: {name: head, units: 3}
optimizer:
  Adam: {learning_rate: 0.05}
training:
  batch_size: 16
stop:
  epochs: ${epochs}
"""
KINDS = list(CENTRES)
RAW = TREES.replace("standardize: true", "divide_by: 50").replace(
    "batch_size: 16", "keep_every_epoch: true"
)


def trees(count: int, seed: int = 0) -> str:
    """Three classes that overlap a little, as CSV."""
    noise = random.Random(seed)
    lines = ["height,width,kind"]
    for row in range(count):
        kind, (height, width) = list(CENTRES.items())[row % 3]
        lines.append(f"{noise.gauss(height, 3):.2f},{noise.gauss(width, 0.6):.2f},{kind}")
    return "\n".join(lines) + "\n"


def table(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def weights(path: str) -> dict[str, list[float]]:
    """The float arrays of a safetensors file, flat."""
    content = Path(path).read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    arrays = {}
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            data = content[start + first : start + last]
            arrays[name] = list(struct.unpack(f"<{len(data) // 4}f", data))
    return arrays


def affine(x: Sequence[float], weight: Sequence[float], bias: Sequence[float]) -> list[float]:
    units = len(bias)
    return [bias[j] + sum(v * weight[i * units + j] for i, v in enumerate(x)) for j in range(units)]


class ProgramTest(unittest.TestCase):
    """Each test runs in a new folder that holds trees.csv and trees.yaml."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, ROOT)
        os.chdir(folder.name)
        Path("trees.csv").write_text(trees(120))
        Path("trees.yaml").write_text(TREES)

    def call(self, *words: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [PROGRAM, *words],
            capture_output=True,
            text=True,
            env=os.environ | variables,
            timeout=300,
        )

    def output(self, *words: str, **variables: str) -> str:
        done = self.call(*words, **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def json(self, *words: str) -> Json:
        return json.loads(self.output(*words, "--json"))

    def train(self, text: str = TREES, *words: str, out: str = "run") -> Json:
        Path("given.yaml").write_text(text)
        return self.json("train", "given.yaml", "--out", out, "--threads", "1", *words)

    def refused(self, words: Sequence[str], *parts: str, status: int = 1) -> None:
        done = self.call(*words)
        self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
        for part in parts:
            self.assertIn(part, done.stderr)

    def mistake(self, text: str, *parts: str) -> None:
        """The file is refused with these words, before the run's folder exists."""
        Path("bad.yaml").write_text(text)
        self.refused(["train", "bad.yaml", "--out", "never"], *parts)
        self.assertFalse(Path("never").exists())

    def close(self, got: Sequence[float], wanted: Sequence[float], within: float = 1e-5) -> None:
        self.assertTrue(wanted)
        for a, b in zip(got, wanted, strict=True):
            self.assertAlmostEqual(a, b, delta=within * max(1, abs(b)))

    def metrics(self, channel: str, run: str = "run") -> list[float]:
        rows = table(Path(run, "metrics.csv").read_text())
        return [float(row[channel] or "nan") for row in rows]


class WithRun(ProgramTest):
    """With a finished run, and new rows whose scores are worked out here."""

    def setUp(self) -> None:
        super().setUp()
        self.summary = self.train(RAW)
        Path("new.csv").write_text(trees(20, seed=1))
        self.rows = table(trees(20, seed=1))

    def scores(self, model: str = "run/best.safetensors") -> list[list[float]]:
        w = weights(model)
        scores = []
        for row in self.rows:
            x = [float(row["height"]) / 50, float(row["width"]) / 50]
            hidden = [math.tanh(z) for z in affine(x, w["hidden.weight"], w["hidden.bias"])]
            scores.append(affine(hidden, w["head.weight"], w["head.bias"]))
        return scores

    def check_predictions(self, text: str, model: str = "run/best.safetensors") -> None:
        for row, scores in zip(table(text), self.scores(model), strict=True):
            self.close([float(row[f"output_{k}"]) for k in range(3)], scores)
            self.assertEqual(row["predicted"], KINDS[scores.index(max(scores))])
