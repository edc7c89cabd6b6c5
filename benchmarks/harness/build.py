"""Builds the C++ sides, and says how each side is started."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from harness.machine import MARCH

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = ROOT / "benchmarks/workloads"


def introspect(build: Path, part: str) -> Any:  # noqa: ANN401
    path = build / f"meson-info/intro-{part}.json"
    return json.loads(path.read_text()) if path.exists() else []


def peer_prefixes() -> list[str]:
    """PyTorch's wheel holds LibTorch. ONNX Runtime's has no headers, so a variable names them."""
    torch = importlib.util.find_spec("torch")
    prefixes = list(torch.submodule_search_locations or []) if torch else []
    if onnx_runtime := os.environ.get("ONNXRUNTIME_ROOT"):
        prefixes.append(str(Path(onnx_runtime).resolve()))
    return prefixes


def programs(build: Path) -> dict[Path, Path]:
    return {
        Path(target["target_sources"][0]["sources"][0]): Path(target["filename"][0])
        for target in introspect(build, "targets")
        if Path(target["defined_in"]).parent == WORKLOADS and target["type"] == "executable"
    }


def run_quietly(command: list[str | Path]) -> None:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(result.stdout + result.stderr)


def commands(build: Path, files: set[Path], instruction_set: str | None) -> dict[Path, list[str]]:
    """The command for each of the sides' files, but for C++ peers that are not installed."""
    options = {
        "benchmarks": True,
        "buildtype": "release",
        "b_sanitize": "none",
        "peer_march": MARCH[instruction_set],
        "peer_prefixes": peer_prefixes(),
    }
    current = {option["name"]: option["value"] for option in introspect(build, "buildoptions")}
    sources = {file for file in files if file.suffix == ".cpp"}
    if not (options.items() <= current.items() and sources <= programs(build).keys()):
        again = ["--reconfigure"] if (build / "build.ninja").exists() else []
        flags = [f"-D{name}={value}" for name, value in options.items()]
        run_quietly(["meson", "setup", *again, *flags, build])

    built = {source: program for source, program in programs(build).items() if source in sources}
    jobs = os.environ.get("JOBS", str(len(os.sched_getaffinity(0))))
    if targets := [program.relative_to(build) for program in built.values()]:
        run_quietly(["ninja", "-C", build, "-j", jobs, *targets])
    return {source: [str(program)] for source, program in built.items()} | {
        file: [sys.executable, "-m", f"workloads.{file.parent.name}.{file.stem}"]
        for file in files - sources
    }
