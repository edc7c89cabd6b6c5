#!/usr/bin/env python3
"""write_runs.py PROGRAM FOLDER: writes a release's runs, and what that release makes of them."""

import json
import math
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

TREES = """\
params: {epochs: 2}
data:
  train: data.csv
  target_columns: kind
  split: {validation: 0.25}
  standardize: true
model:
  - Linear: {name: hidden, units: 4}
  - BatchNorm: {activation: tanh}
  - Dropout: {rate: 0.25}
  - Linear: {units: 3}
optimizer:
  AdamW: {learning_rate: 0.1, schedule: {cosine: {steps: 40}}}
training:
  batch_size: 9
  keep_every_epoch: true
  lower_rate_on_plateau: {channel: validation.loss, margin: 1, patience: 1, factor: 0.5}
stop:
  epochs: ${epochs}
"""

WAVE = """\
params: {epochs: 1000}
data:
  train: data.csv
  target_columns: level
  window: {length: 6}
  standardize: true
  standardize_targets: true
model:
  - LSTM: {units: 2, last: true}
  - Linear: {units: 1}
optimizer:
  SGD: {learning_rate: 0.0001, momentum: 0.5}
training:
  batch_size: 1
  anneal_momentum: {momentum: 0.8, to_epoch: 5}
stop:
  epochs: ${epochs}
"""


def trees() -> str:
    noise = random.Random(0)
    lines = ["height,soil,kind"]
    for row in range(48):
        kind, soil = [("elm", "sand"), ("ash", "clay"), ("oak", "loam")][row % 3]
        soil = soil if noise.random() < 0.8 else "peat"
        lines.append(f"{noise.gauss(100 + 10 * (row % 3), 4):.1f},{soil},{kind}")
    return "\n".join(lines) + "\n"


def wave() -> str:
    return "level\n" + "".join(f"{50 + 9 * math.sin(step / 3):.1f}\n" for step in range(150))


def record(program: Path, folder: Path, experiment: str, data: str, pauses: bool) -> None:
    def output(*words: str) -> str:
        return subprocess.check_output([program, *words], cwd=folder, text=True)

    folder.mkdir()
    (folder / "experiment.yaml").write_text(experiment)
    (folder / "data.csv").write_text(data)
    train = ["train", "experiment.yaml", "--threads", "1", "--out"]
    with subprocess.Popen([program, *train, "run"], cwd=folder, stderr=subprocess.PIPE) as process:
        for line in process.stderr or []:
            if pauses and line.startswith(b"epoch 1:"):
                process.send_signal(signal.SIGINT)
    if process.returncode != (130 if pauses else 0):
        sys.exit(f"the run in {folder} ended with status {process.returncode}")
    (folder / "predict.csv").write_text(output("predict", "run", "data.csv"))
    (folder / "evaluate.json").write_text(output("evaluate", "run", "data.csv", "--json"))
    results = output("results", "run", "--json")
    (folder / "results.json").write_text(results)

    shutil.copytree(folder / "run", folder / "resumed")
    output(*train, "resumed", "--resume", "--set", f"epochs={json.loads(results)[0]['epochs'] + 2}")
    (folder / "resumed_predict.csv").write_text(
        output("predict", "resumed", "data.csv", "--epoch", "last")
    )
    shutil.copy(folder / "resumed/metrics.csv", folder / "resumed_metrics.csv")
    shutil.rmtree(folder / "resumed")


def main() -> None:
    program, folder = (Path(word).resolve() for word in sys.argv[1:])
    # A run names the folder of its data, which a later release must not need.
    with tempfile.TemporaryDirectory() as scratch:
        record(program, Path(scratch, "finished"), TREES, trees(), pauses=False)
        record(program, Path(scratch, "paused"), WAVE, wave(), pauses=True)
        shutil.copytree(scratch, folder, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
