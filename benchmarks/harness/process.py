"""A running side. It is stopped between its rounds, so that no idle thread of it can spin."""

import re
import signal
import subprocess
from pathlib import Path

import numpy as np

from harness.arrays import Array
from harness.machine import Limits


class BenchmarkError(Exception):
    pass


class Process:
    def __init__(self, name: str, command: list[str], limits: Limits) -> None:
        self.name = name
        self.descriptions: dict[str, str] = {}
        self.results: dict[str, Array] = {}
        self.figures: dict[str, float] = {}
        self.child = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=limits.environment(),
            preexec_fn=limits.pin,
        )

    def close(self) -> None:
        self.child.kill()
        self.child.wait()

    def wait_until_ready(self) -> None:
        for line in self.child.stdout or []:
            match line.rstrip("\n").split("\t"):
                case ["describe", name, text]:
                    self.descriptions[name] = text
                case ["result", name, values]:
                    self.results[name] = np.array(values.split(), np.float64)
                case ["figure", name, value]:
                    self.figures[name] = float(value)
                case ["ready"]:
                    self.child.send_signal(signal.SIGSTOP)
                    return
        raise BenchmarkError(f"{self.name} ended early, with status {self.child.wait()}")

    def run(self, steps: int) -> dict[str, float]:
        self.child.send_signal(signal.SIGCONT)
        print(steps, file=self.child.stdin, flush=True)
        self.wait_until_ready()
        status = Path(f"/proc/{self.child.pid}/status").read_text()
        peak = 1024 * float(re.findall(r"VmHWM:\s*(\d+)", status)[0])
        return self.figures | {"peak bytes": peak}

    def steps_in(self, seconds: float) -> int:
        """Warms up, and finds how many steps take about that long."""
        if self.run(1)["seconds"] > 10 * seconds:
            return 1
        steps = 1
        while (step_time := self.run(steps)["seconds"]) * steps < seconds / 2:
            steps *= 3
        return max(1, round(seconds / step_time))
