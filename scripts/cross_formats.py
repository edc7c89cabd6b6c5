#!/usr/bin/env python3
"""Passes files from NumPy, safetensors and PyTorch through tickgraph and back, and compares.

It also loads tickgraph's weights into PyTorch and Keras, and checks a model file's format.

ninja -C build tests/formats/copy_archive tests/formats/write_samples
scripts/cross_formats.py build/tests/formats
"""

import gzip
import itertools
import json
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from numpy.typing import NDArray

import foreign_twins

CODES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
SHAPES = [(), (0, 2), (5,), (3, 1, 4), (130, 257)]
RANDOM = np.random.default_rng(1)


def run(program: str, *paths: Path) -> None:
    subprocess.run([Path(sys.argv[1]) / program, *paths], check=True)


def copy(source: Path, suffix: str) -> Path:
    target = source.with_name("copy" + suffix)
    run("copy_archive", source, target)
    return target


def random_array(dtype: str, order: str, shape: tuple[int, ...]) -> NDArray[Any]:
    whole = RANDOM.integers(-99, 99, shape)
    values = np.asarray(whole / 7 if "f" in dtype else whole)
    return values.astype(dtype, order="F" if order == "F" else "C")


def cross_numpy(folder: Path) -> None:
    arrays: dict[str, Any] = {
        f"{mark}{code} {order} {shape}": random_array(mark + code, order, shape)
        for code, mark, order, shape in itertools.product(CODES, "<>", "CF", SHAPES)
    }
    # Every float16 there is.
    arrays["float16"] = np.arange(2**16, dtype="u2").view("f2")
    for array in arrays.values():
        np.save(folder / "one.npy", array)
        np.testing.assert_array_equal(np.load(copy(folder / "one.npy", ".npy")), array)

    np.savez(folder / "plain.npz", **arrays)
    np.savez_compressed(folder / "compressed.npz", **arrays)
    (folder / "plain.npz.gz").write_bytes(gzip.compress((folder / "plain.npz").read_bytes(), 1))
    for name in ["plain.npz", "compressed.npz", "plain.npz.gz"]:
        for loaded in [
            dict(np.load(copy(folder / name, ".npz"))),
            safetensors.numpy.load_file(copy(folder / name, ".safetensors")),
        ]:
            assert loaded.keys() == arrays.keys()
            for key, array in arrays.items():
                expected = array.astype(array.dtype.newbyteorder("="))
                np.testing.assert_array_equal(loaded[key], expected, strict=True)


def cross_torch(folder: Path) -> None:
    model = torch.nn.Sequential(torch.nn.Linear(3, 5), torch.nn.BatchNorm1d(5))
    state = {**model.state_dict(), "brain": torch.randn(3).bfloat16()}
    source = folder / "torch.safetensors"
    safetensors.torch.save_file(state, source, {"größe": '"1"\n'})
    with safetensors.safe_open(copy(source, ".safetensors"), "pt") as file:
        assert file.metadata() == {"größe": '"1"\n'}
        torch.testing.assert_close(
            {key: file.get_tensor(key) for key in state}, state, rtol=0, atol=0
        )
    loaded = np.load(copy(source, ".npz"))
    for key, tensor in state.items():
        np.testing.assert_array_equal(loaded[key], tensor.double().numpy())


def cross_text(folder: Path) -> None:
    table = RANDOM.lognormal(0, 50, (1000, 7))
    for name, delimiter in itertools.product(["table.txt", "table.txt.gz"], " ,;\t"):
        np.savetxt(folder / name, table, delimiter=delimiter)
        np.testing.assert_array_equal(np.load(copy(folder / name, ".npy")), table)


def cross_weights(folder: Path) -> None:
    """The way out. The C++ tests take the way in, on the fixtures of foreign_twins.py."""
    run("write_samples", folder)
    ours = np.load(folder / "output.npz")["y"]
    first = foreign_twins.TorchTwin()
    first.load_state_dict(safetensors.torch.load_file(folder / "pytorch.safetensors"), strict=True)
    second = foreign_twins.keras_twin()
    arrays = list(np.load(folder / "keras.npz").values())
    # A depthwise kernel is written for a Conv2D with groups, and the twin has a DepthwiseConv2D.
    second.set_weights([a.reshape(3, 3, 4, 2) if a.shape == (3, 3, 1, 8) else a for a in arrays])
    for theirs in [first.output(), foreign_twins.keras_output(second)]:
        np.testing.assert_allclose(theirs.ravel(), ours, rtol=0, atol=2e-5)
    np.testing.assert_equal(
        dict(np.load(folder / "twin.npz")), safetensors.numpy.load_file(folder / "twin.safetensors")
    )


def cross_model(folder: Path) -> None:
    run("write_samples", folder)
    path = folder / "every_module.safetensors"
    arrays = safetensors.numpy.load_file(path)
    with safetensors.safe_open(path, "np") as file:
        metadata = file.metadata()
    assert metadata["tickgraph.version"] == "1"
    assert json.loads(metadata["tickgraph.graph"])["weights"].keys() < arrays.keys()
    checksum = zlib.crc32(metadata["tickgraph.graph"].encode())
    for name, array in sorted(arrays.items()):
        sizes = struct.pack(f"<{array.ndim}Q", *array.shape)
        checksum = zlib.crc32(name.encode() + b"F32" + sizes + array.tobytes(), checksum)
    assert metadata["tickgraph.checksum"] == str(checksum)

    rewritten = folder / "rewritten.safetensors"
    safetensors.numpy.save_file(arrays, rewritten, {**metadata, "note": "from Python"})
    run("write_samples", rewritten)
    assert rewritten.read_bytes() == path.read_bytes()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        for cross in [cross_numpy, cross_torch, cross_text, cross_weights, cross_model]:
            cross(Path(temporary))
            print(cross.__name__, "agrees")
