"""One side of a workload, as a program that the harness drives. side.hpp has the contract."""

import platform
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from harness.arrays import Array, read_array


class Side:
    def __init__(self) -> None:
        self.folder = Path(sys.argv[1])
        self.settings = dict(zip(sys.argv[2::2], map(int, sys.argv[3::2]), strict=True))
        self.describe("Python", platform.python_version())

    def setting(self, name: str) -> int:
        return self.settings[name]

    def array(self, name: str, dtype: DTypeLike = np.float32) -> Array:
        return read_array(self.folder / name).astype(dtype)

    def describe(self, name: str, text: str) -> None:
        print("describe", name, text, sep="\t")

    def result(self, name: str, values: ArrayLike) -> None:
        print("result", name, " ".join(map(str, np.ravel(values).tolist())), sep="\t")

    def figure(self, name: str, value: float) -> None:
        print("figure", name, value, sep="\t")

    def serve(self, step: Callable[[int], object]) -> None:
        done = 0
        print("ready", flush=True)
        for count in map(int, sys.stdin):
            start = time.perf_counter()
            for index in range(done, done + count):
                step(index)
            self.figure("seconds", (time.perf_counter() - start) / count)
            done += count
            print("ready", flush=True)
