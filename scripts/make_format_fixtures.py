#!/usr/bin/env python3
"""Writes tests/formats/fixtures with NumPy, safetensors and PyTorch.

Unless its name says otherwise, an array is 0, 1, ..., 5 in shape (2, 3).
"""

import gzip
import pickle
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

FOLDER = Path(__file__).resolve().parent.parent / "tests/formats/fixtures"
COUNTS = np.arange(6).reshape(2, 3)


def write_numpy() -> None:
    codes = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
    variants: list[tuple[str, str, Any]] = [
        ("little_C", "<", np.ascontiguousarray),
        ("big_F", ">", np.asfortranarray),
    ]
    # Signed types hold -3, ..., 2.
    arrays: dict[str, Any] = {
        f"{code}_{name}": arrange(COUNTS - 3 * (code[0] != "u"), mark + code)
        for code in codes
        for name, mark, arrange in variants
    }
    np.savez_compressed(FOLDER / "dtypes.npz", **arrays)
    mixed: dict[str, Any] = {
        "counts": COUNTS,
        "scalar": 2.5,
        "empty": np.zeros((0, 3)),
        "größe": COUNTS > 2,
    }
    np.savez(FOLDER / "savez.npz", **mixed)
    np.savez_compressed(FOLDER / "savez_compressed.npz", **mixed)
    np.savez(FOLDER / "foreign_types.npz", words=["a"], x=[1.0, 2.0], waves=np.ones(2, "c8"))
    np.save(FOLDER / "counts.npy", COUNTS.astype("f4"))
    np.save(FOLDER / "objects.npy", np.array([{}], dtype=object))
    with (FOLDER / "fortran_2x3x4.npy").open("wb") as file:
        cube = np.asfortranarray(np.arange(24, dtype=">i2").reshape(2, 3, 4))
        np.lib.format.write_array(file, cube, version=(3, 0))
    np.savetxt(FOLDER / "savetxt.txt", COUNTS, header="a b c")


def write_torch() -> None:
    halves = torch.tensor([1.5, -(2.0**-24), 2.0**15, float("inf")])
    tensors = {
        "counts": torch.tensor(COUNTS),
        "float16": halves.half(),
        "bfloat16": halves.bfloat16(),
    }
    safetensors.torch.save_file(tensors, FOLDER / "mixed.safetensors", {"format": "pt"})
    state = {"weight": torch.zeros(1)}
    torch.save(state, FOLDER / "zip.pt")
    torch.save(state, FOLDER / "legacy.pt", _use_new_zipfile_serialization=False)
    (FOLDER / "list.pkl").write_bytes(pickle.dumps([1.0]))


def write_others() -> None:
    idx = struct.pack(">HBBII6h", 0, 0x0B, 2, 2, 3, *range(6))
    (FOLDER / "counts.idx").write_bytes(idx)
    (FOLDER / "counts.idx.gz").write_bytes(gzip.compress(idx, mtime=0))
    text = 'Blüten 🌸\r\n\r\na;"b ""c""";Art\r\n1.234,5;-2,5;größer\r\n3;4e1;🌸\r\n'
    (FOLDER / "utf16.csv").write_bytes(text.encode("utf-16"))
    (FOLDER / "utf8.csv").write_bytes(text.encode("utf-8-sig"))


def write_network() -> None:
    """An input, a neuron, a plain node and an input. The neuron names its parent 2 twice."""
    parents = [(2, 9.0), (3, 0.125), (1, -1.0), (0, 0.25), (2, 2.0)]
    neuron = struct.pack(">BdQ", 2, -0.5, len(parents))
    neuron += b"".join(struct.pack(">Qd", *parent) for parent in parents)
    fields = struct.pack(">QQB", 4, 2, 1) + neuron + struct.pack(">BBQQ", 0, 1, 1, 3)
    (FOLDER / "compact.net").write_bytes(zlib.compress(fields))
    (FOLDER / "compact.fields").write_bytes(fields)  # for the fuzzer, which mutates these best


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_numpy()
    write_torch()
    write_others()
    write_network()
