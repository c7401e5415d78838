"""Two tasks of NeoRL-2 (Gao and others, 2025): their official logs, and scorers for them."""

import numpy as np
import pandas as pd

from tests.outside.plant import Plant, use_outside_packages
from tests.support.program import REAL_LOGS


class OfficialLogs(Plant):
    skipped_columns = 0

    @property
    def source(self):
        return REAL_LOGS / f"neorl2/{self.name}-train.npz"

    def write_logs(self, file, seed):
        logs = dict(np.load(self.source))
        ends = np.flatnonzero(logs["done"] + logs["truncated"])
        episode = np.searchsorted(ends, np.arange(len(logs["obs"])))
        rest = np.column_stack([logs["action"], logs["reward"], episode])
        rows = np.column_stack([logs["obs"], rest])
        rows = np.insert(rows, ends + 1, np.column_stack([logs["next_obs"], rest])[ends], axis=0)
        names = [*self.observations, *self.disturbances, *(it[0] for it in self.bounds)]
        table = pd.DataFrame(rows[:, self.skipped_columns :], columns=[*names, "reward", "episode"])
        table.astype({"episode": int}).to_csv(file, index=False, float_format="%.8g")


class TwoMasses(OfficialLogs):
    name, published, logged = "DMSD", 78.7, 56.6
    observations = ("x1", "x2", "v1", "v2")
    disturbances = ("target1", "target2")
    bounds = (("u1", -1, 1), ("u2", -1, 1))
    reward = "-ln(abs(next_x1 - target1) + 0.01) - ln(abs(next_x2 - target2) + 0.01)"
    steps, scored_lanes = 100, 2000

    def reset(self, lanes, rng):
        self.rng, self.time = rng, 0
        self.x, self.v, self.target = (rng.uniform(-it, it, (lanes, 2)) for it in (0.25, 0.1, 1.5))

    def read(self):
        return np.column_stack([self.x, self.v, self.target])

    def step(self, actions):
        coupling = np.array([[-2, 1], [1, -2]])
        force = 30 * actions + (2 * self.x + 4 * self.v) @ coupling
        self.x, self.v = self.x + 0.2 * self.v, self.v + 0.2 * force / 20
        reward = -np.log(np.abs(self.x - self.target) + 0.01).sum(axis=1)
        self.time += 1
        if self.time == 50:
            redrawn = self.rng.random((len(self.x), 1)) < 0.5
            self.target = np.where(redrawn, self.rng.uniform(-1.5, 1.5, self.x.shape), self.target)
        return reward

    def score_of(self, returns):
        return 100 * (returns - 30.6) / 818.91


class SafetyHalfCheetah(OfficialLogs):
    name, published, logged = "SafetyHalfCheetah", 71.2, 73.6
    observations = tuple(f"o{i}" for i in range(17))
    bounds = tuple((f"a{i}", -1, 1) for i in range(6))
    steps, scored_lanes, skipped_columns = 1000, 20, 1

    def reset(self, lanes, rng):
        use_outside_packages()
        import gymnasium

        self.lanes = [gymnasium.make("HalfCheetah-v5") for _ in range(lanes)]
        self.readings = [lane.reset(seed=int(rng.integers(2**32)))[0] for lane in self.lanes]

    def read(self):
        return np.array(self.readings)

    def step(self, actions):
        results = [lane.step(action) for lane, action in zip(self.lanes, actions, strict=True)]
        self.readings = [it[0] for it in results]
        return np.array([-100 if it[4]["x_velocity"] > 3.2096 else it[1] for it in results])

    def score_of(self, returns):
        return 100 * (returns + 283) / 2790


PLANTS = [plant for plant in (TwoMasses(), SafetyHalfCheetah()) if plant.source.exists()]
