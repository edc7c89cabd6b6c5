from torch import nn

from harness.pytorch import PyTorchSide

side = PyTorchSide()
model = nn.Sequential(
    side.linear("layer0"),
    nn.ReLU(inplace=True),
    side.linear("layer1"),
    nn.ReLU(inplace=True),
    side.linear("layer2"),
)
side.train(model, nn.functional.cross_entropy, side.tensor("x"), side.tensor("y").long())
