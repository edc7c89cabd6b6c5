"""Which of the project's files a C++ file includes."""

import os
import re
from functools import cache
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
SEARCH_PATH = [Path(folder) for folder in ("include", "src", "tests", "benchmarks", ".")]


@cache
def includes(file: Path) -> list[Path]:
    found = []
    for name in INCLUDE.findall(file.read_text(encoding="utf-8")):
        candidates = (Path(os.path.normpath(place / name)) for place in [file.parent, *SEARCH_PATH])
        if header := next((path for path in candidates if path.is_file()), None):
            found.append(header)
    return found


@cache
def closure(file: Path) -> frozenset[Path]:
    """The file and all that it includes, directly or not."""
    seen = {file}
    pending = [file]
    while pending:
        fresh = set(includes(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return frozenset(seen)
