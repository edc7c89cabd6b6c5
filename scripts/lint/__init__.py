"""The checks behind scripts/lint.sh. Every path is relative to the top of the source tree."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Outcome:
    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""
