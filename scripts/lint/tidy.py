"""Runs clang-tidy cheaply.

Nearly all of its time goes into the headers of xtensor and the standard library. So the files of
a folder are checked several to a translation unit, and a file that has passed is not checked again
until it, a header of ours that it includes, its flags or the tools change.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lint import Outcome
from lint.includes import closure

TIDY = "clang-tidy-16"
UNIT_SIZE = 16
STANDS_ALONE = re.compile(r"^\s*(int main\(|#\s*define )", re.MULTILINE)
ERROR = re.compile(r"^(.+?):\d+:\d+: error: ", re.MULTILINE)
ABSENT_HEADER = re.compile(r"error: '(?!tickgraph/)(.+)' file not found")


def read_flags(build: Path) -> dict[Path, tuple[str, ...]]:
    """Each source's flags that bear on its meaning, with paths as seen from the build folder."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        command = entry["command"].replace("-isystem ", "-isystem")
        flags[Path(os.path.relpath(build / entry["file"]))] = tuple(
            word
            for word in shlex.split(command)
            if word.startswith(("-I", "-isystem", "-D", "-std", "-W", "-m", "-fopenmp"))
            and not word.endswith(".p")  # Meson's folder for one target's objects
        )
    return flags


class Tidy:
    def __init__(self, build: Path, cache: Path) -> None:
        self.build = build
        self.cache = cache
        self.flags = read_flags(build)
        libraries = json.loads((build / "meson-info/intro-dependencies.json").read_text())
        self.tools = (
            subprocess.check_output([TIDY, "--version"], text=True),
            Path(".clang-tidy").read_text(),
            sorted({(library["name"], library["version"]) for library in libraries}),
        )
        cache.mkdir(parents=True, exist_ok=True)

    def check(self, files: list[Path], tree: list[Path], jobs: int) -> Iterator[Outcome]:
        """Checks `files`. A header is checked through a source of `tree` that includes it."""
        groups = defaultdict(list)
        for file in self.sources_for(files, tree):
            if self.stamp(file).exists():
                yield Outcome(f"clang-tidy {file}", "passed")
            elif file not in self.flags or STANDS_ALONE.search(file.read_text()):
                groups[file, self.flags_of(file)].append(file)
            else:
                groups[file.parent, self.flags_of(file)].append(file)
        units = [
            group[start : start + UNIT_SIZE]
            for group in groups.values()
            for start in range(0, len(group), UNIT_SIZE)
        ]
        with ThreadPoolExecutor(jobs) as pool:
            for outcomes in pool.map(self.check_unit, sorted(units, key=len, reverse=True)):
                yield from outcomes

    def sources_for(self, files: list[Path], tree: list[Path]) -> list[Path]:
        sources = [file for file in files if file.suffix == ".cpp"]
        built = [file for file in tree if file in self.flags]
        for header in files:
            if not any(header in closure(source) for source in sources):
                users = [source for source in built if header in closure(source)]
                sources.append(min(users, key=lambda user: len(closure(user)), default=header))
        return sources

    def flags_of(self, file: Path) -> tuple[str, ...]:
        """A file outside the build borrows the flags of the nearest one that uses tickgraph."""
        if file in self.flags:
            return self.flags[file]
        neighbour = max(
            (source for source, flags in self.flags.items() if "-I../include" in flags),
            key=lambda source: len(set(source.parents) & set(file.parents)),
        )
        # The file may include private headers, even if its neighbour does not.
        return (*self.flags[neighbour], "-I../src")

    def stamp(self, file: Path) -> Path:
        texts = [(str(path), path.read_bytes()) for path in sorted(closure(file))]
        key = repr((str(file), self.tools, self.flags_of(file), texts))
        return self.cache / hashlib.sha256(key.encode()).hexdigest()

    def run(self, files: list[Path]) -> subprocess.CompletedProcess[str]:
        with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=self.build) as unit:
            unit.writelines(f'#include "{file.resolve()}"\n' for file in files)
            unit.flush()
            alone = len(files) == 1 and files[0].suffix == ".cpp"
            source = files[0] if alone else Path(unit.name)
            command = [TIDY, "--quiet", str(source.resolve()), "--", *self.flags_of(files[0])]
            return subprocess.run(command, cwd=self.build, capture_output=True, text=True)

    def check_unit(self, files: list[Path]) -> list[Outcome]:
        stamps = [self.stamp(file) for file in files]
        result = self.run(files)
        if result.returncode == 0:
            for stamp in stamps:
                stamp.touch()
            return [Outcome(f"clang-tidy {file}", "passed") for file in files]
        if len(files) == 1:
            check = f"clang-tidy {files[0]}"
            # A file outside the build may need a library that is not installed.
            absent = ABSENT_HEADER.search(result.stdout)
            if absent and files[0] not in self.flags and f"<{absent[1]}>" in files[0].read_text():
                return [Outcome(check, "skipped", f"<{absent[1]}> is not installed")]
            return [Outcome(check, "failed", result.stdout or result.stderr)]
        # The error may only be a clash of two files' private names, so a file fails only alone.
        blamed = {(self.build / path).resolve() for path in ERROR.findall(result.stdout)}
        suspects = [file for file in files if file.resolve() in blamed] or files
        others = [file for file in files if file not in suspects]
        units = [[file] for file in suspects] + ([others] if others else [])
        return [outcome for unit in units for outcome in self.check_unit(unit)]
