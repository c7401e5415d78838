"""Logs of any size, from one plant whose columns all matter."""

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tests.support.program import write_config

STEPS = 1000


def chain_config(folder, episodes, feeds=6, cells_to_a_feed=4, on_off=False):
    """A ring of leaky cells. Each action feeds a few, through a hidden lag that saturates."""
    rng = np.random.default_rng(1)
    cells = rng.normal(size=(episodes, cells_to_a_feed * feeds))
    inflow, dither = np.zeros((2, episodes, feeds))
    rows = []
    for _ in range(STEPS):
        dither = 0.8 * dither + 0.3 * rng.normal(size=dither.shape)
        actions = np.clip(dither - 0.2 * cells[:, ::cells_to_a_feed], -1, 1)
        actions = (actions > 0) * 1.0 if on_off else actions
        rows.append(np.c_[cells + 0.01 * rng.normal(size=cells.shape), actions])
        inflow += 0.5 * (np.tanh(1.5 * actions) - inflow)
        cells = 0.85 * cells + 0.08 * np.tanh(np.roll(cells, 1, axis=1))
        cells += 0.15 * inflow.repeat(cells_to_a_feed, axis=1) + 0.04 * rng.normal(size=cells.shape)
    states, inputs = [f"x{i}" for i in range(cells.shape[1])], [f"u{i}" for i in range(feeds)]
    values = np.stack(rows, axis=1).reshape(episodes * STEPS, -1).round(4)
    columns = dict(zip(states + inputs, values.T, strict=True))
    data = {"files": "log.csv", "observations": states, "actions": inputs}
    paid = states[min(1, cells_to_a_feed - 1) :: cells_to_a_feed]
    reward = " ".join(f"-abs({name} - 0.3)" for name in paid)
    config = write_config(folder, {"data": data, "reward": reward})
    table = pa.table(columns | {"episode": np.arange(len(values)) // STEPS})
    pyarrow.csv.write_csv(table, folder / "log.csv")
    return config
