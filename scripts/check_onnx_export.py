#!/usr/bin/env python3
"""Checks exported models with onnx.checker, and compares ONNX Runtime's results with ours.

pip install onnx onnxruntime safetensors
ninja -C build tests/formats/write_onnx_samples
scripts/check_onnx_export.py build/tests/formats/write_onnx_samples

The models are the rows of the tests' table of modules, delays and Scans of every kind, and the
fixtures from PyTorch after their import.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import safetensors.numpy

FIXTURES = Path(__file__).resolve().parent.parent / "tests/formats/fixtures/onnx"


def check(path: Path) -> None:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    ours = safetensors.numpy.load_file(path.with_suffix(".safetensors"))
    inputs = {
        info.name: ours.pop(f"input{index}").astype(np.float32)
        for index, info in enumerate(session.get_inputs())
    }
    for index, result in enumerate(session.run(None, inputs)):
        expected = ours.pop(f"output{index}").astype(np.float32)
        np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-5, strict=True)
    if ours:
        raise ValueError(f"it lacks {', '.join(ours)}")


def main(program: str) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, FIXTURES, folder], check=True)
        paths = sorted(Path(folder).glob("*.onnx"))
        for path in paths:
            try:
                check(path)
            except Exception as error:  # ONNX Runtime's errors have no narrower base.
                print(f"{path.stem}: {error}", file=sys.stderr)
                failures += 1
    print(f"{len(paths) - failures} of {len(paths)} models pass the checker and give our numbers")
    return 1 if failures or not paths else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
