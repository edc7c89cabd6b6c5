import torch
from torch import nn

from harness.pytorch import PyTorchSide

side = PyTorchSide()


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(16, 64)
        self.head = side.linear("layer0")
        self.lstm.load_state_dict(
            {
                "weight_ih_l0": side.tensor("lstm.weight").T,
                "weight_hh_l0": side.tensor("lstm.recurrent_weight").T,
                "bias_ih_l0": side.tensor("lstm.bias"),
                "bias_hh_l0": torch.zeros(256),
            }
        )
        # Adam would move two biases twice as fast as our one.
        self.lstm.get_parameter("bias_hh_l0").requires_grad_(False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y: torch.Tensor = self.head(self.lstm(x)[0])
        return y


# Time comes first, as PyTorch's LSTM likes it.
inputs, targets = (side.tensor(name).transpose(1, 2).contiguous() for name in ("x", "y"))
side.train(Model(), nn.functional.mse_loss, inputs, targets)
