#!/usr/bin/env python3
"""Builds the libFuzzer targets with Clang, ASan and UBSan, and runs them.

A target is a file tests/fuzz/NAME_fuzzer.cpp that defines `fuzz`. Its comment "// Seeds: GLOB..."
names its first inputs, and "// Sources: GLOB..." any library files beyond the containers'. With
"// Links: ARGUMENT...", only those sources are instrumented, and the rest comes from the libraries
named there, such as an up-to-date build/libtickgraph.a.
Corpora and findings stay in build-fuzz/; `build-fuzz/NAME FINDING` repeats one.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-fuzz"
TARGETS = {
    path.name.removesuffix("_fuzzer.cpp"): path
    for path in sorted(ROOT.glob("tests/fuzz/*_fuzzer.cpp"))
}
LIBRARY = [
    "src/core/error.cpp",
    "src/core/shape.cpp",
    "src/formats/*.cpp",
    "src/formats/system/attributes_linux.cpp",
    "src/formats/system/posix.cpp",
    "src/formats/text/*.cpp",
]
FLAGS = "-std=c++20 -O1 -gline-tables-only -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"


def expand(patterns: list[str]) -> list[Path]:
    return sorted({path for pattern in patterns for path in ROOT.glob(pattern)})


def words(target: str, label: str) -> list[str]:
    """What follows this label in the target's comments."""
    lines = TARGETS[target].read_text().splitlines()
    prefix = f"// {label}:"
    return [word for line in lines if line.startswith(prefix) for word in line.split()[2:]]


def object_of(source: Path) -> str:
    return "_".join(source.relative_to(ROOT).with_suffix(".o").parts)


def build(targets: list[str], jobs: int) -> None:
    compiler = os.environ.get("CXX") or shutil.which("clang++-16") or "clang++"
    command = f"{compiler} {FLAGS} -fsanitize=fuzzer,address,undefined"
    # The instrumented objects come first, and so win over their twins in a unity build's library.
    link = f"{command} -Wl,--allow-multiple-definition"
    includes = "-I.. -I../include -I../src -I../tests"
    lines = [
        f"rule compile\n  command = {command} {includes} -MD -MF $out.d -c $in -o $out",
        "  depfile = $out.d",
        "rule archive\n  command = rm -f $out && ar rcs $out $in",
        f"rule link\n  command = {link} $in $flags -lzip -lz -lutf8proc -o $out",
    ]
    sources: set[Path] = set()
    for target in targets:
        own = [TARGETS[target], ROOT / "tests/fuzz/entry.cpp"]
        links = words(target, "Links")
        library = expand(words(target, "Sources") + ([] if links else LIBRARY))
        sources.update(own, library)
        lines.append(f"build {target}.a: archive {' '.join(map(object_of, library))}")
        files = [*map(object_of, own), *(map(object_of, library) if links else [f"{target}.a"])]
        files += [f"../{word}" for word in links if not word.startswith("-")]
        lines.append(f"build {target}: link {' '.join(files)}")
        lines.append(f"  flags = {' '.join(word for word in links if word.startswith('-'))}")
    lines += [
        f"build {object_of(source)}: compile ../{source.relative_to(ROOT)}"
        for source in sorted(sources)
    ]
    BUILD.mkdir(exist_ok=True)
    (BUILD / "build.ninja").write_text("\n".join(lines) + "\n")
    subprocess.run(["ninja", "-C", BUILD, f"-j{jobs}"], check=True)


def run(target: str, seconds: int) -> bool:
    corpus = BUILD / f"{target}-corpus"
    corpus.mkdir(exist_ok=True)
    for seed in expand(words(target, "Seeds")):
        shutil.copy(seed, corpus)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-malloc_limit_mb=64", "-max_len=4096"]
    findings = f"-artifact_prefix={BUILD}/{target}-"
    return subprocess.run([BUILD / target, corpus, findings, *limits], check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=int, default=120, help="for each; 0 only builds")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="for the build")
    arguments = parser.parse_args()
    targets = arguments.targets or list(TARGETS)
    if unknown := set(targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    build(targets, arguments.jobs)
    failed = [name for name in targets if arguments.seconds and not run(name, arguments.seconds)]
    if failed:
        print(f"findings in {BUILD}: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
