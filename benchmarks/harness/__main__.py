"""Times workloads beside their peers, and writes results.md and results.svg."""

import argparse
import importlib
import os
import signal
import sys
from pathlib import Path

from harness import build, machine
from harness.chart import chart
from harness.measure import Schedule, measure
from harness.process import BenchmarkError
from harness.report import markdown
from harness.workload import Workload

FULL = Schedule(rounds=21, seconds=0.3)
QUICK = Schedule(rounds=5, seconds=0.08)


def parse_options() -> argparse.Namespace:
    known = sorted(file.parent.name for file in build.WORKLOADS.glob("*/workload.py"))
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh", description=__doc__)
    parser.add_argument("workloads", nargs="*", default=known, help=f"of {', '.join(known)}")
    parser.add_argument("--quick", action="store_true", help="a few seconds a workload")
    parser.add_argument("--threads", type=int, default=1, help="for every side (default: 1)")
    parser.add_argument(
        "--instruction-set", choices=machine.instruction_sets(), help="limits the peers too"
    )
    parser.add_argument("--out", type=Path, help="the results' folder (default: build/benchmarks)")
    parser.add_argument("--build-only", action="store_true", help="time nothing")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.workloads if name not in known]:
        parser.error(f"the workloads are {', '.join(known)}; got {', '.join(unknown)}")
    if not 1 <= options.threads <= cores:
        parser.error(f"--threads must be from 1 to this machine's {cores}, got {options.threads}")
    return options


def main() -> int:
    # Unwinding ends the sides, which would otherwise stay behind, stopped.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    options = parse_options()
    limits = machine.Limits(options.threads, options.instruction_set)
    schedule = QUICK if options.quick else FULL
    workloads: dict[str, Workload] = {
        name: importlib.import_module(f"workloads.{name}.workload").WORKLOAD
        for name in options.workloads
    }
    files = {
        name: {
            label: (build.WORKLOADS / name / side.file).resolve()
            for label, side in workload.sides.items()
        }
        for name, workload in workloads.items()
    }
    every_file = {file for sides in files.values() for file in sides.values()}
    if missing := [file for file in every_file if not file.exists()]:
        raise SystemExit(f"a workload names {missing[0]}, which does not exist")
    print("Building", file=sys.stderr)
    commands = build.commands(options.build, every_file, options.instruction_set)
    if options.build_only:
        return 0

    measurements = []
    for name, workload in workloads.items():
        print(f"Running {name}", file=sys.stderr)
        sides = {label: commands[file] for label, file in files[name].items() if file in commands}
        try:
            measurements.append(measure(name, workload, sides, limits, schedule))
        except BenchmarkError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
    if not measurements:
        return 1

    threads = f"{limits.threads} thread{'s' if limits.threads > 1 else ''}"
    conditions = {
        "Processor": machine.processor(),
        "Limits": f"{threads}, {limits.instruction_set or 'any instruction set'}",
        "Rounds": f"{schedule.rounds} of {schedule.seconds} s a side",
        "tickgraph": build.introspect(options.build, "projectinfo")["version"],
    }
    report = markdown(measurements, conditions)
    title = f"How many times as fast tickgraph is: {machine.processor()}, {threads}"
    out = options.out or options.build / "benchmarks"
    out.mkdir(parents=True, exist_ok=True)
    (out / "results.md").write_text(report, encoding="utf-8")
    (out / "results.svg").write_text(chart(measurements, title), encoding="utf-8")
    print(report)
    print(f"Wrote results.md and results.svg in {out}", file=sys.stderr)
    return 0 if len(measurements) == len(workloads) else 1


if __name__ == "__main__":
    sys.exit(main())
