"""Set-point tracking on independent plants, beside PI loops tuned on those plants themselves."""

from dataclasses import dataclass, field

import numpy as np
import torch

from tests.support.processes import FourTanks, Reactor, TwoHeaters


class Heater:
    """Two lags fitted to the real heater's logs apart from any world model."""

    observations, actions = ("T1",), ("Q1",)
    bounds = (0, 100)

    def __init__(self, lanes, ambient=0.0, gain=1.0, noise=1.0, rest=(0,)):
        self.room, self.gain, self.resolution = 22 + ambient, 0.706 * gain, 0.32 * noise
        self.heater = self.sensor = np.full((lanes, 1), self.room + self.gain * rest[0])

    def truth(self):
        return self.sensor

    def observe(self):
        step = self.resolution
        return step * np.round(self.sensor / step) if step else self.sensor

    def step(self, power):
        for _ in range(10):
            self.heater = self.heater + 0.1 * (self.room + self.gain * power - self.heater) / 141
            self.sensor = self.sensor + 0.1 * (self.heater - self.sensor) / 18.5


@dataclass
class Loops:
    """Action i holds the observation `tracked[i]` at a set-point within `low[i]` to `high[i]`."""

    plant: type
    tracked: list
    low: list
    high: list
    rest: list
    hold: int  # Steps for which each set-point of a sequence stands.
    weights: list = field(default_factory=lambda: [1])


LOOPS = {
    "heater": Loops(Heater, [0], [35], [55], [30], 400),
    "two-heaters": Loops(TwoHeaters, [0, 1], [44, 37], [54, 45], [35, 25], 150),
    "reactor": Loops(Reactor, [1], [320], [330], [293], 100),
    "four-tanks": Loops(
        FourTanks, [0, 1, 4], [10.5, 12, 28], [12.5, 14, 32], [62, 58, 45], 150, [1, 1, 0.5]
    ),
}


def simc(loops, loop):
    """Skogestad's gain and integral time, from two lags and a delay fitted to a true step."""
    from scipy.optimize import curve_fit

    plant = loops.plant(2, noise=0, rest=loops.rest)
    actions = np.array([loops.rest] * 2, dtype=float)
    actions[1, loop] += 1
    response = []
    for _ in range(4 * loops.hold):
        response.append(np.diff(plant.truth()[:, loops.tracked[loop]])[0])
        plant.step(actions)

    def two_lags(time, gain, slow, fast, delay):
        time = np.maximum(time - delay, 0)
        return gain * (
            1 - (slow * np.exp(-time / slow) - fast * np.exp(-time / fast)) / (slow - fast)
        )

    guess = [response[-1], loops.hold / 5, loops.hold / 50, 0.5]
    gain, *lags, delay = curve_fit(
        two_lags, np.arange(len(response)), response, guess, bounds=(0, np.inf)
    )[0]
    fast, slow = sorted(lags)
    lag, delay = slow + fast / 2, delay + fast / 2 + 0.5  # The half rule, and half a sample.
    return lag / (2 * gain * delay), min(lag, 8 * delay)


def pi_loops(loops, max_change=np.inf):
    """They integrate only while their output is free, so they do not wind up."""
    gains, times = np.array([simc(loops, i) for i in range(len(loops.tracked))]).T
    integral = last = np.array(loops.rest, dtype=float)

    def act(readings, goals):
        nonlocal integral, last
        error = goals - readings[:, loops.tracked]
        wanted = integral + gains * error * (1 + 1 / times)
        last = np.clip(np.clip(wanted, *loops.plant.bounds), last - max_change, last + max_change)
        integral = integral + np.where(last == wanted, gains * error / times, 0)
        return last

    return act


def taking_over(policy_file, loops):
    """A policy.pt that takes over from the resting actions."""
    policy = torch.jit.load(policy_file)
    started = False

    def act(readings, goals):
        nonlocal started
        inputs = torch.tensor(np.c_[readings, goals], dtype=torch.float32)
        if not started:
            policy.observe(inputs, torch.tensor([loops.rest] * len(inputs), dtype=torch.float32))
            started = True
        return policy(inputs).double().numpy()

    return act


def track(loops, act, goals, **changes):
    """goals: [steps, lanes, loops]. Gives the true tracked values, and the actions from rest on."""
    plant = loops.plant(goals.shape[1], rest=loops.rest, **changes)
    values, actions = [], [np.array([loops.rest] * goals.shape[1])]
    for goal in goals:
        actions.append(act(plant.observe(), goal))
        values.append(plant.truth()[:, loops.tracked])
        plant.step(actions[-1])
    return np.array(values), np.array(actions)


def steady_errors(loops, make, **changes):
    """The worst mean error over nine set-points across the range."""
    goals = np.tile(np.linspace(loops.low, loops.high, 9), (4 * loops.hold, 1, 1))
    errors = (track(loops, make(), goals, **changes)[0] - goals)[2 * loops.hold :]
    return np.abs(errors.mean(axis=0)).max()


def step_figures(loops, make):
    """The integrated absolute error and the travel, over eight sequences."""
    goals = np.random.default_rng(1).uniform(loops.low, loops.high, (6, 8, len(loops.low)))
    goals = goals.repeat(loops.hold, axis=0)
    values, actions = track(loops, make(), goals)
    moves = np.abs(np.diff(actions, axis=0))
    return (np.abs(values - goals) * loops.weights).sum() / 8, moves.sum() / 8
