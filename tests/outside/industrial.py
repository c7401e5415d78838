"""Siemens's Industrial Benchmark (Hein and others, 2017), under its three usual controllers."""

from collections import deque

import numpy as np

from tests.outside.plant import Plant, use_outside_packages

# The best of nine methods on each log, as tenth percentiles (Swazinna, Udluft and Runkler, 2022).
PUBLISHED = {
    "bad": [-123, -110, -103, -84.9, -70.0, -63.8],
    "mediocre": [-71.1, -68.5, -68.9, -71.1, -62.9],
    "optimized": [-59.8, -58.2, -58.6, -59.4, -61.3],
}
BEST_METHOD_MEAN = -86.6
SETPOINT = 70


class Controller:
    def __init__(self, kind, randomness, rng):
        self.kind, self.randomness, self.rng = kind, randomness, rng
        self.recent = deque(maxlen=6)

    def deliberate(self, readings):
        if self.kind != "optimized":
            return (100 if self.kind == "bad" else 25) - readings[:, :3]
        self.recent.extend([readings] * (1 if self.recent else 6))
        v, _, h, f, _ = np.moveaxis(np.array(self.recent)[::-1], 2, 0)
        p, v = (SETPOINT - 55) / 28.72, (v - 48.75) / 12.31
        h, f = (h - 49.45) / 29.22, (f - 37.51) / 31.17
        return np.column_stack(
            [-v[5] - 0.91, 2 * f[3] - p + 1.43, -3.48 * h[3] - h[4] + 2 * p + 0.81]
        )

    def __call__(self, readings):
        actions = np.clip(self.deliberate(readings), -1, 1)
        is_random = self.rng.random((len(actions), 1)) < self.randomness
        return np.where(is_random, self.rng.uniform(-1, 1, actions.shape), actions)


class IndustrialBenchmark(Plant):
    observations = ("v", "g", "h", "f", "c")
    bounds = (("dv", -1, 1), ("dg", -1, 1), ("dh", -1, 1))
    reward = "-(3*next_f + next_c)"
    steps, scored_steps, discount = 1000, 100, 0.97

    def __init__(self, kind, fifths):
        self.kind, self.randomness = kind, fifths / 5
        self.name = f"industrial-{kind}-{self.randomness:g}"
        self.published = PUBLISHED[kind][fifths]

    def reset(self, lanes, rng):
        use_outside_packages()
        np.float = float  # The package predates NumPy 1.24.
        from industrial_benchmark_python.IDS import IDS

        self.lanes = [IDS(SETPOINT, inital_seed=rng.integers(2**32)) for _ in range(lanes)]

    def read(self):
        return np.array([[lane.state[name] for name in self.observations] for lane in self.lanes])

    def step(self, actions):
        for lane, action in zip(self.lanes, actions.astype(float), strict=True):
            lane.step(action)
        return np.array([lane.state["reward"] for lane in self.lanes])

    def logging_controller(self, lanes, rng):
        return Controller(self.kind, self.randomness, rng)

    def score_of(self, returns):
        return returns / 100


PLANTS = [IndustrialBenchmark(kind, i) for kind, row in PUBLISHED.items() for i in range(len(row))]
