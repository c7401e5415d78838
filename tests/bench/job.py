"""The demo's whole job beside the paper's recipe, and how it grows with the logs."""

import json
import tempfile
from pathlib import Path

import numpy as np
import torch
from sklearn.neighbors import KernelDensity

from tests.bench.model import BATCH, pytorch_times
from tests.bench.sac import stable_baselines
from tests.bench.timing import microseconds, row, timed
from tests.support.plants import score_on_gymnasium
from tests.support.program import pendulum_config

PAPER_STEPS = 150_000
# The paper allows 2,500 epochs and stops early. This is as many samples as our reproduction uses.
LSTM_SAMPLES = 20_000 * BATCH


def timed_job(config, threads=2):
    """Seconds in all, seconds by stage, and peak megabytes."""
    out = config.parent / ("run" if threads == 2 else f"run-{threads}")
    seconds, megabytes = timed("run", config, "--out", out, "--threads", threads)
    return seconds, json.loads((out / "summary.json").read_text())["seconds"], megabytes


def papers_job(folder):
    """Seconds by stage, each scaled up from a slice, at the better of one and two threads."""
    theta = np.loadtxt(folder / "logs/pendulum.csv", delimiter=",", skiprows=1)[:, 1]
    points = np.c_[np.cos(theta), np.sin(theta)]
    density = KernelDensity(bandwidth=0.1).fit(points[: len(points) * 7 // 10])
    queries = iter(points[::500])
    costs = []
    for threads in (2, 1):
        torch.set_num_threads(threads)
        costs.append(
            [pytorch_times()["training"], pytorch_times(1)["rollout"], stable_baselines(256, 256)()]
        )
    training, rollout, update = np.min(costs, axis=0)
    query = microseconds(lambda: density.score_samples(next(queries)[None]), 200)
    stages = {
        "LSTM": training * LSTM_SAMPLES,
        "rollouts": rollout * PAPER_STEPS,
        "KDE": query * PAPER_STEPS,
        "SAC": update * PAPER_STEPS,
    }
    return {stage: cost / 1e6 for stage, cost in stages.items()}


def compare():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds, stages, megabytes = timed_job(pendulum_config(folder / "demo"))
        theirs = papers_job(folder / "demo")
        score = score_on_gymnasium(folder / "demo/run/policy.pt")
        slices = ", ".join(f"{stage} {cost:,.0f} s" for stage, cost in theirs.items())
        note = f"return {score.mean_return:.0f}, {score.entering:.1%} enter the band; "
        note += f"theirs scaled from slices: {slices}"
        yield row(
            "The demo's job, two threads",
            "the paper's recipe",
            [seconds],
            [sum(theirs.values())],
            note,
            "s",
        )

        longer, long_stages, long_megabytes = timed_job(pendulum_config(folder / "long", 20_000))
        growth = ", ".join(f"{stage} {long_stages[stage] / stages[stage]:.1f}" for stage in stages)
        note = f"peak memory {long_megabytes:.0f} MB against {megabytes:.0f} MB; "
        note += f"each stage's time grows by: {growth}"
        yield row(
            "The same on ten times the logs", "the demo's job", [longer], [seconds], note, "s"
        )
