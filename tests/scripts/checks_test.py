#!/usr/bin/env python3
"""The checks that guard the project must themselves be able to fail."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from lint.layers import violations  # noqa: E402


class InEmptyFolder(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, ROOT)
        os.chdir(folder.name)


class Layers(InEmptyFolder):
    def allows(self, file: str, header: str, spelled: str) -> bool:
        for name, text in [(header, ""), (file, f"#include {spelled}\n")]:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        return not list(violations(Path(file)))

    def test_a_layer_may_include_an_earlier_one(self) -> None:
        assert self.allows("modules/a.cpp", "src/kernels/b.hpp", '"kernels/b.hpp"')

    def test_a_later_layer_is_refused_however_it_is_spelled(self) -> None:
        header = "include/tickgraph/graph/b.hpp"
        assert not self.allows("src/core/a.cpp", header, "<tickgraph/graph/b.hpp>")
        assert not self.allows("src/core/b.cpp", "src/graph/b.hpp", '"../graph/b.hpp"')

    def test_the_graph_knows_no_concrete_module(self) -> None:
        header = "include/tickgraph/modules/b.hpp"
        assert not self.allows("src/graph/a.cpp", header, '"tickgraph/modules/b.hpp"')

    def test_a_public_header_includes_no_private_one(self) -> None:
        assert not self.allows("include/tickgraph/graph/a.hpp", "src/core/b.hpp", '"core/b.hpp"')


class Count(InEmptyFolder):
    CASES = "[doctest] test cases: 7 | 7 passed | 0 failed | 0 skipped"

    def count(self, programs: list[tuple[str, str]], test_status: int) -> tuple[str, int]:
        lines = [json.dumps({"result": result, "stdout": text}) for result, text in programs]
        Path("tests").write_text("\n".join(lines))
        Path("lint").write_text("lint: 2 passed, 0 failed, 0 skipped\n")
        command = [sys.executable, ROOT / ".ci/count.py", "lint", "0", "tests", str(test_status)]
        result = subprocess.run(command, capture_output=True, text=True)
        return result.stdout.strip(), result.returncode

    def test_cases_programs_and_checks_add_up(self) -> None:
        assert self.count([("OK", self.CASES), ("OK", "")], 0) == ("10 passed, 0 failed", 0)

    def test_a_crash_after_the_last_case_fails(self) -> None:
        assert self.count([("FAIL", self.CASES)], 1) == ("9 passed, 1 failed", 1)

    def test_a_failed_build_fails(self) -> None:
        assert self.count([], 1) == ("2 passed, 1 failed", 1)


if __name__ == "__main__":
    unittest.main()
