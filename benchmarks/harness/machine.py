"""The processor, and how each library is held to a thread count and an instruction set."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

MARCH = {None: "native", "avx512": "x86-64-v4", "avx2": "x86-64-v3"}
LIMITS = {
    "TICKGRAPH_INSTRUCTION_SET": {"avx512": "avx512", "avx2": "avx2"},
    "OPENBLAS_CORETYPE": {"avx512": "SkylakeX", "avx2": "Haswell"},
    "ATEN_CPU_CAPABILITY": {"avx512": "avx512", "avx2": "avx2"},
    "MKL_ENABLE_INSTRUCTIONS": {"avx512": "AVX512", "avx2": "AVX2"},
    "ONEDNN_MAX_CPU_ISA": {"avx512": "AVX512_CORE", "avx2": "AVX2"},
    "XLA_FLAGS": {"avx512": "--xla_cpu_max_isa=AVX512", "avx2": "--xla_cpu_max_isa=AVX2"},
}


def cpu_field(name: str) -> str:
    match = re.search(rf"^{name}\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else ""


def processor() -> str:
    if not (name := cpu_field("model name")):
        return platform.machine()
    return f"{name} (family {cpu_field('cpu family')}, model {cpu_field('model')})"


def instruction_sets() -> list[str]:
    flags = cpu_field("flags").split()
    return [name for name, flag in [("avx512", "avx512vl"), ("avx2", "avx2")] if flag in flags]


@dataclass(frozen=True)
class Limits:
    threads: int
    instruction_set: str | None

    def environment(self) -> dict[str, str]:
        variables = {
            f"{pool}_NUM_THREADS": str(self.threads) for pool in ("OMP", "MKL", "OPENBLAS")
        }
        if self.instruction_set:
            variables |= {name: values[self.instruction_set] for name, values in LIMITS.items()}
        return os.environ | variables | {"JAX_PLATFORMS": "cpu"}

    def pin(self) -> None:
        """Keeps the calling process to the same cores as every other side."""
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-self.threads :])
