#!/usr/bin/env python3
"""Turns the C++ blocks of Markdown pages into doctest cases. CONTRIBUTING.md has the rules."""

import argparse
import json
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(
    r"^[ \t]*(?:```(?:cpp|c\+\+)|(?P<hidden><!-- cpp))(?P<words>(?: [^\n]*)?)\n"
    r"(?P<code>.*?)^[ \t]*(?(hidden)-->|```)"
    r"(?:\s*^```text output\n(?P<output>.*?)^```)?",
    re.MULTILINE | re.DOTALL,
)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
MAIN = re.compile(r"^int main\(", re.MULTILINE)


@dataclass
class Block:
    page: str
    line: int
    words: list[str]
    code: str
    output: str | None

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"

    @property
    def needs(self) -> list[str]:
        return [word.removeprefix("needs=") for word in self.words if word.startswith("needs=")]

    def body(self) -> str:
        """The code without its includes, marked so that the compiler names the page's lines."""
        return f"#line {self.line + 1} {json.dumps(self.page)}\n{INCLUDE.sub('', self.code)}"

    def statements(self) -> str:
        """The body, and a check of what it prints if the page shows that."""
        if self.output is None:
            return self.body()
        check = f"CHECK(printed_.end() == {json.dumps(self.output)});"
        return f"Printed printed_;\n{self.body()}{check}\n"


def read_blocks(page: Path, libraries: list[str]) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    name = page.resolve().relative_to(ROOT).as_posix()
    known = ["new", "global", "norun", *(f"needs={library}" for library in libraries)]
    blocks = []
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        code = textwrap.dedent(match["code"])
        block = Block(name, line, match["words"].split(), code, match["output"])
        if block.output is not None and ("global" in block.words or MAIN.search(code)):
            raise SystemExit(f"{block.place}: only the output of statements can be checked")
        for word in block.words:
            if word not in known:
                raise SystemExit(f"{block.place}: expected one of {', '.join(known)}, got {word}")
        blocks.append(block)
    return blocks


def test_case(name: str, body: str) -> str:
    return f"TEST_CASE_FIXTURE(Sandbox, {json.dumps(name)}) {{\n{body}}}\n"


def program_case(block: Block) -> str:
    # Only the real main may leave out its return, so the return type is deduced.
    code = MAIN.sub("auto program(", block.body())
    runs = "norun" not in block.words and "int main()" in block.code
    call = "run_program(program);\n" if runs else ""
    case = test_case(f"the program at {block.place} {'runs' if runs else 'compiles'}", call)
    return f"namespace line_{block.line} {{\n{code}{case}}}\n"


def sample_case(blocks: list[Block]) -> str:
    # Each block opens a scope, so that it may declare an earlier block's names again.
    body = "".join(
        ("return;\n{\n" if "norun" in b.words else "{\n") + b.statements() for b in blocks
    )
    verb = "compiles" if "norun" in blocks[0].words else "runs"
    return test_case(f"the sample at {blocks[0].place} {verb}", body + "}" * len(blocks))


def translate(blocks: list[Block], missing: list[str]) -> tuple[list[str], str]:
    """The includes and the test cases of one page."""
    includes = []
    parts = []
    samples: list[list[Block]] = [[]]
    for block in blocks:
        if "new" in block.words:
            samples.append([])
        if lacking := [library for library in block.needs if library in missing]:
            name = json.dumps(f"{block.place} needs {' and '.join(lacking)}")
            parts.append(f"TEST_CASE({name} * doctest::skip()) {{}}\n")
            continue
        includes += INCLUDE.findall(block.code)
        if MAIN.search(block.code):
            parts.append(program_case(block))
        elif "global" in block.words:
            parts.append(block.body())
        else:
            samples[-1].append(block)
    parts += [sample_case(sample) for sample in samples if sample]
    return includes, "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, nargs="*", help="without any, lists them")
    parser.add_argument("--found", action="append", default=[], metavar="LIBRARY")
    parser.add_argument("--missing", action="append", default=[], metavar="LIBRARY")
    options = parser.parse_args()
    if not options.pages:
        for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]:
            print(page.relative_to(ROOT).as_posix())
        return
    # All pages make one file, since the headers take far longer to compile than the samples.
    # Ceres brings a CHECK of its own.
    head, body = ['#include "docs/prelude.hpp"', '#pragma push_macro("CHECK")'], []
    for number, page in enumerate(options.pages):
        blocks = read_blocks(page, options.found + options.missing)
        includes, cases = translate(blocks, options.missing)
        head += includes
        body.append(f"namespace page_{number} {{\n{cases}}}")
    print(*head, '#pragma pop_macro("CHECK")', "namespace {", *body, "}", sep="\n")


if __name__ == "__main__":
    main()
