"""Retraining on logs under the last policy, with actuators that have become 25% weaker.

Each drawn plant gives two cases: with the old logs beside the new, and without.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

import inlier
from tests.outside.drawn import LOGS, DrawnPlant
from tests.outside.plant import prepare, true_gain
from tests.study.calibration import SHORT
from tests.support.program import ROOT, run


def log_under(policy, plant, file):
    plant.logging_controller = lambda *_: policy
    plant.write_logs(file, seed=2)
    del plant.logging_controller
    table = pd.read_csv(file)
    table.assign(episode=table.episode + plant.episodes).to_csv(file, index=False)


def cases_of(root, seed):
    plant = DrawnPlant(seed)
    config = prepare(plant, root / plant.name, seed)
    old, new = config.parent / "old", config.parent / "new"
    run(config, old, SHORT | {"seed": seed})
    plant.strength = 0.75
    log_under(inlier.Policy(old), plant, config.parent / "later.csv")
    cases = []
    for files in (["later.csv"], ["logs.csv", "later.csv"]):
        summary = run(config, new, SHORT | {"incumbent": str(old), "data.files": files})
        gain = summary["score"]["gain_per_step"]
        ours, theirs = (true_gain(plant, inlier.Policy(it), gain["steps"])[0] for it in (new, old))
        case = {"plant": plant.name, "files": files, "status": summary["verdict"]["status"]}
        cases.append(case | {"truth": ours - theirs, "low": gain["low"], "high": gain["high"]})
    return cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plants", type=int, default=6)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/study/retraining")
    arguments = parser.parse_args()
    richly_logged = [(400 + i) * len(LOGS) for i in range(arguments.plants)]
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for cases in pool.map(partial(cases_of, arguments.folder), richly_logged):
            print(*map(json.dumps, cases), sep="\n", flush=True)


if __name__ == "__main__":
    main()
