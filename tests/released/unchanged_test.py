#!/usr/bin/env python3
"""A file that a release wrote is never written anew: the code must go on reading it."""

import hashlib
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent
SUMS = {
    name: digest for digest, name in map(str.split, (HERE / "SHA256SUMS").read_text().splitlines())
}


class Released(unittest.TestCase):
    def test_each_file_has_the_bytes_that_its_release_wrote(self) -> None:
        for name, digest in SUMS.items():
            with self.subTest(name):
                self.assertEqual(hashlib.sha256((TESTS / name).read_bytes()).hexdigest(), digest)

    def test_each_file_of_a_release_has_a_sum(self) -> None:
        files = [*HERE.glob("*.*.*/**/*"), *TESTS.glob("**/version[-_][0-9]*")]
        names = {str(file.relative_to(TESTS)) for file in files if file.is_file()}
        self.assertEqual(names, set(SUMS))


if __name__ == "__main__":
    unittest.main()
