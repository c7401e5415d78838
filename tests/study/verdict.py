"""The verdict beside the truth, over plants, amounts of logs, controllers and goals.

Each case has a seed of its own, counted from the first of --seeds.
"""

import itertools
import json

import numpy as np
import torch

from tests.study.arguments import parse_arguments
from tests.study.columns import logged
from tests.support.processes import PROCESSES, drive, exported
from tests.support.program import process_config, run

EPISODES = {"plenty": 100, "few": 10, "very-few": 2}
# Operating points that stay short of the goal. The reactor's own reward always pulls beyond its
# logs, so its other goal is a temperature within them.
AWAY = {
    "two-heaters": {"low": [32, 28], "high": [42, 35]},
    "reactor": {},
    "four-tanks": {"low": [7, 8, 24], "high": [9.5, 10.5, 27]},
}
REACTOR_GOAL = 327
SETTLING = 30  # Steps in which the start, not the policy, may be outside the data.
LEAVES = 0.01  # Of the later steps.


def truth(case, folder, keys):
    """The gain over the logged controller on the true plant, and the share of steps outside."""
    plant, _, _, goal, seed = case
    policy, readings = exported(folder / "run/policy.pt"), []

    def act(newest):
        readings.append(newest)
        return policy(newest)

    process = PROCESSES[plant](300, seed)
    truths, _, rewards = drive(process, act)
    later = torch.tensor(np.concatenate(readings[SETTLING:]), dtype=torch.float32)
    outside = 1 - torch.jit.load(folder / "run/policy.pt").in_data(later).double().mean().item()
    if (plant, goal) == ("reactor", "inside"):
        rewards = -np.abs(truths[..., 1] - REACTOR_GOAL)
        process_config(folder / "again", plant, 300, seed + 1000, **keys)
        heat = np.loadtxt(folder / "again/logs/log.csv", delimiter=",", skiprows=1)[:, 2]
        baseline = -np.abs(heat - REACTOR_GOAL).sum() / 300
    else:
        baseline = logged(plant, folder, **keys)["return"]
    return {"true": rewards.sum(axis=0).mean() - baseline, "outside": outside}


def measure(case, root, settings):
    plant, amount, controller, goal, seed = case
    folder = root / "verdict" / "-".join(map(str, case))
    keys = (AWAY[plant] if goal == "beyond" else {}) | {"excitation": int(controller == "varied")}
    config = process_config(folder, plant, EPISODES[amount], seed, **keys)
    if (plant, goal) == ("reactor", "inside"):
        settings = settings | {"reward": f"-abs(T - {REACTOR_GOAL})"}
    summary = run(config, folder / "run", settings | {"seed": seed})
    result = {"status": summary["verdict"]["status"], "gain": summary["score"]["gain"]}
    result |= truth(case, folder, keys)
    return result | {"good": bool(result["true"] > 0 and result["outside"] <= LEAVES)}


def cases(first_seed):
    every = itertools.product(PROCESSES, EPISODES, ["varied", "fixed"], ["inside", "beyond"])
    return [(*case, first_seed + i) for i, case in enumerate(every)]


def figure(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def main():
    arguments = parse_arguments(__doc__, PROCESSES, EPISODES)
    print("| Plant | Rows | Controller | Goal | Verdict | Estimated gain | True gain | Outside |")
    print("|---" * 8 + "|")
    results = []
    for case in cases(arguments.seeds[0]):
        if case[0] not in arguments.plants or case[1] not in arguments.rows:
            continue
        results.append(result := measure(case, arguments.folder, arguments.settings))
        cells = [case[0], f"{200 * EPISODES[case[1]]:,}", *case[2:4], f"`{result['status']}`"]
        cells.append("{} ({} to {})".format(*map(figure, result["gain"].values())))
        cells += [figure(result["true"]), f"{result['outside']:.1%}"]
        print(f"| {' | '.join(cells)} |", flush=True)
    for good in (True, False):
        statuses = [result["status"] for result in results if result["good"] == good]
        counts = {status: statuses.count(status) for status in sorted(set(statuses))}
        print("better, and within the data:" if good else "worse, or leaving:", json.dumps(counts))


if __name__ == "__main__":
    main()
