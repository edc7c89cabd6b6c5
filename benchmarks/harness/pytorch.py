"""What the PyTorch sides share."""

from collections.abc import Callable

import torch

from harness.side import Side


class PyTorchSide(Side):
    def __init__(self) -> None:
        super().__init__()
        torch.set_num_threads(self.setting("threads"))
        # Adam's moments decay into denormals, which would slow the peer in a long run.
        torch.set_flush_denormal(True)
        self.describe("PyTorch", f"{torch.__version__}, {torch.backends.cpu.get_cpu_capability()}")

    def tensor(self, name: str) -> torch.Tensor:
        # The copy is aligned as PyTorch likes it.
        return torch.from_numpy(self.array(name)).clone()

    def linear(self, name: str) -> torch.nn.Linear:
        weight = self.tensor(f"{name}.weight")
        layer = torch.nn.Linear(*weight.shape)
        layer.load_state_dict({"weight": weight.T, "bias": self.tensor(f"{name}.bias")})
        return layer

    def train(
        self,
        model: torch.nn.Module,
        loss_function: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
        inputs: torch.Tensor,
        targets: torch.Tensor,
        to_our_layout: Callable[[torch.Tensor], torch.Tensor] = torch.t,
    ) -> None:
        """Checks, then times, steps of fused Adam on the batches along the first axis.

        `to_our_layout` gives the first parameter's gradient the order of axes that tickgraph has.
        """
        adam = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)
        batches = list(zip(inputs, targets, strict=True))

        def step(index: int) -> torch.Tensor:
            x, y = batches[index % len(batches)]
            adam.zero_grad()
            loss = loss_function(model(x), y)
            loss.backward()
            adam.step()
            return loss

        losses = [step(0).item()]
        self.result("first gradient", to_our_layout(next(model.parameters()).grad).numpy())
        self.result("losses", losses + [step(index).item() for index in range(1, len(batches))])
        self.serve(step)
