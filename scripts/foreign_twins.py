#!/usr/bin/env python3
"""The model `twin` of tests/formats/sample_models.cpp, in PyTorch and in Keras.

Run as a script, it writes their weights and outputs into tests/formats/fixtures.
"""

import os
from pathlib import Path
from typing import Any

os.environ.setdefault("KERAS_BACKEND", "torch")

import keras
import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

TOKENS = np.array([[0, 1, 2, 3], [3, 1, 1, 0]])


class TorchTwin(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        nn = torch.nn
        self.embedding = nn.Embedding(4, 4)
        self.conv1d = nn.Conv1d(4, 4, 3, padding=1)
        self.layer_norm = nn.LayerNorm(4)
        self.attention = nn.MultiheadAttention(4, 2, batch_first=True)
        self.memory = nn.Linear(4, 3)
        self.cross = nn.MultiheadAttention(4, 2, kdim=3, vdim=3, batch_first=True)
        self.recurrent = nn.ModuleDict(
            {
                "lstm": nn.LSTM(4, 4, batch_first=True),
                "gru": nn.GRU(4, 3, 2, batch_first=True),
                "rnn": nn.RNN(3, 4, batch_first=True),
            }
        )
        self.conv = nn.Conv2d(2, 4, 3, padding=1, groups=2)
        self.batch_norm = nn.BatchNorm2d(4, eps=1e-4)
        self.depthwise = nn.Conv2d(4, 8, 3, padding=1, groups=4)
        self.up = nn.ConvTranspose2d(8, 2, (2, 3), stride=2)
        self.square = nn.Linear(2, 2)
        self.head = nn.Linear(2, 3)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.layer_norm(self.conv1d(self.embedding(tokens).mT).mT)
        x = self.attention(x, x, x)[0]
        x = self.cross(x, self.memory(x), self.memory(x))[0]
        for layer in self.recurrent.values():
            x = layer(x)[0]
        x = x.reshape(-1, 4, 2, 2).permute(0, 3, 1, 2)
        x = self.up(self.depthwise(self.batch_norm(self.conv(x))))
        return self.head(self.square(x.permute(0, 2, 3, 1)))

    def output(self) -> NDArray[Any]:
        return np.asarray(self.eval()(torch.tensor(TOKENS)).detach())


def keras_twin() -> keras.Model:
    layers = keras.layers
    tokens = keras.Input((4,), dtype="int32")
    x = layers.Conv1D(4, 3, padding="same")(layers.Embedding(4, 4)(tokens))
    x = layers.LayerNormalization(epsilon=1e-5)(x)
    x = layers.MultiHeadAttention(2, 2)(x, x)
    x = layers.MultiHeadAttention(2, 2)(x, layers.Dense(3)(x))
    for layer in [
        layers.LSTM(4, return_sequences=True),
        layers.GRU(3, return_sequences=True),
        layers.GRU(3, return_sequences=True),
        layers.SimpleRNN(4, return_sequences=True),
        layers.Reshape((4, 2, 2)),
        layers.Conv2D(4, 3, padding="same", groups=2),
        layers.BatchNormalization(epsilon=1e-4),
        layers.DepthwiseConv2D(3, padding="same", depth_multiplier=2),
        layers.Conv2DTranspose(2, (2, 3), strides=2),
        layers.Dense(2),
        layers.Dense(3),
    ]:
        x = layer(x)
    return keras.Model(tokens, x)


def keras_output(model: keras.Model) -> NDArray[Any]:
    return np.asarray(keras.ops.convert_to_numpy(model(TOKENS)))


def write_fixtures(folder: Path) -> None:
    random = np.random.default_rng(1)

    def draw(name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        return random.uniform(0.5 if "_var" in name else -1, 1, shape).astype("f4")

    first = TorchTwin()
    for name, tensor in first.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(torch.tensor(draw(name, tensor.shape)))
    safetensors.torch.save_file(first.state_dict(), folder / "twin_pytorch.safetensors")

    second = keras_twin()
    second.set_weights([draw(weight.name, weight.shape) for weight in second.weights])
    np.savez_compressed(folder / "twin_keras.npz", *second.get_weights())
    np.savez(folder / "twin_outputs.npz", pytorch=first.output(), keras=keras_output(second))


if __name__ == "__main__":
    write_fixtures(Path(__file__).resolve().parent.parent / "tests/formats/fixtures")
