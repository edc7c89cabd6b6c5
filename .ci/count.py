"""Adds up the test cases and the lint checks: count.py LINT_LOG STATUS [TEST_LOG STATUS]..."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

DOCTEST = re.compile(r"test cases: +\d+ \| +(\d+) passed \| +(\d+) failed \| +(\d+) skipped")
LINT = re.compile(r"^lint: (\d+) passed, (\d+) failed, (\d+) skipped$", re.MULTILINE)


def tally(pattern: re.Pattern[str], output: str) -> Counter[str]:
    count: Counter[str] = Counter()
    for passed, failed, skipped in pattern.findall(output):
        count.update(passed=int(passed), failed=int(failed), skipped=int(skipped))
    return count


def with_failure(count: Counter[str], failed: bool) -> Counter[str]:
    """A step that failed without counting a failure, say by crashing, counts as one."""
    return count | Counter(failed=int(failed))


def count_tests(log: Path) -> Counter[str]:
    count: Counter[str] = Counter()
    for line in log.read_text().splitlines() if log.exists() else []:
        program = json.loads(line)
        status = {"OK": "passed", "SKIP": "skipped"}.get(program["result"], "failed")
        output = program.get("stdout") or ""
        cases = tally(DOCTEST, output) if DOCTEST.search(output) else Counter([status])
        count += with_failure(cases, status == "failed")
    return count


def main() -> int:
    lint_log, lint_status, *tests = sys.argv[1:]
    count = with_failure(tally(LINT, Path(lint_log).read_text()), lint_status != "0")
    for log, status in zip(tests[::2], tests[1::2], strict=True):
        count += with_failure(count_tests(Path(log)), status != "0")
    if count["skipped"]:
        print(f"Skipped: {count['skipped']}")
    print(f"{count['passed']} passed, {count['failed']} failed")
    return 1 if count["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
