"""The built-in process plants again, in numpy over many lanes, sharing no code with the product."""

import numpy as np
import torch


class Process:
    """`observe()` gives [lanes, n]; `step(actions)` takes [lanes, m] and gives the reward."""

    delay = 0
    ruin = "0"  # Where it misbehaves, for `inlier evaluate --count`.

    def __init__(self, lanes, seed=0, noise=1.0, ambient=0.0, gain=1.0, rest=None):
        self.rng = np.random.default_rng(seed)
        self.noise, self.ambient, self.gain = noise, ambient, gain
        held = self.rng.uniform(*self.resting, (lanes, len(self.actions)))
        if rest is not None:
            held[:] = rest
        self.state = np.tile(np.array(self.cold, dtype=float), (lanes, 1))
        self.upsets = np.zeros((lanes, len(self.upset_deviation)))
        for _ in range(300):
            self.advance(held)
        self.upsets = self.draw(self.upset_deviation)
        self.pipe = [held] * self.delay

    def ruined(self, truths):
        return np.zeros(truths.shape[:-1], dtype=bool)

    def draw(self, deviations):
        return self.noise * self.rng.normal(0, deviations, (len(self.state), len(deviations)))

    def truth(self):
        """The observed quantities, without the sensors' noise."""
        return self.state[:, : len(self.observations)].copy()

    def observe(self):
        readings = self.truth() + self.draw(self.sensor_deviation)
        for i, resolution in enumerate(self.noise * np.array(self.resolution)):
            if resolution:
                readings[:, i] = resolution * np.round(readings[:, i] / resolution)
        return readings

    def step(self, actions):
        reward = self.reward(*self.truth().T)
        self.pipe.append(np.clip(actions, *self.bounds))
        self.advance(self.pipe.pop(0))
        memory = np.array(self.upset_memory)
        self.upsets = memory * self.upsets + np.sqrt(1 - memory**2) * self.draw(
            self.upset_deviation
        )
        return reward


class TwoHeaters(Process):
    observations, actions = ("T1", "T2"), ("Q1", "Q2")
    bounds, resting = (0, 100), (10, 50)
    cold = (22,) * 4
    sensor_deviation, resolution = (0.1, 0.1), (0.32, 0.32)
    upset_deviation, upset_memory = (1, 1), 0.95

    def reward(self, first, second):
        return -abs(first - 50) - abs(second - 40)

    def advance(self, actions):
        air = 22 + self.ambient + self.upsets
        for _ in range(2):
            sensors, heaters = self.state[:, :2], self.state[:, 2:]
            watts = self.gain * actions * [0.01, 0.0075] - 0.007 * (heaters - air)
            watts -= 5.1e-11 * ((heaters + 273.15) ** 4 - (air + 273.15) ** 4)
            watts -= 0.004 * (heaters - heaters[:, ::-1])
            self.state = self.state + 2.5 * np.c_[(heaters - sensors) / 20, watts / 2]


class Reactor(Process):
    observations, actions = ("product", "T"), ("coolant",)
    bounds, resting = (280, 315), (294, 300)
    cold = (0, 300, 1, 300)
    sensor_deviation, resolution = (0.002, 0.2), (0, 0)
    upset_deviation, upset_memory = (1, 0.01), (0.9, 0.95)
    ruin = "T > 360"

    def ruined(self, truths):
        return truths[..., 1] > 360

    def reward(self, product, _):
        return product

    def advance(self, actions):
        product, heat, reactant, jacket = self.state.T
        feed_heat, feed = (self.upsets + np.array([350 + self.ambient, 1])).T
        tick = 0.025
        for _ in range(4):
            first = np.exp(25 - 8750 / heat)
            second = 0.02 * np.exp(12000 / 350 - 12000 / heat)
            reactant = (reactant + tick * feed) / (1 + tick * (1 + first))
            product = (product + tick * first * reactant) / (1 + tick * (1 + second))
            released = 209 * (first * reactant + second * product)
            heat = heat + tick * (released + feed_heat - heat - 2.09 * self.gain * (heat - jacket))
            jacket = jacket + tick * (actions[:, 0] - jacket) / 0.15
        self.state = np.c_[product, heat, reactant, jacket]


class FourTanks(Process):
    observations = ("h1", "h2", "h3", "h4", "T1", "T2", "T3", "T4")
    actions = ("pump1", "pump2", "heater")
    bounds, resting = ((20, 20, 0), 100), ((56, 52, 25), (70, 66, 60))
    cold = (10, 10, 3, 3, 18, 18, 18, 18, 18)
    delay = 3
    sensor_deviation, resolution = (0.05,) * 4 + (0.1,) * 4, (0,) * 4 + (0.0625,) * 4
    upset_deviation, upset_memory = (0.02, 0.02, 0.5), (0.95, 0.95, 0.98)
    # From the two pumps and the two upper drains, to the four tanks.
    routes = np.array([[0.65, 0, 0, 0.35], [0, 0.6, 0.4, 0], [1, 0, 0, 0], [0, 1, 0, 0]])

    def reward(self, h1, h2, _h3, _h4, t1, *_):
        return -abs(h1 - 12) - abs(h2 - 13) - 0.5 * abs(t1 - 30)

    def advance(self, actions):
        area = np.array([28, 32, 28, 32])
        pumps = self.gain * 20 * (actions[:, :2] / 100) ** 1.5 * (1 + self.upsets[:, :2])
        supply = 18 + self.ambient + self.upsets[:, 2]
        for _ in range(2):
            level, warmth, heater = self.state[:, :4], self.state[:, 4:8], self.state[:, 8]
            drains = np.sqrt(1962 * level) * [0.071, 0.057, 0.05, 0.05]
            flows = np.c_[pumps, drains[:, 2:]]
            sources = np.c_[heater, 0.7 * supply + 0.3 * warmth[:, 1], warmth[:, 2:]]
            inflow = flows @ self.routes
            mixing = (flows * sources) @ self.routes - inflow * warmth
            heating = pumps[:, 0] * (supply - heater) + self.gain * 3.6 * actions[:, 2]
            self.state = np.c_[
                np.clip(level + 2.5 * (inflow - drains) / area, 0, 25),
                warmth + 2.5 * mixing / (area * (level + 2)),
                np.minimum(heater + 2.5 * heating / 150, 100),
            ]


PROCESSES = {"two-heaters": TwoHeaters, "reactor": Reactor, "four-tanks": FourTanks}


def drive(plant, act, steps=200):
    """Runs `act(readings) -> actions`. Gives truths, actions and rewards: [steps, lanes, ...]."""
    rows = []
    for _ in range(steps):
        truth, actions = plant.truth(), act(plant.observe())
        rows.append((truth, actions, plant.step(actions)))
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def exported(policy_file):
    """A fresh policy.pt, as `drive` wants it."""
    policy = torch.jit.load(policy_file)
    policy.reset()
    return lambda readings: policy(torch.tensor(readings, dtype=torch.float32)).numpy()
