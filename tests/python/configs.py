"""Configs that run in about a second, and a small Gymnasium environment."""

import time

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from tests.support.program import COST


def config_for(files, **more):
    return {
        "data": {
            "files": files,
            "observations": [{"name": "theta", "angle": True}, "omega"],
            "actions": ["torque"],
        },
        "reward": f"-{COST}",
        "density": {"on": ["theta"], "bandwidth": 0.05},
        "dynamics": {"members": 2, "updates": 100, "window": 2, "units": 8},
        "agent": {"updates": 100, "hidden": [16], "warmup": 1000},
        "polish": {"updates": 0},
    } | more


def weights(folder):
    return (folder / "policy.safetensors").read_bytes()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class Reach(gymnasium.Env):
    """Move a point to the origin. It is observed far from zero, unbounded, and as a matrix."""

    observation_space = Box(-np.inf, np.inf, (2, 1), np.float64)
    action_space = Box(np.float32([[-1, -3]]), np.float32([[1, 3]]))

    def __init__(self, steps=8):
        self.steps = steps

    def observed(self):
        return 5000 + 100 * self.point.reshape(2, 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.point, self.left = self.np_random.uniform(-1, 1, 2), self.steps
        return self.observed(), {}

    def step(self, action):
        assert self.left > 0 and action in self.action_space
        self.point = self.point + action[0] * [0.5, 0.2]
        self.left -= 1
        return self.observed(), -np.abs(self.point).sum(), False, self.left == 0, {}
