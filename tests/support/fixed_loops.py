"""Plants that run under fixed PI loops, in NumPy. They share no code with the product."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.signal import lfilter

INTERVAL = 10


def drift(rng, shape, deviation, steps):
    memory = 1 - 1 / steps
    white = deviation * np.sqrt(1 - memory**2) * rng.normal(size=shape)
    return lfilter([1], [1, -memory], white, axis=0)


def jumps(rng, shape, reach, steps):
    """From 0, to a new uniform level every so many steps on average."""
    levels = rng.uniform(-reach, reach, shape)
    levels[0] = 0
    rows = np.arange(shape[0])[:, None] * (rng.random(shape) < 1 / steps)
    return np.take_along_axis(levels, np.maximum.accumulate(rows), axis=0)


class Path:
    """A dead time and a first-order lag, from rest."""

    def __init__(self, lag, delay=0, rest=0.0):
        self.lag, self.value, self.pipe = lag, rest, deque([rest] * delay)

    def __call__(self, value):
        self.pipe.append(value)
        self.value = self.value + (self.pipe.popleft() - self.value) / self.lag
        return self.value


def steam_heater(rng, shape):
    feed, strength = 10 + jumps(rng, shape, 2.5, 100), 1 + drift(rng, shape, 0.03, 500)
    valve, sensor, outlet = Path(1, 2, 50.0), Path(3, 0, 70.0), np.full(shape[1], 70.0)
    for f, s in zip(feed, strength, strict=True):
        (u,) = yield [outlet], [sensor.value + 0 * outlet], [f]
        outlet = outlet + (10 * s * valve(u) + f * (20 - outlet)) / 120
        sensor(outlet)


def column(rng, shape):
    """Two purities, each moved by both reflux and steam. Its relative gain is 1.6."""
    feed = jumps(rng, shape, 3, 120)
    upsets = [drift(rng, shape, 0.6, 200) for _ in range(2)]
    paths = [Path(*times) for times in ((16, 1), (20, 3), (14, 4), (12, 2), (15, 4), (12, 3))]
    rest = top = bottom = np.zeros(shape[1])
    for f, first, second in zip(feed, *upsets, strict=True):
        now = [90 + top + rest, 10 + bottom + rest]
        reflux, steam = yield now, now, [40 + f]
        r, s = reflux - 50 + first, steam - 50 + second
        top = 0.5 * paths[0](r) - 0.35 * paths[1](s) + 0.3 * paths[4](f)
        bottom = 0.32 * paths[2](r) - 0.6 * paths[3](s) + 0.5 * paths[5](f)


def surge_tank(rng, shape):
    """An integrator: a pump with a lag draws from it, and a side stream is not measured."""
    inflow, side = 50 + jumps(rng, shape, 8, 80), drift(rng, shape, 1.5, 150)
    pump, level = Path(4, 2, 50.0), np.full(shape[1], 50.0)
    for q, extra in zip(inflow, side, strict=True):
        (u,) = yield [level], [level], [q]
        level = level + 0.03 * (q + extra - pump(u))


def dryer(rng, shape):
    """A long dead time, and no measured disturbance. The feed's moisture also has a cycle."""
    phase = np.arange(shape[0])[:, None] / 80 + rng.uniform(0, 2 * np.pi, shape[1])
    wetness = drift(rng, shape, 1.0, 300) + 0.7 * (np.sin(phase) - np.sin(phase[0]))
    burner, feed, moisture = Path(6, 9), Path(10), np.full(shape[1], 12.0)
    for wet in wetness:
        (u,) = yield [moisture], [moisture], []
        moisture = 12 + feed(wet) - 0.2 * burner(u - 50)


