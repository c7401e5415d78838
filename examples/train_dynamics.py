"""Trains a pendulum model in PyTorch, for use in place of inlier's LSTM.

./run python examples/train_dynamics.py logs/pendulum.csv model.pt
./run inlier run pendulum.json --out run \\
    --set dynamics.kind=torchscript --set dynamics.file=model.pt
"""

import sys

import numpy as np
import torch
from torch import Tensor, nn

UPDATES = 2000


class Dynamics(nn.Module):
    """Takes and returns the log's own units, so its scaling and angle encoding are inside."""

    def __init__(self) -> None:
        super().__init__()
        self.window = 1  # The rows of history that inlier passes.
        self.change = nn.Sequential(nn.Linear(4, 64), nn.SiLU(), nn.Linear(64, 2))

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        """observations: [B, W, 2]. actions: [B, W, 1]. Returns the next observations, [B, 2]."""
        state = observations[:, -1]
        theta, omega = state[:, :1], state[:, 1:]
        inputs = torch.cat([theta.cos(), theta.sin(), omega / 4, actions[:, -1]], dim=1)
        change: Tensor = self.change(inputs)
        return state + change


def main(log: str, out: str) -> None:
    torch.manual_seed(1)
    torch.set_num_threads(1)
    rows = torch.from_numpy(np.loadtxt(log, delimiter=",", skiprows=1, dtype=np.float32))
    same_episode = rows[:-1, 0] == rows[1:, 0]
    before, after = rows[:-1][same_episode], rows[1:][same_episode]

    model = Dynamics()
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-2)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, UPDATES)
    for _ in range(UPDATES):
        batch = torch.randint(len(before), (256,))
        miss = model(before[batch, None, 1:3], before[batch, None, 3:]) - after[batch, 1:3]
        # The sine makes a whole turn of the angle no error at all.
        loss = (2 * (miss[:, 0] / 2).sin()).square().mean() + miss[:, 1].square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    torch.jit.save(torch.jit.script(model.eval()), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
