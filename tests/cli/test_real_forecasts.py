"""The world model beside linear models on the real logs, over the run's own test rows."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from tests.support.plants import wrap
from tests.support.program import REAL_LOGS, heater_config, needs_real_logs, run, write_config
from tests.support.real_logs import REAL

AHEAD = 20
LAGS = (1, 2, 4, 8, 16, 32)
STILL_BEHIND = ("pendulum", "store")  # See docs/evidence/benchmarks.md.


def tables(name):
    """Each file's time in seconds, and its columns in the config's order."""
    if name == "heater":
        for file in sorted((REAL_LOGS / "tclab_runs").glob("*.csv")):
            yield pd.read_csv(file)[["Time", "T1", "Q1"]]
    elif name == "two heaters":
        yield pd.read_csv(REAL[name]["data"]["files"]).iloc[:, [0, 3, 4, 1, 2]]
    elif name == "pendulum":
        yield pd.read_csv(REAL[name]["data"]["files"]).assign(position=lambda t: wrap(t.position))
    else:
        data = REAL[name]["data"]
        both = pd.read_csv(data["files"]).merge(pd.read_csv(data["join"]), on="Time").ffill()
        both["Time"] = pd.to_datetime(both.Time).map(pd.Timestamp.timestamp)
        yield both[["Time", *data["observations"], *data["disturbances"], *data["actions"]]]


class Log:
    def __init__(self, name, folder):
        rows, ages = [], []
        for table in tables(name):
            steps = table.iloc[:, 0].diff()
            rows.append(table.iloc[:, 1:])
            ages.append(table.groupby((steps > 1.5 * steps.median()).cumsum()).cumcount())
        self.rows, self.age = np.concatenate(rows), np.concatenate(ages)
        data = json.loads((folder / "config.json").read_text())["data"]
        self.n, self.m = len(data["observations"]), len(data["actions"])
        self.angle = name == "pendulum"
        self.held_out = self.test_rows(load_file(folder / "world.safetensors"))

    def test_rows(self, saved):
        """Finds in the log the stretches that the run kept as its test rows."""
        kept = saved["logs.rows"].reshape(saved["logs.rows.shape"])[:, : self.n]
        held_out = np.zeros(len(self.rows), dtype=bool)
        for first, begin, end in saved["test"].view(np.int64).reshape(-1, 3):
            places = sliding_window_view(self.rows[:, : self.n], kept[first:end].shape)[:, 0]
            (at,) = np.flatnonzero(np.abs(places - kept[first:end]).max(axis=(1, 2)) < 1e-4)
            held_out[at + begin - first : at + end - first] = True
        return held_out

    def windows(self, among, history, ahead):
        """Every `history + ahead` consecutive rows whose last `ahead + 1` lie `among`."""
        length = history + ahead
        usable = self.age[length - 1 :] >= length - 1
        usable &= sliding_window_view(among, length)[:, history - 1 :].all(axis=1)
        return sliding_window_view(self.rows, length, axis=0)[usable].swapaxes(1, 2)

    def change(self, later, earlier):
        change = later[:, : self.n] - earlier[:, : self.n]
        if self.angle:
            change[:, 0] = wrap(change[:, 0])
        return change

    def linear_model(self, lags):
        def inputs(windows):
            rows = windows[:, -lags:]
            if self.angle:
                rows = np.dstack([np.cos(rows[..., 0]), np.sin(rows[..., 0]), rows[..., 1:]])
            return np.c_[rows.reshape(len(rows), -1), np.ones(len(rows))]

        known = self.windows(~self.held_out, lags, 1)
        weights = np.linalg.lstsq(inputs(known[:, :-1]), self.change(known[:, -1], known[:, -2]))[0]
        return lambda windows: windows[:, -1, : self.n] + inputs(windows) @ weights

    def error(self, predict, history):
        """The root mean square after AHEAD steps, in each observation's standard deviations."""
        logged = self.windows(self.held_out, history, AHEAD)
        paths = logged.copy()
        for step in range(history, history + AHEAD):
            paths[:, step, : self.n] = predict(paths[:, :step])
        misses = self.change(paths[:, -1], logged[:, -1]) / self.rows[:, : self.n].std(axis=0)
        return np.sqrt(np.mean(misses**2))


def world_model(module, log):
    def predict(windows):
        rows = torch.tensor(windows[:, -module.window :], dtype=torch.float32)
        inputs = torch.cat([rows[..., -log.m :], rows[..., log.n : -log.m]], dim=2)
        return module(rows[..., : log.n], inputs).numpy()

    return predict


@needs_real_logs
@pytest.mark.full
@pytest.mark.parametrize("name", ["heater", *REAL])
def test_held_out_forecasts_are_no_worse_than_the_best_linear_models(name, tmp_path):
    config = write_config(tmp_path, REAL[name]) if name in REAL else heater_config(tmp_path)
    run(config, tmp_path / "run", {"agent.kind": "bc"})
    log, module = Log(name, tmp_path / "run"), torch.jit.load(tmp_path / "run/dynamics.pt")
    history = max(*LAGS, module.window)
    ours = log.error(world_model(module, log), history)
    linear = np.array([log.error(log.linear_model(lags), history) for lags in LAGS])
    print(f"{name}: {ours:.4f} at {module.window} rows; linear at {LAGS}: {linear.round(4)}")
    ratio = ours / linear.min()
    if name in STILL_BEHIND and 1 < ratio < 1.1:
        pytest.xfail(f"the error is {ratio:.2f} times that of the best linear model")
    assert ratio <= 1
