"""Three of PC-Gym's processes (Bloor and others, 2024), and a drive of gym-electric-motor's
(Balakrishna and others, 2021). The equations are theirs; the tasks and the logs are ours."""

import functools
import importlib.util
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np

from tests.outside.loops import LoopPlant
from tests.outside.plant import use_outside_packages


@functools.cache
def pcgym_models():
    """Its equations alone, which need neither JAX nor the package's solvers."""
    file = use_outside_packages() / "pcgym/model_classes.py"
    spec = importlib.util.spec_from_file_location("pcgym_models", file)
    module = importlib.util.module_from_spec(spec)
    stand_ins = {"jax": SimpleNamespace(numpy=np), "jax.numpy": np, spec.name: module}
    with mock.patch.dict(sys.modules, stand_ins):
        spec.loader.exec_module(module)
    return module


class Process(LoopPlant):
    """Its disturbances step now and then, within `swing` of their usual values."""

    usual = swing = ()

    def reset(self, lanes, rng):
        self.rng, self.model = rng, getattr(pcgym_models(), self.kind)(int_method="numpy")
        self.x = np.array(self.start) * rng.uniform(*self.start_spread, (lanes, len(self.start)))
        self.given = self.draw_disturbances()
        self.sense()

    def draw_disturbances(self):
        return self.usual + self.rng.uniform(-1, 1, (len(self.x), len(self.usual))) * self.swing

    def sense(self):
        self.readings = self.x + self.noise * self.rng.normal(size=self.x.shape)

    def read(self):
        return np.column_stack([self.readings, self.given[:, : len(self.disturbances)]])

    def step(self, actions):
        reward = self.earned(self.readings, actions)
        inputs, half = np.column_stack([actions, self.given]).T, self.interval / self.parts / 2
        for _ in range(self.parts):
            middle = np.maximum(self.x + half * np.transpose(self.model(self.x.T, inputs)), 0)
            self.x = np.maximum(self.x + 2 * half * np.transpose(self.model(middle.T, inputs)), 0)
        steps = self.rng.random(self.given.shape) < 0.02
        self.given = np.where(steps, self.draw_disturbances(), self.given)
        self.sense()
        return reward


class Reactor(Process):
    name, kind, interval, parts = "pcgym-cstr", "cstr", 0.2, 4
    observations, disturbances, bounds = ("Ca", "T"), ("Ti",), (("Tc", 294, 302),)
    start, start_spread, noise = (0.88, 324), (0.99, 1.01), np.array([0.001, 0.1])
    usual, swing = (350, 1), (2, 0.005)
    paired, targets, resting, logged_gains = (0,), (0.89,), (299,), (-30, 10)
    reward = "-100*abs(Ca - 0.89)"

    def earned(self, readings, _):
        return -100 * np.abs(readings[:, 0] - 0.89)


class FourTanks(Process):
    name, kind, interval, parts = "pcgym-four-tank", "four_tank", 10, 2
    observations, bounds = ("h1", "h2", "h3", "h4"), (("v1", 1, 10), ("v2", 1, 10))
    start, start_spread, noise = (0.13, 0.16, 0.26, 0.15), (0.6, 1.4), 0.001
    paired, targets, resting, logged_gains = (1, 0), (0.16, 0.13), (6, 6), (10, 10, 15, 15)
    reward = "-100*abs(h1 - 0.13) - 100*abs(h2 - 0.16)"

    def earned(self, readings, _):
        return -100 * np.abs(readings[:, :2] - (0.13, 0.16)).sum(axis=1)


class Extraction(Process):
    name, kind, interval, parts = "pcgym-extraction", "multistage_extraction", 0.1, 10
    observations = tuple(f"{phase}{stage}" for stage in range(1, 6) for phase in "XY")
    disturbances, bounds = ("G", "X0"), (("L", 8, 45),)
    start = (0.5, 0.5, 0.42, 0.42, 0.35, 0.34, 0.28, 0.25, 0.2, 0.15)
    start_spread, noise, usual, swing = (0.9, 1.1), 0.002, (25, 0.6, 0.05), (6, 0.08, 0.01)
    paired, targets, resting, logged_gains = (8,), (0.15,), (22,), (40, 10)
    reward = "-100*abs(X5 - 0.15)"

    def earned(self, readings, _):
        return -100 * np.abs(readings[:, 8] - 0.15)


class Motor(LoopPlant):
    """The speed of a permanently excited DC motor. Values are shares of the motor's limits, and an
    action is held for ten of the simulator's steps."""

    name, episodes, steps, scored_lanes = "gem-dc-motor", 50, 100, 16
    observations, bounds = ("omega", "i"), (("duty", 0, 0.6),)
    paired, targets, resting, logged_gains = (0,), (0.3,), (0.15,), (0.1, 10)
    reward, excitation, tuning_lanes = "-10*abs(omega - 0.3) - 0.1*i^2", 0.1, 1

    def reset(self, lanes, rng):
        use_outside_packages()
        import gym_electric_motor

        make = functools.partial(gym_electric_motor.make, "Cont-SC-PermExDc-v0", visualization=())
        self.lanes = [make(constraints=()).unwrapped.physical_system for _ in range(lanes)]
        self.places = [self.lanes[0].state_names.index(name) for name in self.observations]
        self.rng = rng
        self.sense([lane.reset() for lane in self.lanes])

    def sense(self, states):
        self.readings = np.array(states)[:, self.places]
        self.readings += 0.001 * self.rng.normal(size=self.readings.shape)

    def read(self):
        return self.readings

    def step(self, actions):
        reward = -10 * np.abs(self.readings[:, 0] - 0.3) - 0.1 * self.readings[:, 1] ** 2
        pairs = zip(self.lanes, actions.astype(float), strict=True)
        self.sense([[lane.simulate(action) for _ in range(10)][-1] for lane, action in pairs])
        return reward


PLANTS = [Reactor(), FourTanks(), Extraction(), Motor()]
