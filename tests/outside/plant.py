"""A simulated plant in many lanes, its logs, and a controller's true worth on it."""

import copy
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

PACKAGES = [
    "industrial-benchmark-python==2.0",
    "pcgym",
    "gym-electric-motor==3.0.3",
    "mujoco==3.3.7",
    "absl-py",
    "etils",
    "glfw",
    "imageio",
    "importlib_resources",
    "zipp",
]


def use_outside_packages():
    """Installs the simulators beside the peers, without the solvers that they never call here."""
    folder = Path(os.environ["INLIER_PEERS"]) / "simulators"
    if not folder.is_dir():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder]
        subprocess.run([*pip, *PACKAGES], check=True)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    return folder


class Plant:
    """Subclasses give reset(lanes, rng), read() and step(actions), and a logging controller.

    A controller maps readings [lanes, inputs] to actions [lanes, m], and may keep state.
    """

    observations = ()
    disturbances = ()
    bounds = ()  # (name, low, high) of each action
    reward = None  # An expression, or None to log it.
    episodes, steps = 100, 200
    scored_lanes, scored_steps, discount = 100, None, 1.0
    published = None

    def config(self):
        return {}

    def score_of(self, returns):
        return returns

    def write_logs(self, file, seed):
        rng = np.random.default_rng([seed, 1])
        self.reset(self.episodes, rng)
        controller, rows = self.logging_controller(self.episodes, rng), []
        for _ in range(self.steps + 1):
            readings = self.read()
            actions = controller(readings)
            rows.append(np.column_stack([readings, actions, self.step(actions)]))
        names = [*self.observations, *self.disturbances, *(it[0] for it in self.bounds), "reward"]
        table = pd.DataFrame(np.stack(rows, 1).reshape(-1, len(names)), columns=names)
        table.insert(0, "episode", np.repeat(np.arange(self.episodes), self.steps + 1))
        table.to_csv(file, index=False, float_format="%.7g")


def prepare(plant, folder, seed):
    """Writes the logs unless they are there, and returns the config's file."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "logs.csv").exists():
        plant.write_logs(folder / "logs.csv", seed)
    data = {
        "files": ["logs.csv"],
        "episode": "episode",
        "observations": plant.observations,
        "disturbances": plant.disturbances,
        "actions": [
            {"name": name, "min": low, "max": high, "levels": "any"}
            for name, low, high in plant.bounds
        ],
    }
    config = {"data": data, "reward": plant.reward or {"column": "reward"}} | plant.config()
    (folder / "config.json").write_text(json.dumps(config))
    return folder / "config.json"


def rewards_under(plant, controller, steps):
    return np.array([plant.step(controller(plant.read())) for _ in range(steps)])


def mean_and_error(values):
    return float(np.mean(values)), float(np.std(values, ddof=1) / np.sqrt(len(values)))


def score(plant, policy=None, seed=0):
    """The benchmark's own score with its standard error; the logging controller's by default."""
    rng = np.random.default_rng([seed, 2])
    plant.reset(plant.scored_lanes, rng)
    if hasattr(policy, "reset"):
        policy.reset()
    controller = policy or plant.logging_controller(plant.scored_lanes, rng.spawn(1)[0])
    rewards = rewards_under(plant, controller, plant.scored_steps or plant.steps)
    return mean_and_error(plant.score_of(plant.discount ** np.arange(len(rewards)) @ rewards))


def true_gain(plant, policy, steps, seed=0, lanes=32, handovers=4, calm=False):
    """What score.gain_per_step estimates, with its standard error.

    With `calm`, the logged loops go on without their test signal.
    """
    rng, gains = np.random.default_rng([seed, 3]), []
    plant.reset(lanes, rng)
    logged, rows = plant.logging_controller(lanes, rng.spawn(1)[0]), []
    room = max(plant.steps - steps, handovers)
    for row in range(room):
        readings = plant.read()
        if row % (room // handovers) == room // handovers // 2:
            policy.reset()
            for older in rows[-policy.window :]:
                policy.observe(*older)
            ours = rewards_under(copy.deepcopy(plant), policy, steps)
            twin, loops = copy.deepcopy((plant, logged))
            if calm:
                loops.excitation, loops.added = 0, 0
            theirs = rewards_under(twin, loops, steps)
            gains.append((ours - theirs).mean(axis=0))
        rows.append((readings, logged(readings)))
        plant.step(rows[-1][1])
    return mean_and_error(np.mean(gains, axis=0))
