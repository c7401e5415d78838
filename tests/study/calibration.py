"""The verdict and its interval beside the truth, for every candidate on randomly drawn plants.

Each plant gives five cases, one for each rung. Training is short, and every third plant's model is
starved and sees two rows, so that good logs give bad policies too. Every fourth has a limit.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import inlier
from tests.outside.drawn import DrawnPlant
from tests.outside.plant import prepare, true_gain
from tests.support.program import ROOT, run

SHORT = {"agent.updates": 1000, "polish.updates": 250, "incumbent": ""}
STARVED = {"dynamics.window": 2, "dynamics.updates": 50}
CLEARLY = 0.1  # Of the logged controller's cost.
UNEXCITED = ("fixed", "confounded")


class Watched(inlier.Policy):
    """Keeps the first observation of every step in which it acts."""

    def __init__(self, folder):
        super().__init__(folder)
        self.seen = []

    def __call__(self, readings):
        self.seen.append(readings[:, 0])
        return self.forward(readings)


def cases_of(root, seed):
    plant = DrawnPlant(seed)
    config = prepare(plant, root / plant.name, seed)
    settings = SHORT | (STARVED if seed % 3 == 0 else {}) | {"seed": seed}
    logged, limit = pd.read_csv(config.parent / "logs.csv").y0, np.inf
    if seed % 4 == 1:
        limit = round(logged.quantile(0.95), 3)
        settings["limits.y0"] = {"max": limit}
    cases = []
    for trust in (0, 0.25, 0.5, 0.75, 1):
        summary = run(config, config.parent / "run", settings | {"trust": trust})
        gain, policy = summary["score"]["gain_per_step"], Watched(config.parent / "run")
        truth, error = true_gain(plant, policy, gain["steps"], seed, lanes=64)
        crosses = np.mean(np.concatenate(policy.seen) > limit) > np.mean(logged > limit)
        better = truth > CLEARLY * abs(gain["baseline"]) and plant.logs not in UNEXCITED
        # To leave out the logs' test signal is no achievement.
        better = better and true_gain(plant, policy, gain["steps"], seed, 16, 2, calm=True)[0] > 0
        cases.append(
            {
                "plant": plant.name,
                "trust": trust,
                "truth": truth,
                "error": error,
                "bad": bool(truth < -2 * error or crosses),
                "good": bool(better and not crosses),
            }
            | summary["verdict"]
            | gain
        )
    return cases


def tally(cases):
    def count(among, holds):
        chosen = [case for case in cases if among is None or case[among]]
        return f"{sum(map(holds, chosen))} of {len(chosen)}"

    return {
        "ok, of the bad": count("bad", lambda it: it["status"] == "ok"),
        "ok, of those clearly better": count("good", lambda it: it["status"] == "ok"),
        "the interval excludes 0, of those": count("good", lambda it: it["low"] > 0),
        "the interval holds the truth": count(
            None, lambda it: it["low"] < it["truth"] < it["high"]
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=2100, help="the first plant's seed")
    parser.add_argument("--plants", type=int, default=60)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/study/calibration")
    arguments, cases = parser.parse_args(), []
    seeds = range(arguments.first, arguments.first + arguments.plants)
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for of_a_plant in pool.map(partial(cases_of, arguments.folder), seeds):
            print(*map(json.dumps, of_a_plant), sep="\n", flush=True)
            cases += of_a_plant
    print(json.dumps(tally(cases), indent=2))


if __name__ == "__main__":
    main()
