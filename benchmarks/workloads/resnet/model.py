"""ResNet-18 with random weights, as PyTorch exports it."""

import io
import warnings

import torch
from torch import Tensor, nn


def normed(inputs: int, filters: int, kernel: int, stride: int) -> nn.Module:
    conv = nn.Conv2d(inputs, filters, kernel, stride, kernel // 2, bias=False)
    norm = nn.BatchNorm2d(filters)
    nn.init.kaiming_normal_(conv.weight)
    nn.init.uniform_(norm.weight, 0.5, 1)
    nn.init.normal_(norm.bias, std=0.1)
    return nn.Sequential(conv, norm)


class Block(nn.Module):
    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        stride = filters // inputs
        self.first = normed(inputs, filters, 3, stride)
        self.second = normed(filters, filters, 3, 1)
        self.shortcut = nn.Identity() if stride == 1 else normed(inputs, filters, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu()) + self.shortcut(x)).relu()


def exported(seed: int) -> bytes:
    torch.manual_seed(seed)
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [normed(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
    model = nn.Sequential(*stem, *map(Block, widths, widths[1:]), *head).eval()
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        names = {"input_names": ["x"], "output_names": ["logits"]}
        torch.onnx.export(model, torch.zeros(1, 3, 224, 224), file, dynamo=False, **names)
    return file.getvalue()
