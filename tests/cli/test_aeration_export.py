"""An aeration basin's logs as a historian keeps them, beside the same logs when they are clean."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.support.program import inlier, run, write_config

ROWS = 14_400  # Fifty days.
STEPS_BETWEEN_ANALYSES = 24
TAGS = {
    "DO": "AIT101.PV",
    "N": "AIT102.PV",
    "Q": "FIT100.PV",
    "B1": "BL1.RUN",
    "B2": "BL2.RUN",
    "V": "FCV101.OUT",
}
DEAD_BANDS = {"DO": 0.02, "Q": 3, "V": 0.5, "B1": 0.5, "B2": 0.5, "mode": 0.5}
REWARD = "-(B1 + B2)*(0.5 + 0.005*V) - 3*max(0, N - 3) - 5*max(0, 0.8 - DO)"


def stored_rows(values, dead_band):
    """Those beyond the dead band of the last one stored, and one in every eight hours."""
    rows = [0]
    for row, value in enumerate(values):
        if abs(value - values[rows[-1]]) > dead_band or row - rows[-1] >= 96:
            rows.append(row)
    return np.array(rows)


def historians_export(clean, rng):
    """A row for each tag and time, with a shutdown, a frozen probe, spikes and bad samples."""
    logs = clean.assign(mode=1)
    for first in rng.integers(500, ROWS - 500, 3):
        logs.loc[first : first + 60, ["mode", "B1", "B2", "DO", "Q"]] = 0
    frozen = rng.integers(500, ROWS - 1000)
    logs.loc[frozen : frozen + 500, "DO"] = logs.DO[frozen]
    logs.loc[rng.integers(0, ROWS, 20), "DO"] = 20
    parts = []
    for name, tag in (TAGS | {"mode": "AER.MODE"}).items():
        values = logs[name].to_numpy()
        rows = np.arange(0, ROWS, STEPS_BETWEEN_ANALYSES)
        if name in DEAD_BANDS:
            rows = stored_rows(values, DEAD_BANDS[name])
        cells = values[rows].round(2).astype(object)
        if words := {"B": ("Stopped", "Running"), "m": ("OFF", "AUTO")}.get(name[0]):
            cells = np.array(words)[values[rows].astype(int)]
        elif name in ("DO", "Q"):
            cells[rng.random(len(rows)) < 0.004] = "Bad"
        seconds = pd.to_timedelta(300 * rows + rng.integers(0, 20, len(rows)), unit="s")
        times = pd.Timestamp("2026-03-01") + seconds
        parts.append(pd.DataFrame({"tag": tag, "timestamp": times, "value": cells}))
    return pd.concat(parts).sort_values("timestamp")


def edited_draft(export):
    """What its user does: names the variables, moves the flow, and writes the reward."""
    config = json.loads(re.sub(r"(?m)(^|\s)//.*", "", inlier("init", export).stdout))
    data, names = config["data"], list(TAGS)
    for role in "observations", "actions":
        for variable in data[role]:
            variable["name"] = next(name for name in TAGS if TAGS[name] == variable["column"])
        data[role].sort(key=lambda variable: names.index(variable["name"]))
    data["disturbances"] = [data["observations"].pop()]
    return config | {"reward": REWARD}


def returns_of(seed, folder):
    """On the true plant, of the policy from the clean logs and of that from the export."""
    plant = json.dumps({"kind": "aeration-basin", "steps": ROWS})
    inlier("collect", plant, "--episodes=1", "--seed", seed, "--out", folder / "clean.csv")
    export = historians_export(pd.read_csv(folder / "clean.csv"), np.random.default_rng(seed))
    export.to_csv(folder / "export.csv", index=False)
    roles = {"observations": ["DO", "N"], "disturbances": ["Q"], "actions": ["B1", "B2", "V"]}
    configs = {
        "clean": {"data": {"files": "../clean.csv", **roles}, "reward": REWARD},
        "export": edited_draft(folder / "export.csv"),
    }
    returns = {}
    for name, config in configs.items():
        out = folder / name / "run"
        summary = run(write_config(folder / name, config), out, {"seed": seed})
        scored = inlier("evaluate", out, "--env=aeration-basin", "--episodes=200", "--json")
        returns[name] = json.loads(scored.stdout)["return"]["mean"]
        print(seed, name, returns[name], summary["verdict"]["status"], summary["data"]["dropped"])
    return returns


@pytest.mark.full
def test_the_export_gives_a_policy_within_5_percent_of_the_clean_logs(tmp_path):
    # Single runs differ by more than that, either way.
    means = pd.DataFrame([returns_of(seed, tmp_path / str(seed)) for seed in (1, 2, 3)]).mean()
    assert means["export"] >= 1.05 * means["clean"]
