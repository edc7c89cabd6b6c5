"""Runs every check that applies to the chosen files, and ends with their count."""

import argparse
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from lint import Outcome
from lint.layers import violations
from lint.tidy import Tidy

CPP = (".cpp", ".hpp", ".h")


def source_tree() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True).split("\0")
    return sorted({Path(name) for name in names if Path(name).is_file()})


def run_tool(check: str, command: list[str], files: list[Path]) -> Iterator[Outcome]:
    if files:
        result = subprocess.run([*command, *files], capture_output=True, text=True)
        if result.returncode == 0:
            yield Outcome(check, "passed")
        else:
            yield Outcome(check, "failed", result.stdout + result.stderr)


def quick_checks(files: list[Path]) -> Iterator[Outcome]:
    cpp = [file for file in files if file.suffix in CPP]
    c = [file for file in files if file.suffix == ".c"]
    python = [file for file in files if file.suffix == ".py"]
    shell = [file for file in files if file.suffix == ".sh" or file == Path(".ci/run")]
    typed = [file for file in python if file.parts[0] != "tests"]
    module = [sys.executable, "-m"]
    yield from run_tool("clang-format", ["clang-format-16", "--dry-run", "--Werror"], cpp + c)
    yield from run_tool("ruff check", [*module, "ruff", "check"], python)
    yield from run_tool("ruff format", [*module, "ruff", "format", "--diff"], python)
    yield from run_tool("mypy", [*module, "mypy"], typed)
    yield from run_tool("shellcheck", ["shellcheck", "--external-sources"], shell)
    if cpp:
        faults = [fault for file in cpp for fault in violations(file)]
        yield Outcome("layers", "failed" if faults else "passed", "\n".join(faults))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="*", default=[Path.cwd()])
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    tree = source_tree()
    files = [file for file in tree if any(map(file.resolve().is_relative_to, options.paths))]
    if not files:
        parser.error("the paths hold no file of the source tree")
    cpp = [file for file in files if file.suffix in CPP]
    tidy = Tidy(options.build, options.cache)
    count: Counter[str] = Counter()
    for outcome in chain(quick_checks(files), tidy.check(cpp, tree, options.jobs)):
        count[outcome.status] += 1
        if outcome.status != "passed":
            print(f"{outcome.check} {outcome.status}:\n{outcome.detail.rstrip()}", flush=True)
    print(f"lint: {count['passed']} passed, {count['failed']} failed, {count['skipped']} skipped")
    return 1 if count["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
