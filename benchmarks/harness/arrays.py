"""The files in which arrays reach a side: the rank and the sizes as uint64, then float64 values."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def write_array(path: Path, array: Array) -> None:
    header = np.array([array.ndim, *array.shape], np.uint64)
    path.write_bytes(header.tobytes() + array.astype(np.float64).tobytes())


def read_array(path: Path) -> Array:
    words = np.fromfile(path, np.uint64)
    start = 1 + int(words[0])
    return words[start:].view(np.float64).reshape(words[1:start].tolist())
