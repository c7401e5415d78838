"""The verdict and its interval beside the truth, for every candidate on randomly drawn plants.

Each plant gives five cases, one for each rung. Training is short, and every third plant's model is
starved and sees two rows, so that good logs give bad policies too.
"""

import argparse
import json
from pathlib import Path

import inlier
from tests.outside.drawn import DrawnPlant
from tests.outside.plant import prepare, true_gain
from tests.support.program import ROOT, run

SHORT = {"dynamics.kind": "lstm", "agent.updates": 1000, "polish.updates": 250, "incumbent": ""}
STARVED = {"dynamics.window": 2, "dynamics.updates": 50}
CLEARLY = 0.1  # Of the logged controller's cost.
UNEXCITED = ("fixed", "confounded")


def cases_of(seed, root):
    plant = DrawnPlant(seed)
    config = prepare(plant, root / plant.name, seed)
    settings = SHORT | (STARVED if seed % 3 == 0 else {}) | {"seed": seed}
    for trust in (0, 0.25, 0.5, 0.75, 1):
        summary = run(config, config.parent / "run", settings | {"trust": trust})
        gain = summary["score"]["gain_per_step"]
        policy = inlier.Policy(config.parent / "run")
        truth, error = true_gain(plant, policy, gain["steps"], seed, lanes=64)
        yield {
            "plant": plant.name,
            "trust": trust,
            "status": summary["verdict"]["status"],
            "truth": truth,
            "worse": truth < -2 * error,
            "good": truth > CLEARLY * abs(gain["baseline"]) and plant.logs not in UNEXCITED,
        } | {name: gain[name] for name in ("mean", "low", "high")}


def tally(cases):
    def count(among, holds):
        chosen = [case for case in cases if among is None or case[among]]
        return f"{sum(map(holds, chosen))} of {len(chosen)}"

    return {
        "ok, of those truly worse": count("worse", lambda it: it["status"] == "ok"),
        "ok, of those clearly better": count("good", lambda it: it["status"] == "ok"),
        "the interval excludes 0, of those": count("good", lambda it: it["low"] > 0),
        "the interval holds the truth": count(
            None, lambda it: it["low"] < it["truth"] < it["high"]
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=700, help="the first plant's seed")
    parser.add_argument("--plants", type=int, default=63)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/study/calibration")
    arguments, cases = parser.parse_args(), []
    for seed in range(arguments.first, arguments.first + arguments.plants):
        for case in cases_of(seed, arguments.folder):
            print(json.dumps(case), flush=True)
            cases.append(case)
    print(json.dumps(tally(cases), indent=2))


if __name__ == "__main__":
    main()
