"""Plants and logs that a seed draws: lags, dead times, curved valves, drifts and hidden inputs."""

from collections import deque

import numpy as np

from tests.outside.loops import LoopPlant, PiLoops

# How a log falls short, and the size of the steps that its operators added.
LOGS = {
    "rich": 0.25,
    "gentle": 0.04,
    "fixed": 0.0,
    "short": 0.15,
    "noisy": 0.15,
    "drifting": 0.1,
    "confounded": 0.02,
}


class SeesTheHiddenInput(PiLoops):
    def __init__(self, plant, *arguments):
        super().__init__(plant, *arguments)
        self.plant = plant

    def __call__(self, readings):
        return np.clip(super().__call__(readings) - 0.7 * self.plant.hidden, -1, 1)


class DrawnPlant(LoopPlant):
    disturbances = ("load",)
    strength = 1.0  # Of the actuators.

    def __init__(self, seed):
        rng = np.random.default_rng([seed, 0])
        self.logs = list(LOGS)[seed % len(LOGS)]
        self.name, self.excitation = f"drawn-{seed}-{self.logs}", LOGS[self.logs]
        size = self.size = int(rng.integers(1, 3))
        self.lags = np.exp(rng.uniform(np.log([2, 1]), np.log([25, 6]), (size, 2))).T
        self.delay, self.curve = int(rng.integers(0, 7)), rng.uniform(-0.3, 0.3, size)
        self.mixing = np.eye(size) + (1 - np.eye(size)) * rng.uniform(-0.5, 0.5, (size, size))
        self.loading = rng.uniform(-0.4, 0.4, size)
        self.noise = 0.1 if self.logs == "noisy" else np.exp(rng.uniform(-5.5, -3.5))
        self.upset = 0.25 if self.logs == "confounded" else rng.uniform(0.02, 0.1)
        self.drift = 0.6 if self.logs == "drifting" else 0
        self.episodes, self.steps = (
            (2, 400) if self.logs == "short" else (int(rng.integers(5, 20)), 600)
        )

        self.observations = tuple(f"y{j}" for j in range(size))
        self.bounds = tuple((f"u{j}", -1, 1) for j in range(size))
        self.paired, self.targets, self.resting = (
            range(size),
            rng.uniform(-0.3, 0.3, size),
            [0] * size,
        )
        # From sluggish to well tuned, by Skogestad's rule.
        slow, delay = self.lags.max(axis=0), self.delay + 1 + self.lags.min(axis=0)
        gain = slow / (2 * delay) * np.exp(rng.uniform(-1.5, 0))
        self.logged_gains = [*gain, *np.minimum(slow, 8 * delay)]
        self.price = round(rng.uniform(0, 0.3), 3)
        self.targets = np.round(self.targets, 2)
        terms = [f"-abs(y{j} - {it}) - {self.price}*u{j}^2" for j, it in enumerate(self.targets)]
        self.reward = " ".join(terms).replace("- -", "+ ")

    def reset(self, lanes, rng):
        self.rng, self.time = rng, 0
        self.x = np.tile(rng.uniform(-0.4, 0.4, (lanes, self.size)), (2, 1, 1))
        self.sent = deque([self.x[0]] * self.delay)
        self.load, self.hidden = rng.uniform(-1, 1, (lanes, 1)), np.zeros_like(self.x[0])
        self.readings = self.x[1]

    def read(self):
        return np.column_stack([self.readings, self.load])

    def step(self, actions):
        reward = -(np.abs(self.readings - self.targets) + self.price * actions**2).sum(axis=1)
        self.sent.append(actions)
        felt, rng = self.sent.popleft(), self.rng
        self.time += 1
        strength = self.strength * (1 + self.drift * (0.5 - self.time / self.steps))
        drive = (strength * (felt + self.curve * felt**2) + self.hidden) @ self.mixing.T
        first = self.x[0] + (drive + self.loading * self.load - self.x[0]) / self.lags[0]
        self.x = np.array([first, self.x[1] + (first - self.x[1]) / self.lags[1]])
        self.hidden = 0.95 * self.hidden + 0.31 * self.upset * rng.normal(size=first.shape)
        steps = rng.random(self.load.shape) < 0.02
        self.load = np.where(steps, rng.uniform(-1, 1, self.load.shape), self.load)
        self.readings = self.x[1] + self.noise * rng.normal(size=first.shape)
        return reward

    def logging_controller(self, lanes, rng):
        kind = SeesTheHiddenInput if self.logs == "confounded" else PiLoops
        return kind(self, self.logged_gains, lanes, rng, self.excitation)
