"""From a fixed loop's logs to new gains: `python -m tests.study.fixed_loop --help`."""

import argparse
import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

from tests.support.fixed_loops import PLANTS, Pid, jumps
from tests.support.ports import onnx_session
from tests.support.program import inlier, write_config

ROWS = 6000
SCORED = {"steps": 500, "seed": 9000, "lanes": 64}


class Exported:
    """A run's policy.onnx, from a reset."""

    def __init__(self, folder):
        self.session = onnx_session(folder / "policy.onnx")
        self.state = None

    def __call__(self, observation):
        if self.state is None:
            size = self.session.get_inputs()[1].shape[1]
            self.state = np.zeros((len(observation), size), np.float32)
        given = {"observation": observation.astype(np.float32), "state": self.state}
        action, self.state = self.session.run(["action", "next_state"], given)
        return action


def true_return(plant, controller):
    """In 200 steps."""
    return -200 * plant.cost(plant.run(controller, **SCORED)[0]).mean()


@cache
def best_pid(name):
    """The return of PID with a static feed-forward, searched on the true plant with no margins."""
    plant, lanes = PLANTS[name], 16
    loops = len(plant.actions)

    def controller(points):
        gain, reset, derivative, fed = np.split(np.repeat(points.T, lanes, axis=0), 4, axis=1)
        kp, td = plant.gains * np.exp(gain), derivative
        return Pid(plant, kp, kp / np.exp(reset), kd=kp * td, filter=td / 4, fed=fed)

    def costs(points):
        errors = plant.run(controller(points), 400, 9001, lanes, points.shape[1])[0]
        return plant.cost(errors).reshape(-1, lanes).mean(axis=1)

    bounds = np.repeat([(0, 3.5), (1, 5), (0, 6), (-6, 6)], loops, axis=0)
    found = differential_evolution(
        costs, bounds, maxiter=50 * loops, popsize=8, rng=0, polish=False, vectorized=True,
        updating="deferred", tol=0.002,
    )  # fmt: skip
    best = found.x[:, None].repeat(SCORED["lanes"] // lanes, axis=1)
    return true_return(plant, controller(best))


def plan_and_play(plant, folder, seed, setpoints=False):
    """Writes fixed.csv and test.csv. The test is paired with the same hours without it."""
    folder.mkdir(parents=True, exist_ok=True)
    logs = plant.table(plant.run(plant.todays_loop(), ROWS, seed)[1])
    logs.to_csv(folder / "fixed.csv", index=False)
    config = write_config(folder, plant.config("fixed.csv"))
    options = ["--out", folder / "plan.csv", "--json", "--force"] + ["--setpoints"] * setpoints
    summary = json.loads(inlier("step-test", config, *options).stdout)
    plan = pd.read_csv(folder / "plan.csv").to_numpy()
    played = plant.todays_loop(**{"setpoints" if setpoints else "offsets": plan})
    errors, rows = plant.run(played, len(plan), seed + 1000)
    test = plant.table(rows)
    test.to_csv(folder / "test.csv", index=False)
    usual = plant.run(plant.todays_loop(), len(plan), seed + 1000)[0]
    rises = np.abs(errors).mean(axis=(0, 1)) / np.abs(usual).mean(axis=(0, 1))
    return summary | {
        "rise": max(*rises, plant.cost(errors)[0] / plant.cost(usual)[0]) - 1,
        "crossed": any(
            not test[name].between(*limit).all() for name, limit in plant.limits.items()
        ),
    }


def log_richly(plant, folder, seed):
    rng, shape = np.random.default_rng(seed), (2 * ROWS, len(plant.actions))
    played = plant.todays_loop(offsets=jumps(rng, shape, 10, 6))
    plant.table(plant.run(played, 2 * ROWS, seed + 2000)[1]).to_csv(
        folder / "rich.csv", index=False
    )


def learn(plant, folder, files, kind, seed, settings=()):
    """The verdict, and the true return."""
    config = plant.config(*(f"{file}.csv" for file in files)) | {"seed": seed, "incumbent": ""}
    config |= {"agent": {"kind": kind}} if kind != "default" else {}
    out = folder / files[-1]  # The agents share its models.
    arguments = ["run", write_config(folder, config), "--out", out, "--json", "--threads=1"]
    arguments += [f"--set={setting}" for setting in settings]
    summary = json.loads(inlier(*arguments, status=(0, 3)).stdout)
    return summary["verdict"]["status"], true_return(plant, Exported(out))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plants", nargs="+", default=list(PLANTS), choices=PLANTS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[101, 102, 103])
    parser.add_argument("--agents", nargs="*", default=["pid", "default"])
    parser.add_argument("--logs", nargs="*", default=["test", "rich", "fixed"])
    parser.add_argument("--setpoints", action="store_true", help="test by set-point moves")
    parser.add_argument("--set", nargs="*", default=[], help="as for inlier run")
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir()) / "fixed-loop")
    given = parser.parse_args()
    for name in given.plants:
        plant = PLANTS[name]
        print(f"{name}: today's loop earns {true_return(plant, plant.todays_loop()):.1f}")
        if "pid" in given.agents:
            print(f"  the best PID earns {best_pid(name):.1f}")
        for seed in given.seeds:
            folder = given.out / f"{name}-{seed}"
            test = plan_and_play(plant, folder, seed, given.setpoints)
            signals = [(each["amplitude"], each["hold"]) for each in test["signals"].values()]
            expected = [f"{cost['error_rise']:.0%}" for cost in test["cost"].values()]
            print(
                f"  seed {seed}: {test['rows']} rows of {signals}, to cost {' to '.join(expected)},"
                f" cost {test['rise']:.1%}{', and crossed a limit' * test['crossed']}"
            )
            if given.agents and "rich" in given.logs:
                log_richly(plant, folder, seed)
            for kind in given.agents:
                for logs in given.logs:
                    files = ["fixed", "test"] if logs == "test" else [logs]
                    status, earned = learn(plant, folder, files, kind, seed, given.set)
                    print(f"    {kind} on {logs} logs: {earned:.1f}, {status}", flush=True)


if __name__ == "__main__":
    main()