@dataclass(frozen=True)
class Plant:
    equations: object
    goals: dict
    noise: float
    actions: tuple
    gains: tuple
    resets: tuple
    limits: dict
    disturbances: dict = field(default_factory=dict)  # With their usual values.
    power: int = 1

    def config(self, *files):
        errors = [f"abs({name} - {goal})" for name, goal in self.goals.items()]
        return {
            "data": {
                "files": list(files),
                "observations": list(self.goals),
                "disturbances": list(self.disturbances),
                "actions": [{"name": name, "min": 0, "max": 100} for name in self.actions],
            },
            "reward": "".join(f"-{error}" + "^2" * (self.power == 2) for error in errors),
            "limits": {
                name: {"min": low, "max": high} for name, (low, high) in self.limits.items()
            },
        }

    def todays_loop(self, offsets=None, setpoints=None):
        return Pid(self, self.gains, np.divide(self.gains, self.resets), offsets, setpoints)

    def run(self, controller, steps, seed, lanes=1, copies=1):
        """Returns the true errors and the logged rows, as [steps, copies * lanes, columns]."""
        rng = _Copies(np.random.default_rng(seed), copies)
        process = self.equations(rng, (steps + 1, copies * lanes))
        truth, sensed, given = next(process)
        noise = self.noise * rng.normal(size=(steps, len(truth), copies * lanes))
        errors, rows = [], []
        for step in range(steps):
            state = np.array([*(sensed + noise[step]), *given]).T
            action = np.clip(controller(state), 0, 100)
            errors.append(truth)
            rows.append(np.hstack([state, action]))
            truth, sensed, given = process.send(action.T)
        return np.array(errors).transpose(0, 2, 1) - list(self.goals.values()), np.array(rows)

    def cost(self, errors):
        """A step, for each lane."""
        return (np.abs(errors) ** self.power).sum(axis=2).mean(axis=0)

    def table(self, rows):
        table = pd.DataFrame(rows[:, 0], columns=[*self.goals, *self.disturbances, *self.actions])
        table.insert(0, "time", INTERVAL * np.arange(len(table)))
        return table


class _Copies:
    """A generator whose draws repeat along the last axis, so that controllers meet the same."""

    def __init__(self, rng, copies):
        self._rng, self._copies = rng, copies

    def _tiled(self, draw, size):
        *others, last = np.atleast_1d(size)
        return np.tile(draw((*others, last // self._copies)), self._copies)

    def normal(self, size):
        return self._tiled(self._rng.standard_normal, size)

    def random(self, size):
        return self._tiled(self._rng.random, size)

    def uniform(self, low, high, size):
        return low + (high - low) * self.random(size)


class Pid:
    """The position form, with conditional integration. Settings are [lanes, loops] or [loops]."""

    def __init__(self, plant, kp, ki, offsets=None, setpoints=None, kd=0, filter=0, fed=None):
        self.goals = np.array(list(plant.goals.values()))
        self.usual = list(plant.disturbances.values())
        self.kp, self.ki, self.kd, self.filter, self.fed = np.array(kp), ki, kd, filter, fed
        self.offsets, self.setpoints = offsets, setpoints
        self.step, self.integral, self.slope, self.last = 0, 0, 0, None

    def __call__(self, state):
        readings, given = np.split(state, [len(self.goals)], axis=1)
        goals = self.goals + (0 if self.setpoints is None else self.setpoints[self.step])
        added = self.ki * (goals - readings)
        if self.last is not None:
            self.slope = self.slope + (readings - self.last - self.slope) / (1 + self.filter)
        wanted = 50 + self.kp * (goals - readings) + self.integral - self.kd * self.slope
        if self.fed is not None:
            wanted = wanted + self.fed * (given - self.usual).sum(axis=1, keepdims=True)
        if self.offsets is not None:
            wanted = wanted + self.offsets[self.step]
        self.integral = self.integral + added * ((wanted - np.clip(wanted, 0, 100)) * added <= 0)
        self.last, self.step = readings, self.step + 1
        return wanted


def dead_band(values, width):
    """As a historian keeps them: the last stored value stands until one differs by `width`."""
    kept = np.array(values)
    for row in range(1, len(kept)):
        if abs(kept[row] - kept[row - 1]) < width:
            kept[row] = kept[row - 1]
    return kept


PLANTS = {
    "steam-heater": Plant(
        steam_heater, {"T": 70}, 0.1, ("u",), (0.6,), (14,), {"T": (50, 95)}, {"F": 10}
    ),
    "column": Plant(
        column,
        {"top": 90, "bottom": 10},
        0.03,
        ("reflux", "steam"),
        (1.0, -0.8),
        (30, 25),
        {"top": (86, 94)},
        {"feed": 40},
    ),
    "surge-tank": Plant(
        surge_tank,
        {"level": 50},
        0.1,
        ("pump",),
        (-0.8,),
        (120,),
        {"level": (25, 75)},
        {"Q": 50},
        2,
    ),
    "dryer": Plant(dryer, {"moisture": 12}, 0.04, ("gas",), (-0.4,), (12,), {"moisture": (8, 16)}),
}
