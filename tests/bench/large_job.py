"""The whole job on long logs and on wide ones, and on two threads beside one."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.bench.job import timed_job
from tests.bench.timing import row
from tests.support.program import write_config

STEPS = 1000


def chain_config(folder, episodes, feeds=6):
    """A ring of leaky cells. Each action feeds four, through a hidden lag that saturates."""
    rng = np.random.default_rng(1)
    cells = rng.normal(size=(episodes, 4 * feeds))
    inflow, dither = np.zeros((2, episodes, feeds))
    rows = []
    for _ in range(STEPS):
        dither = 0.8 * dither + 0.3 * rng.normal(size=dither.shape)
        actions = np.clip(dither - 0.2 * cells[:, ::4], -1, 1)
        rows.append(np.c_[cells + 0.01 * rng.normal(size=cells.shape), actions])
        inflow += 0.5 * (np.tanh(1.5 * actions) - inflow)
        cells = 0.85 * cells + 0.08 * np.tanh(np.roll(cells, 1, axis=1))
        cells += 0.15 * inflow.repeat(4, axis=1) + 0.04 * rng.normal(size=cells.shape)
    states, inputs = [f"x{i}" for i in range(4 * feeds)], [f"u{i}" for i in range(feeds)]
    table = pd.DataFrame(np.stack(rows, axis=1).reshape(episodes * STEPS, -1).round(4))
    table.columns = states + inputs
    data = {"files": "log.csv", "observations": states, "actions": inputs}
    reward = " ".join(f"-abs({name} - 0.3)" for name in states[1::4])
    config = write_config(folder, {"data": data, "reward": reward})
    table.assign(episode=table.index // STEPS).to_csv(folder / "log.csv", index=False)
    return config


def compare():
    def note_on(job):
        stages = ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in job[1].items())
        return f"peak memory {job[2]:.0f} MB; {stages}"

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = chain_config(folder / "narrow", 100, feeds=2)
        two, one = timed_job(config), timed_job(config, threads=1)
        files = (config.parent / it / "policy.safetensors" for it in ("run", "run-1"))
        note = f"{len({file.read_bytes() for file in files})} distinct policy; {note_on(two)}"
        yield row("100,000 rows of 10 columns, two threads", "one", two[:1], one[:1], note, "s")

        wide = timed_job(chain_config(folder / "wide", 10, feeds=10))
        yield row(
            "10,000 rows of 50 columns", "the job above", wide[:1], two[:1], note_on(wide), "s"
        )

        small, large = (timed_job(chain_config(folder / str(n), n)) for n in (100, 1000))
        note = f"{note_on(large)}; a tenth: {small[2]:.0f} MB"
        yield row(
            "A million rows of 30 columns", "a tenth of them", large[:1], small[:1], note, "s"
        )
