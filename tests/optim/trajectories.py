"""Writes trajectories.txt: where PyTorch's optimizers take the problem of rules_test.cpp."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, optim
from torch.optim import lr_scheduler

STEPS = 12

Make = Callable[[list[Tensor]], optim.Optimizer]
Schedule = Callable[[optim.Optimizer], lr_scheduler.LRScheduler]


def run(make: Make, schedule: Schedule | None = None, clip: float = 0, thaw: int = 0) -> Tensor:
    """The parameters after every third step. `b` is frozen for the first `thaw` steps."""
    w = torch.tensor([0.5, -1.5, 2.0, 0.25, -0.75], dtype=torch.float64, requires_grad=True)
    b = torch.tensor([1.0, -0.5], dtype=torch.float64, requires_grad=True)
    optimizer = make([w, b])
    scheduler = schedule(optimizer) if schedule else None
    path = []
    for step in range(STEPS):
        b.requires_grad_(step >= thaw)
        optimizer.zero_grad()
        torch.autograd.backward(torch.tanh(w).sum() + (w * w).sum() * (b * b).sum())
        if clip:
            torch.nn.utils.clip_grad_norm_([w, b], clip)
        optimizer.step()
        if scheduler:
            scheduler.step()
        if step % 3 == 2:
            path += [w.detach().clone(), b.detach().clone()]
    return torch.cat(path)


def grouped(parameters: list[Tensor]) -> optim.Optimizer:
    w, b = parameters
    groups = [{"params": [w]}, {"params": [b], "lr": 0.01, "weight_decay": 0}]
    return optim.AdamW(groups, lr=0.1, weight_decay=0.3)


def warm_cosine(optimizer: optim.Optimizer) -> lr_scheduler.LRScheduler:
    rise = lr_scheduler.LinearLR(optimizer, start_factor=0.25, total_iters=3)
    fall = lr_scheduler.CosineAnnealingLR(optimizer, 8, eta_min=0.002)
    return lr_scheduler.SequentialLR(optimizer, [rise, fall], [4])


sgd = partial(optim.SGD, lr=0.02)
CASES = {
    "sgd": run(optim.SGD),
    "sgd_momentum": run(partial(sgd, momentum=0.9, weight_decay=0.1)),
    "sgd_nesterov": run(partial(sgd, momentum=0.8, nesterov=True)),
    "adam": run(optim.Adam),
    "adam_tuned": run(partial(optim.Adam, lr=0.1, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.2)),
    "adamw": run(optim.AdamW),
    "rmsprop": run(optim.RMSprop),
    "rmsprop_tuned": run(
        partial(optim.RMSprop, alpha=0.9, eps=1e-3, momentum=0.5, centered=True, weight_decay=0.1)
    ),
    "adagrad": run(optim.Adagrad),
    "adagrad_tuned": run(partial(optim.Adagrad, lr=0.2, eps=1e-2, weight_decay=0.1)),
    "adadelta": run(optim.Adadelta),
    "adadelta_tuned": run(partial(optim.Adadelta, lr=0.5, rho=0.7, eps=1e-2, weight_decay=0.1)),
    "groups": run(grouped),
    "clipped": run(partial(sgd, weight_decay=0.1), clip=12),
    "step_decay": run(sgd, partial(lr_scheduler.StepLR, step_size=5, gamma=0.5)),
    "warm_cosine": run(sgd, warm_cosine),
    "thawed": run(partial(optim.AdamW, lr=0.1), thaw=4),
}

lines = [" ".join([name, *map(repr, path.tolist())]) + "\n" for name, path in CASES.items()]
Path(__file__).with_suffix(".txt").write_text("".join(lines))
