"""Fits a world model to arrays, and runs its dynamics.pt free, as a user would."""

import numpy as np
import torch

from tests.support.program import run, write_config


def config_for(folder, observations, actions, **keys):
    """Both are [rows, columns]. They are named y0, y1... and u0, u1..."""
    outputs = [f"y{j}" for j in range(observations.shape[1])]
    inputs = [f"u{j}" for j in range(actions.shape[1])]
    data = {"files": "log.csv", "observations": outputs, "actions": inputs}
    config = write_config(folder, {"data": data, "reward": "-abs(y0 - 50)"} | keys)
    header = ",".join(outputs + inputs)
    np.savetxt(folder / "log.csv", np.c_[observations, actions], "%.9g", ",", "\n", header, "", "")
    return config


def fit(folder, observations, actions, **keys):
    """Returns the summary and the module."""
    summary = run(config_for(folder, observations, actions, **keys), folder / "run", command="fit")
    return summary, torch.jit.load(folder / "run/dynamics.pt")


@torch.inference_mode()
def free_run_error(module, observations, actions, known=50):
    """Each column's root mean square, from the first `known` rows and the actions alone."""
    window, known = module.window, max(known, module.window)
    path = torch.tensor(observations, dtype=torch.float32)[None]
    inputs = torch.tensor(actions, dtype=torch.float32)[None]
    for row in range(known, len(observations)):
        path[:, row] = module(path[:, row - window : row], inputs[:, row - window : row])
    return np.sqrt(np.mean((path[0].numpy() - observations)[known:] ** 2, axis=0))


class DelayedLag:
    """A first-order lag of gain 1 behind a dead time, with a noisy sensor and a slight drift."""

    def __init__(self, dead_time, lag, seed, level=50.0):
        self.lag, self.level, self.rng = lag, level, np.random.default_rng(seed)
        self.pipe = [level] * dead_time

    def read(self):
        return self.level + 0.2 * self.rng.normal()

    def step(self, action, load=0.0):
        self.pipe.append(action)
        self.level += (self.pipe.pop(0) + load - self.level) / self.lag + 0.02 * self.rng.normal()

    def step_tests(self, rows):
        """Observations and actions, [rows, 1] each, under steps between 20 and 80."""
        holds = self.rng.integers(30, 300, rows // 30)
        actions = np.repeat(self.rng.uniform(20, 80, len(holds)), holds)[:rows]
        readings = []
        for action in actions:
            readings.append(self.read())
            self.step(action)
        return np.c_[readings], np.c_[actions]
