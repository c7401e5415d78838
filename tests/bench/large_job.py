"""The whole job on 100,000 rows, on two threads beside one."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.chain import chain_config
from tests.bench.timing import interleaved, row, timed


def compare():
    policies, peaks = set(), []

    def seconds_on(threads):
        out = config.parent / "run"
        seconds, megabytes = timed("run", config, "--out", out, "--threads", threads)
        policies.add((out / "policy.safetensors").read_bytes())
        peaks.append(megabytes)
        shutil.rmtree(out)
        return seconds

    with tempfile.TemporaryDirectory() as name:
        config = chain_config(Path(name), 100, feeds=2)
        times = interleaved({threads: partial(seconds_on, threads) for threads in (1, 2)})
    note = f"{len(policies)} distinct policy; peak memory {max(peaks):.0f} MB"
    yield row("100,000 rows of 10 columns, two threads", "one", times[2], times[1], note, "s")
