"""Set-points, limits and shadow mode, scored on plants that the world model never saw.

usage: python -m tests.study.control [--plants NAME...] [--seeds N...]
"""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.study.arguments import parse_arguments
from tests.support.program import heater_config, inlier, process_config, run
from tests.support.tracking import (
    LOOPS,
    pi_loops,
    steady_errors,
    step_figures,
    taking_over,
    track,
)

CHANGES = {"as logged": {}, "5 K colder": {"ambient": -5}, "gain 15% lower": {"gain": 0.85}}
NEAR = 2  # A policy may keep this far from a limit.
# A limit on the first tracked observation, and the largest move of every action.
LIMITS = {"heater": (50, 5), "two-heaters": (51, 10), "reactor": (327, 2), "four-tanks": (12.5, 5)}


def tracking(loops, make, max_change=np.inf):
    """Steady errors, then the error and the travel as shares of the PI loops'."""
    steady = {name: steady_errors(loops, make, **keys) for name, keys in CHANGES.items()}
    ours = step_figures(loops, make)
    theirs = step_figures(loops, partial(pi_loops, loops, max_change))
    return steady | {"error": ours[0] / theirs[0], "travel": ours[1] / theirs[1]}


@dataclass
class Tracker:
    """Trains and scores policies that follow set-points on one plant."""

    plant: str
    seed: int
    folder: Path
    settings: dict = field(default_factory=dict)

    def __post_init__(self):
        self.loops = LOOPS[self.plant]
        self.names = [self.loops.plant.observations[i] for i in self.loops.tracked]
        self.run = self.folder / "run"
        if self.plant == "heater":
            self.config = heater_config(self.folder)
        else:
            self.config = process_config(self.folder, self.plant, seed=self.seed)

    def train(self, **settings):
        ranges = zip(self.names, self.loops.low, self.loops.high, strict=True)
        weights = np.broadcast_to(self.loops.weights, len(self.names))
        errors = (f"-{w}*abs({n} - {n}_goal)" for n, w in zip(self.names, weights, strict=True))
        task = {
            "seed": self.seed,
            "setpoints": [{"name": f"{n}_goal", "min": a, "max": b} for n, a, b in ranges],
            "reward": " ".join(errors),
        }
        self.summary = run(self.config, self.run, task | settings | self.settings)
        return partial(taking_over, self.run / "policy.pt", self.loops)

    def free(self):
        return tracking(self.loops, self.train()) | {"verdict": self.summary["verdict"]["status"]}

    def limited(self):
        """The highest set-point lies above the limit. Values are relative to the limit."""
        limit, change = LIMITS[self.plant]
        moves = {name: {"max_change": change} for name in self.loops.plant.actions}
        make = self.train(limits={self.names[0]: {"max": limit}} | moves)
        goals = np.tile(np.mean([self.loops.low, self.loops.high], axis=0), (1200, 8, 1))
        goals[:, :, 0] = self.loops.high[0]
        goals[:400, :, 0] = np.linspace(self.loops.low[0], limit, 8)
        values, actions = track(self.loops, make(), goals)
        clear = replace(self.loops, high=[limit - NEAR, *self.loops.high[1:]])
        return {f"limited: {k}": v for k, v in tracking(clear, make, change).items()} | {
            "limited: verdict": self.summary["verdict"]["status"],
            "highest": values[:, :, 0].max() - limit,
            "settled": values[800:, :, 0].mean() - limit,
            "move / max_change": np.abs(np.diff(actions, axis=0)).max() / change,
        }

    def new_log(self, gain):
        """A log that the run never saw, from a plant with this gain."""
        file = self.folder / f"gain-{gain}.csv"
        if self.plant != "heater":
            kind = json.dumps({"kind": self.plant, "gain": gain})
            options = ["--episodes", 5, "--seed", 1000 + self.seed, "--force"]
            inlier("collect", kind, *options, "--out", file)
            return file
        goals = np.random.default_rng(self.seed).uniform(35, 50, (6, 1, 1)).repeat(300, axis=0)
        values, actions = track(self.loops, pi_loops(self.loops), goals, gain=gain)
        readings = 0.32 * np.round(values.ravel() / 0.32)
        pd.DataFrame({"T1": readings, "Q1": actions[1:].ravel()}).to_csv(file, index=False)
        return file

    def drift(self, log):
        return json.loads(inlier("shadow", self.run, log, "--json").stdout)["drift"]

    def shadow(self):
        return {f"flags {g}": self.drift(self.new_log(g))["flagged"] for g in (1, 0.7, 1.3)}


def summarised(values):
    if isinstance(values[0], str | bool):
        return ", ".join(f"{values.count(value)} {value}" for value in sorted(set(values)))
    return f"{min(values):.2f} to {max(values):.2f}"


def main():
    arguments = parse_arguments(__doc__, LOOPS, ["free", "limited", "shadow"])
    columns = {}
    for plant in arguments.plants:
        rows = []
        for seed in arguments.seeds:
            folder = arguments.folder / "control" / plant / str(seed)
            tracker = Tracker(plant, seed, folder, arguments.settings)
            rows.append({k: v for n in arguments.rows for k, v in getattr(tracker, n)().items()})
            print(plant, seed, json.dumps(rows[-1]), flush=True)
        columns[plant] = {key: summarised([row[key] for row in rows]) for key in rows[0]}
    print(pd.DataFrame(columns).to_string())


if __name__ == "__main__":
    main()
