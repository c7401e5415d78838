"""Training a model on its own rollouts, and a policy through that model, beside PyTorch.

Both sides have the same shapes. Ours also encodes its inputs, draws starts and measures the region.
"""

import json
import tempfile
from pathlib import Path

import torch
from torch import nn

from tests.bench.large_job import chain_config
from tests.bench.timing import microseconds, row, timed
from tests.support.program import as_options

OBSERVATIONS, ACTIONS, WINDOW, UNITS = 8, 2, 16, 64
WIDTH = OBSERVATIONS + ACTIONS
POLICY_INPUTS, POLISH_LANES, POLISH_STEPS = 62, 32, 80


def network(inputs, outputs):
    hidden = [nn.Linear(inputs, UNITS), nn.ReLU(), nn.Linear(UNITS, UNITS), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(UNITS, outputs))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(WINDOW * WIDTH, OBSERVATIONS)
        self.network = network(WINDOW * WIDTH, OBSERVATIONS)

    def forward(self, window, action):
        """The window a step later."""
        level = window[:, -WIDTH:-ACTIONS] + 0.01 * (self.linear(window) + self.network(window))
        return torch.cat([window[:, WIDTH:], level, action], dim=1)


def update_time(module, loss):
    optimiser = torch.optim.AdamW(module.parameters(), fused=True)

    def update():
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()

    return microseconds(update, 40)


def their_times():
    model, policy = Model(), network(POLICY_INPUTS, ACTIONS)

    def rollout_loss(steps):
        window, logged = torch.randn(512 // steps, WINDOW * WIDTH), torch.randn(512 // steps, WIDTH)
        total = 0
        for _ in range(steps):
            window = model(window, logged[:, -ACTIONS:])
            total = total + (window[:, -WIDTH:] - logged)[:, :-ACTIONS].square().mean(0).log().sum()
        return total

    def cost():
        window, total = torch.randn(POLISH_LANES, WINDOW * WIDTH), 0
        for _ in range(POLISH_STEPS):
            window = model(window, policy(window[:, -POLICY_INPUTS:]).tanh())
            total = total + (window[:, -WIDTH + 1 : -ACTIONS : 4] - 0.3).abs().sum()
        return total

    training = [update_time(model, lambda steps=steps: rollout_loss(steps)) for steps in (4, 16)]
    model.requires_grad_(False)
    return 0.56 * training[0] + 0.44 * training[1], update_time(policy, cost)  # Our mix of lengths.


def our_times(config):
    """From the difference between a short run and a longer one."""
    seconds = []
    for updates in (40, 440):
        model = {"kind": "network", "window": WINDOW, "units": UNITS, "members": 1}
        settings = {"dynamics": model | {"updates": 5 * updates}, "polish.updates": updates}
        out = config.parent / str(updates)
        options = as_options(settings | {"agent.updates": 1})
        timed("run", config, "--out", out, "--threads", 1, *options)
        seconds.append(json.loads((out / "summary.json").read_text())["seconds"])
    more = {stage: 1e6 * (seconds[1][stage] - seconds[0][stage]) for stage in seconds[0]}
    return more["dynamics"] / 2000, more["polish"] / 400


def compare():
    with tempfile.TemporaryDirectory() as name:
        ours = our_times(chain_config(Path(name), 30, feeds=ACTIONS))
    works = ("An update of a `network` member", "An update of a policy through it")
    for work, our, their in zip(works, ours, their_times(), strict=True):
        yield row(work, "PyTorch", [our], [their])
