"""Each command, layout, family, agent and export, beside the same work on a tenth of the rows.

Training is cut to a fixed number of updates, so that the ratio shows what grows with the logs.
"""

import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd

from tests.bench.large_job import STEPS, chain_config
from tests.bench.timing import row, timed
from tests.support.program import as_options

EPISODES = (10, 100)
SHORT = {"dynamics": {"kind": "lstm", "updates": 200}, "polish.updates": 20, "incumbent": ""}
FAMILIES = [
    {"kind": "lstm", "updates": 200},
    {"kind": "network", "updates": 200},
    {"kind": "narx", "nonlinear": False},
]
AGENTS = [{"kind": kind, "updates": 2000} for kind in ("bc", "td3-bc", "sac")]
EXPORTS = {"c-header": "h", "onnx": "onnx", "structured-text": "st", "fmu": "fmu"}


def other_layouts(folder):
    """The names of the same logs in other forms."""
    table = pd.read_csv(folder / "log.csv")
    table.to_parquet(folder / "log.parquet")
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.index + 100 * table.episode, "s")
    timed_rows = table.drop(columns="episode").assign(time=times)
    timed_rows.to_csv(folder / "dated.csv", index=False)
    timed_rows.melt("time", var_name="tag").to_csv(folder / "tags.csv", index=False)
    return ["log.parquet", "dated.csv", "tags.csv"]


def work_on(config):
    """Each piece of work by name, with the program's arguments."""
    folder = config.parent
    log, run = folder / "log.csv", folder / "run"
    yield "init", ["init", log]
    for file in ["log.csv", *other_layouts(folder)]:
        yield f"check, {file}", ["check", config, *as_options({"data.files": file})]
    for family in FAMILIES:
        out = folder / family["kind"]
        yield f"fit, {out.name}", ["fit", config, "--out", out, *as_options({"dynamics": family})]
    for agent in AGENTS:
        shutil.rmtree(run, ignore_errors=True)
        settings = as_options(SHORT | {"agent": agent})
        yield f"run, {agent['kind']}", ["run", config, "--out", run, *settings]
    yield "evaluate", ["evaluate", run]
    yield "compare", ["compare", run, run]
    yield "shadow", ["shadow", run, log]
    yield "step-test", ["step-test", config, "--out", folder / "plan.csv"]
    for kind, ending in EXPORTS.items():
        yield f"export, {kind}", ["export", run, f"--{kind}", folder / f"out.{ending}", "--force"]


def compare():
    with tempfile.TemporaryDirectory() as name:
        configs = [chain_config(Path(name) / str(it), it, feeds=2) for it in EPISODES]
        columns = json.loads(configs[0].read_text())["data"]
        size = f"{EPISODES[1] * STEPS:,} x {len(columns['observations'] + columns['actions'])}"
        for (work, few), (_, many) in zip(*map(work_on, configs), strict=True):
            small, large = timed(*few), timed(*many)
            note = f"peak memory {large[1]:.0f} MB against {small[1]:.0f} MB"
            yield row(f"{work}, {size}", "a tenth of the rows", large[:1], small[:1], note, "s")
