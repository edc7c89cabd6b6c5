#!/usr/bin/env python3
"""Runs the node tests of the onnx package, and counts those that pass, are refused or are wrong.

scripts/check-onnx-nodes.sh [--write] [--why] installs what this needs, and starts it.

A node test passes its weights, shapes and axes as inputs, where a real model has initializers. So
each runs with its first n inputs kept and the others made initializers, for every n. It is wrong
if any of those runs gives another result than the test expects. Otherwise it has passed if a run
with an input did, and has passed "on constants" if only the run without inputs did.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.numpy
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase

MANUAL = Path(__file__).resolve().parent.parent / "docs/onnx-operators.md"
VERDICTS = ["passed", "on constants", "refused", "wrong"]
FIRST_OPSET = 7


def as_array(value: object) -> Any:  # noqa: ANN401
    """None for a sequence or an optional value."""
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic) else None


def lift_opset(model: onnx.ModelProto) -> None:
    """A test has the opset in which its operator last changed, which may be before our first."""
    for opset in model.opset_import:
        if opset.domain == "" and opset.version < FIRST_OPSET:
            schemas = (onnx.defs.get_schema(node.op_type, FIRST_OPSET) for node in model.graph.node)
            if all(schema.since_version <= opset.version for schema in schemas):
                opset.version = FIRST_OPSET


def write_runs(case: TestCase, folder: Path) -> dict[int, Path]:
    """By the number of inputs that stay inputs."""
    arrays = [as_array(value) for value in case.data_sets[0][0]]
    plain = all(array is not None for array in arrays)
    runs = {}
    for kept in range(0 if plain else len(arrays), len(arrays) + 1):
        model = onnx.ModelProto()
        model.CopyFrom(case.model)
        lift_opset(model)
        named = [(info.name, array) for info, array in zip(model.graph.input, arrays, strict=True)]
        del model.graph.input[kept:]
        model.graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in named[kept:])
        runs[kept] = folder / f"{case.name}.{kept}.onnx"
        onnx.save(model, runs[kept])
        inputs = {
            name: np.array(array, np.float64, order="C")
            for name, array in named[:kept]
            if array is not None and array.dtype.kind in "biuf"
        }
        safetensors.numpy.save_file(inputs, runs[kept].with_suffix(".in"))
    return runs


def is_right(case: TestCase, results: dict[str, Any]) -> bool:
    for info, value in zip(case.model.graph.output, case.data_sets[0][1], strict=True):
        ours, expected = results[info.name], as_array(value)
        if expected is None or ours.shape != expected.shape:
            return False
        exact = expected.dtype.kind in "biu"
        rtol, atol = (0, 0) if exact else (case.rtol, case.atol)
        if not np.allclose(ours, expected.astype(np.float64), rtol, atol, equal_nan=True):
            return False
    return True


def judge(case: TestCase, runs: dict[int, Path]) -> str:
    ran = {kept: out for kept, run in runs.items() if (out := run.with_suffix(".out")).exists()}
    if not all(is_right(case, safetensors.numpy.load_file(out)) for out in ran.values()):
        return "wrong"
    if not ran:
        return "refused"
    return "passed" if max(ran) > 0 or max(runs) == 0 else "on constants"


def report(total: Counter[str], operators: dict[str, Counter[str]]) -> str:
    counts = ", ".join(f"{total[verdict]} {verdict}" for verdict in VERDICTS)
    lines = [f"Of the {total.total()} node tests of onnx {onnx.__version__}: {counts}.", ""]
    lines += ["| Operator | Passed | On constants | Refused | Wrong |", "|---|--:|--:|--:|--:|"]
    for name, own in sorted(operators.items()):
        if own["refused"] < own.total():
            lines.append(f"| {name} | {' | '.join(str(own[verdict]) for verdict in VERDICTS)} |")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="tests/formats/run_onnx in a build folder")
    parser.add_argument("--write", action="store_true", help="put the table into the manual")
    parser.add_argument("--why", action="store_true", help="print why each test is refused")
    arguments = parser.parse_args()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases(None)

    total: Counter[str] = Counter()
    operators: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        all_runs = [write_runs(case, Path(folder)) for case in cases]
        subprocess.run([arguments.program, folder], check=True)
        for case, runs in zip(cases, all_runs, strict=True):
            verdict = judge(case, runs)
            total[verdict] += 1
            if len(case.model.graph.node) == 1 and "_expanded" not in case.name:
                operators[case.model.graph.node[0].op_type][verdict] += 1
            if verdict == "wrong":
                print(f"wrong: {case.name}", file=sys.stderr)
            if verdict == "refused" and arguments.why:
                reason = runs[min(runs)].with_suffix(".error").read_text().split(".onnx: ")[-1]
                print(f"{case.name}: {' '.join(reason.split())}", file=sys.stderr)

    table = report(total, operators)
    print(table.splitlines()[0])
    if arguments.write:
        marked = r"(?s)(<!-- node tests -->\n).*?(<!-- end of node tests -->)"
        MANUAL.write_text(re.sub(marked, rf"\1{table}\n\2", MANUAL.read_text()))
    return 1 if total["wrong"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
