"""A sweep of eight runs on two workers, beside the same on one."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.timing import interleaved, row
from tests.support.program import as_options, pendulum_config

GRID = {"seed": [1, 2, 3, 4], "agent.rate": [0.002, 0.004]}


def seconds(config, workers, settings):
    """From the command's start to its end, so the cluster's start and the table are included."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "inlier", "sweep", config, "--out", out]
        command += [f"--grid={key}={json.dumps(values)}" for key, values in GRID.items()]
        command += [f"--workers={workers}", *as_options(settings)]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def compare(episodes=2000, settings=None, rounds=2):
    with tempfile.TemporaryDirectory() as folder:
        config = pendulum_config(Path(folder), episodes)
        contenders = {n: lambda n=n: seconds(config, n, settings or {}) for n in (2, 1)}
        times = interleaved(contenders, rounds)
    note = f"two workers take {sum(times[2]) / sum(times[1]):.2f} of the time"
    yield row("8 runs of the demo's job, two workers", "one worker", times[2], times[1], note, "s")
