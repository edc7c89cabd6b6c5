"""Checks that no include goes against the layers of docs/architecture.md."""

from collections.abc import Iterator
from pathlib import Path

from lint.includes import includes

# A layer may use those before it, but for the ones beside its name.
LAYERS: dict[str, set[str]] = {
    "core": set(),
    "kernels": set(),
    "modules": set(),
    "graph": {"modules"},
    "nn": set(),
    "transform": set(),
    "bench": set(),
    "optim": {"modules", "nn"},
    "adapters": {"modules", "nn"},
    "neurons": set(),
    "formats": {"optim", "adapters"},
    "onnx": {"optim", "adapters"},
    "c": {"adapters", "bench", "neurons"},
    "train": {"c"},
    "mpi": {"train"},
    "umbrella": set(),
    "cli": set(),
}


def layer_of(file: Path) -> str | None:
    """None for a file outside the library, such as a test."""
    match file.parts:
        case ("include", "tickgraph", "xtensor.hpp"):
            return "core"
        case ("include", "tickgraph", "tickgraph.h"):
            return "c"
        case ("include", "tickgraph", _):
            return "umbrella"
        case ("include", "tickgraph", layer, *_) | ("src", layer, *_):
            return layer
        case ("modules", *_):
            return "modules"
    return None


def violations(file: Path) -> Iterator[str]:
    layer = layer_of(file)
    if layer is None:
        return
    if layer not in LAYERS:
        yield f"{file}: {layer} is not a layer in scripts/lint/layers.py"
        return
    order = list(LAYERS)
    usable = set(order[: order.index(layer) + 1]) - LAYERS[layer]
    for header in includes(file):
        if layer_of(header) not in usable:
            yield f"{file}: the layer {layer} must not include {header}"
        elif file.parts[0] == "include" and header.parts[0] != "include":
            yield f"{file}: a public header must not include the private {header}"
