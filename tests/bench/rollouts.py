"""Training a model on its own rollouts, and a policy through that model, beside PyTorch.

Ours always pays for the policy's features, the noise, the cost of moves and the region's penalty.
PyTorch is timed with those, and without.
"""

import json
import tempfile
from pathlib import Path

import torch
from torch import nn

from tests.bench.chain import chain_config
from tests.bench.timing import microseconds, row, timed
from tests.support.program import as_options

OBSERVATIONS, ACTIONS, WINDOW, UNITS = 8, 2, 16, 64
WIDTH = OBSERVATIONS + ACTIONS
POLICY_INPUTS, POLISH_LANES, POLISH_STEPS = 58, 32, 80
GAUSSIANS = 32


def network(inputs, outputs):
    hidden = [nn.Linear(inputs, UNITS), nn.ReLU(), nn.Linear(UNITS, UNITS), nn.ReLU()]
    return nn.Sequential(*hidden, nn.Linear(UNITS, outputs))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(WINDOW * WIDTH, OBSERVATIONS)
        self.network = network(WINDOW * WIDTH, 2 * OBSERVATIONS)

    def forward(self, window, action, noisy=False):
        """The window a step later."""
        own, log_spread = self.network(window).chunk(2, dim=1)
        level = window[:, -WIDTH:-ACTIONS] + 0.01 * (self.linear(window) + own)
        if noisy:
            level = level + 0.01 * log_spread.detach().exp() * torch.randn_like(level)
        return torch.cat([window[:, WIDTH:], level, action], dim=1)


class Penalty:
    """A Gaussian mixture's, with all of its units in one product."""

    def __init__(self):
        self.whitening = torch.randn(OBSERVATIONS, GAUSSIANS * OBSERVATIONS)
        self.centres = torch.randn(GAUSSIANS * OBSERVATIONS)

    def __call__(self, states):
        offsets = torch.addmm(self.centres, states, self.whitening).view(len(states), GAUSSIANS, -1)
        return (-(offsets.square().sum(2) / -2).logsumexp(1) - 20).relu().log1p().sum()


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

    blocks, penalty = torch.randn(WINDOW * WIDTH, POLICY_INPUTS) / WINDOW, Penalty()

    def error_in(window):
        return (window[:, -WIDTH + 1 : -ACTIONS : 4] - 0.3).abs().sum()

    def whole_cost():
        window, total = torch.randn(POLISH_LANES, WINDOW * WIDTH), 0
        for _ in range(POLISH_STEPS):
            action = policy((window @ blocks).clamp(-10, 10)).tanh()
            move = nn.functional.huber_loss(action, window[:, -ACTIONS:], reduction="sum")
            window = model(window, action, noisy=True)
            total = total + error_in(window) + move + penalty(window[:, -WIDTH:-ACTIONS])
        return total

    def bare_cost():
        window, total = torch.randn(POLISH_LANES, WINDOW * WIDTH), 0
        for _ in range(POLISH_STEPS):
            window = model(window, policy(window[:, -POLICY_INPUTS:]).tanh())
            total = total + error_in(window)
        return total

    training = [update_time(model, lambda steps=steps: rollout_loss(steps)) for steps in (4, 16)]
    model.requires_grad_(False)
    mixed = 0.56 * training[0] + 0.44 * training[1]  # Our mix of lengths.
    return mixed, update_time(policy, whole_cost), update_time(policy, bare_cost)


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
        member, policy = our_times(chain_config(Path(name), 30, feeds=ACTIONS))
    theirs = their_times()
    yield row("An update of a `network` member", "PyTorch", [member], theirs[:1])
    yield row("An update of a policy through it", "PyTorch", [policy], theirs[1:2])
    yield row("The same", "PyTorch, with the reward alone", [policy], theirs[2:])
