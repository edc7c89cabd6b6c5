#!/usr/bin/env python3
"""Compares the logits of examples/resnet18.cpp with those of timm's model in PyTorch.

pip install timm
scripts/check_resnet18.py build/examples/resnet18

It downloads timm/resnet18.a1_in1k (47 MB) from Hugging Face.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import huggingface_hub
import numpy as np
import safetensors.torch
import timm
import torch


def check(program: str, folder: Path) -> None:
    weights = huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    model = timm.create_model("resnet18.a1_in1k").eval()
    model.load_state_dict(safetensors.torch.load_file(weights))
    mean, deviation = (torch.tensor(model.pretrained_cfg[key]) for key in ["mean", "std"])

    torch.manual_seed(1)
    for size in [(224, 224), (97, 130)]:
        patches = torch.rand(2, 3, 9, 9)
        images = torch.nn.functional.interpolate(patches, size, mode="bilinear").permute(0, 2, 3, 1)
        expected = model(((images - mean) / deviation).permute(0, 3, 1, 2)).detach().numpy()
        np.save(folder / "images.npy", images.numpy())
        subprocess.run([program, weights, folder / "images.npy", folder / "logits.npy"], check=True)
        logits = np.load(folder / "logits.npy")
        print(f"{size}: the logits differ by at most {np.abs(logits - expected).max():.1e}")
        np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-4, strict=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        check(sys.argv[1], Path(temporary))
