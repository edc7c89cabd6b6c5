import torch
from torch import nn

from harness.pytorch import PyTorchSide

side = PyTorchSide()


class FlattenChannelsLast(nn.Module):
    """Flattens in the order of memory, which copies nothing."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)


def stage(index: int) -> nn.Module:
    weight = side.tensor(f"conv{index}.weight").permute(3, 2, 0, 1)
    convolution = nn.Conv2d(weight.shape[1], weight.shape[0], 3, padding=1, bias=False)
    convolution.load_state_dict({"weight": weight})
    norm = nn.BatchNorm2d(weight.shape[0], eps=1e-4, momentum=0.01)
    norm.weight.data = side.tensor(f"norm{index}.scale")
    norm.bias.data = side.tensor(f"norm{index}.offset")
    layers = nn.Sequential(convolution, norm, nn.ReLU(inplace=True), nn.MaxPool2d(2))
    return layers.to(memory_format=torch.channels_last)


model = nn.Sequential(
    stage(0),
    stage(1),
    FlattenChannelsLast(),
    side.linear("layer0"),
    nn.ReLU(inplace=True),
    side.linear("layer1"),
)
side.train(
    model,
    nn.functional.cross_entropy,
    side.tensor("x").permute(0, 1, 4, 2, 3),
    side.tensor("y").long(),
    to_our_layout=lambda gradient: gradient.permute(2, 3, 1, 0),
)
