"""Runs one workload: the same data for every side, agreement first, then alternating rounds."""

import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.arrays import Array, write_array
from harness.machine import Limits
from harness.process import BenchmarkError, Process
from harness.workload import Figure, Round, Workload


@dataclass(frozen=True)
class Schedule:
    rounds: int
    seconds: float  # for one side in one round


@dataclass(frozen=True)
class Spread:
    low: float
    median: float
    high: float

    @staticmethod
    def of(values: list[float]) -> "Spread":
        return Spread(*np.percentile(values, [25, 50, 75]).tolist())


@dataclass(frozen=True)
class Measurement:
    name: str
    workload: Workload
    rounds: list[Round]
    difference: float
    descriptions: dict[str, str]

    def seconds(self, side: str) -> Spread | None:
        """None for a side that is not installed."""
        if side not in self.rounds[0]:
            return None
        return Spread.of([figures[side]["seconds"] for figures in self.rounds])

    def value(self, figure: Figure) -> Spread | None:
        """None if it needs a side that is not installed."""
        try:
            return Spread.of([figure.compute(figures) for figures in self.rounds])
        except KeyError as missing:
            if missing.args[0] in self.workload.sides:
                return None
            raise


def check_agreement(results: dict[str, dict[str, Array]], tolerance: float) -> float:
    """The largest difference among the sides' results of one name, relative to their size."""
    by_name = defaultdict(list)
    for side, arrays in results.items():
        if not arrays:
            raise BenchmarkError(f"{side} reports no result to check")
        for name, values in arrays.items():
            by_name[name].append((side, values.ravel()))
    largest = 0.0
    for name, ((first, reference), *others) in by_name.items():
        if not others:
            raise BenchmarkError(f"only {first} has the result '{name}'")
        for side, values in others:
            place = f"{first} and {side} disagree on '{name}'"
            if values.size != reference.size:
                raise BenchmarkError(f"{place}: {reference.size} values against {values.size}")
            scale = np.abs(reference).max() or 1
            difference = float(np.abs(values - reference).max() / scale)
            if not difference <= tolerance:
                raise BenchmarkError(f"{place}: by {difference:.2g}, with {tolerance:g} allowed")
            largest = max(largest, difference)
    return largest


def measure(
    name: str,
    workload: Workload,
    commands: dict[str, list[str]],
    limits: Limits,
    schedule: Schedule,
) -> Measurement:
    data = workload.make_data(np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for array_name, array in data.arrays.items():
            write_array(Path(folder, array_name), array)
        for file_name, content in data.files.items():
            Path(folder, file_name).write_bytes(content)
        sides = []
        for label, command in commands.items():
            settings = {"threads": limits.threads} | workload.sides[label].settings
            words = [str(word) for setting in settings.items() for word in setting]
            own_limits = replace(limits, threads=settings["threads"])
            process = Process(label, [*command, folder, *words], own_limits)
            sides.append(stack.enter_context(closing(process)))
            process.wait_until_ready()

        results = {"the reference": data.expected} if data.expected else {}
        results |= {side.name: side.results for side in sides}
        difference = check_agreement(results, workload.tolerance)

        steps = {side.name: side.steps_in(schedule.seconds) for side in sides}
        rounds = []
        for _ in range(schedule.rounds):
            rounds.append({side.name: side.run(steps[side.name]) for side in sides})
            sides.reverse()
    descriptions = {key: text for side in sides for key, text in side.descriptions.items()}
    return Measurement(name, workload, rounds, difference, descriptions)
