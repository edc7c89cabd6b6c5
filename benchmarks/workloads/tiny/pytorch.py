from torch import nn

from harness.pytorch import PyTorchSide

side = PyTorchSide()
model = nn.Sequential(
    side.linear("layer0"), nn.Tanh(), side.linear("layer1"), nn.Tanh(), side.linear("layer2")
)
side.train(model, nn.functional.mse_loss, side.tensor("x"), side.tensor("y"))
