"""The whole job on a million rows of 30 columns, beside the same on a tenth of them."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.bench.job import timed_job
from tests.bench.timing import row
from tests.support.program import write_config

OBSERVATIONS, ACTIONS, STEPS = 24, 6, 1000


def chain_config(folder, episodes):
    """A ring of leaky cells. Each action feeds four, through a hidden lag that saturates."""
    rng = np.random.default_rng(1)
    cells = rng.normal(size=(episodes, OBSERVATIONS))
    inflow, dither = np.zeros((2, episodes, ACTIONS))
    rows = []
    for _ in range(STEPS):
        dither = 0.8 * dither + 0.3 * rng.normal(size=dither.shape)
        actions = np.clip(dither - 0.2 * cells[:, ::4], -1, 1)
        rows.append(np.c_[cells + 0.01 * rng.normal(size=cells.shape), actions])
        inflow += 0.5 * (np.tanh(1.5 * actions) - inflow)
        cells = 0.85 * cells + 0.08 * np.tanh(np.roll(cells, 1, axis=1))
        cells += 0.15 * inflow.repeat(4, axis=1) + 0.04 * rng.normal(size=cells.shape)
    states, inputs = [f"x{i}" for i in range(OBSERVATIONS)], [f"u{i}" for i in range(ACTIONS)]
    table = pd.DataFrame(np.stack(rows, axis=1).reshape(episodes * STEPS, -1).round(4))
    table.columns = states + inputs
    data = {"files": "log.csv", "observations": states, "actions": inputs}
    reward = " ".join(f"-abs({name} - 0.3)" for name in states[1::4])
    config = write_config(folder, {"data": data, "reward": reward})
    table.assign(episode=table.index // STEPS).to_csv(folder / "log.csv", index=False)
    return config


def compare():
    with tempfile.TemporaryDirectory() as name:
        small, large = (timed_job(chain_config(Path(name) / str(n), n)) for n in (100, 1000))
    stages = ", ".join(f"{stage} {seconds:.0f} s" for stage, seconds in large[1].items())
    note = f"peak memory {large[2]:.0f} MB against {small[2]:.0f} MB; {stages}"
    yield row("A million rows of 30 columns", "a tenth of them", large[:1], small[:1], note, "s")
