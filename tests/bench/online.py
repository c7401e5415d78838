"""Learning the pendulum on-line: the time to a return of -200, whole runs, and learning curves."""

import json
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from tests.bench.rltools_peer import rltools
from tests.bench.sac import SHAPES
from tests.bench.timing import BIN, interleaved, measured, row

SEEDS = 10


def time_to_goal():
    our_seeds, their_seeds = count(101), count(101)
    runs = interleaved(
        {
            "ours": lambda: measured(BIN / "sac_bench", "learn", next(our_seeds), "fused", 0),
            "theirs": lambda: rltools("learn", next(their_seeds)),
        },
        SEEDS,
    )
    seconds = [[run["seconds"] for run in side] for side in runs.values()]
    steps = [median(run["steps"] for run in side) for side in runs.values()]
    note = f"each with its defaults: {steps[0]:,.0f} steps, theirs {steps[1]:,.0f}"
    return row("On-line pendulum to a return of -200, 10 seeds", "RLtools", *seconds, note, "s")


def whole_run(shape, updates):
    """Ours from the program's start to its exit, against their bare loop."""
    width, batch, steps = SHAPES[shape]
    agent = {"hidden": [width, width], "batch": batch, "updates": updates}

    def ours():
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder) / "config.json"
            config.write_text(json.dumps({"env": {"kind": "pendulum"}, "agent": agent}))
            start = time.perf_counter()
            command = [BIN / "inlier", "run", config, "--out", f"{folder}/run", "--threads", "1"]
            subprocess.run(command, capture_output=True, check=True)
            return time.perf_counter() - start

    times = interleaved(
        {"ours": ours, "theirs": lambda: rltools(shape, 3 * steps)["us"] * updates / 1e6}, 3
    )
    work = f"A whole `inlier run`, {width} x {width}, {updates:,} updates"
    return row(work, "RLtools's bare loop, scaled", times["ours"], times["theirs"], unit="s")


def learning_curves():
    marks = (1000, 2000, 3000, 5000)
    runs = {
        backend: [
            measured(BIN / "sac_bench", "learn", 101 + seed, backend, marks[-1])
            for seed in range(SEEDS)
        ]
        for backend in ("fused", "torch")
    }
    curves = {
        backend: ", ".join(
            f"{median(run['returns'][mark // 250 - 1] for run in side):.0f}" for mark in marks
        )
        for backend, side in runs.items()
    }
    note = (
        f"median return after 1, 2, 3 and 5 thousand: {curves['fused']}; LibTorch {curves['torch']}"
    )
    seconds = [[run["seconds"] for run in side] for side in runs.values()]
    return row("5,000 on-line steps, 10 seeds", "our LibTorch backend", *seconds, note, "s")


def compare():
    yield time_to_goal()
    yield whole_run("small", 100_000)
    yield whole_run("large", 4000)
    yield learning_curves()
