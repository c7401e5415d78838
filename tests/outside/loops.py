"""Plants that PI loops hold at their targets, and those loops."""

import numpy as np
from scipy.optimize import minimize

from tests.outside.plant import Plant, rewards_under


class PiLoops:
    """Loop j moves action j for the observation `plant.paired[j]`. `excitation` is the size of the
    random steps that are added, as a share of the range."""

    def __init__(self, plant, gains, lanes, rng=None, excitation=0.0):
        self.paired, self.targets, self.rng = list(plant.paired), np.array(plant.targets), rng
        self.low, self.high = np.array([it[1:] for it in plant.bounds], float).T
        self.gain, self.reset_steps = np.reshape(gains, (2, -1))
        self.integral = np.tile(np.array(plant.resting, float), (lanes, 1))
        self.excitation, self.added = excitation, np.zeros_like(self.integral)

    def __call__(self, readings):
        proportional = self.gain * (self.targets - readings[:, self.paired])
        self.integral = np.clip(
            self.integral + proportional / self.reset_steps, self.low, self.high
        )
        if self.excitation:
            drawn = self.rng.uniform(-1, 1, self.added.shape) * (self.high - self.low)
            moves = self.rng.random(self.added.shape) < 0.1
            self.added = np.where(moves, self.excitation * drawn, self.added)
        return np.clip(self.integral + proportional + self.added, self.low, self.high)


class LoopPlant(Plant):
    paired = targets = resting = ()
    logged_gains = ()  # Each loop's gain, and then each one's reset time in steps.
    excitation, tuning_lanes = 0.2, 16

    def logging_controller(self, lanes, rng):
        return PiLoops(self, self.logged_gains, lanes, rng, self.excitation)

    def tuned_loops(self):
        """The best PI loops that a search on the true plant finds."""
        lanes, start = self.tuning_lanes, np.array(self.logged_gains, float)

        def cost(logs):
            self.reset(lanes, np.random.default_rng(7))
            loops = PiLoops(self, start * np.exp(logs), lanes)
            return -rewards_under(self, loops, self.steps).mean()

        simplex = np.vstack([np.zeros(len(start)), np.eye(len(start))])
        options = {"initial_simplex": simplex, "maxfev": 40 * len(start)}
        best = minimize(cost, simplex[0], method="Nelder-Mead", options=options).x
        return PiLoops(self, start * np.exp(best), self.scored_lanes)
