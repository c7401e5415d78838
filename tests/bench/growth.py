"""The default job as its rows, columns, actions and window grow, each beside the one before."""

import json
import shutil
import tempfile
from pathlib import Path

from tests.bench.chain import STEPS, chain_config
from tests.bench.timing import row, timed
from tests.support.program import as_options

# Episodes, actions, observations for each action, and the window, which None leaves to the job.
SERIES = [
    [(episodes, 1, 2, None) for episodes in (1, 10, 100, 1000, 10_000)],
    [(10, 1, 1, None), (10, 6, 4, None), (10, 10, 4, None), (10, 10, 29, None)],
    [(episodes, 6, 4, None) for episodes in (100, 1000)],
    [(100, 2, 4, window) for window in (8, 80)],
]


def job_on(folder, episodes, actions, cells, window):
    """Its name, seconds and a note."""
    config, out = chain_config(folder, episodes, actions, cells), folder / "run"
    settings = {"dynamics.window": window, "rollouts.history": window} if window else {}
    seconds, megabytes = timed("run", config, "--out", out, "--threads", 2, *as_options(settings))
    summary = json.loads((out / "summary.json").read_text())
    gain = summary["score"]["gain_per_step"]
    kept = sum(file.stat().st_size for file in out.glob("checkpoints/*/*")) / 1e6
    shutil.rmtree(folder)
    stages = ", ".join(f"{stage} {it:.0f}" for stage, it in summary["seconds"].items())
    name = f"{episodes * STEPS:,} rows of {actions * cells} observations and {actions} actions"
    note = f"peak memory {megabytes:.0f} MB; checkpoints {kept:.0f} MB; {stages}; "
    note += f"{summary['verdict']['status']}, {gain['mean'] / -gain['baseline']:.0%} less cost"
    return name + (f", window {window}" if window else ""), seconds, note


def compare():
    with tempfile.TemporaryDirectory() as name:
        for series in SERIES:
            before = []
            for size in series:
                work, seconds, note = job_on(Path(name) / "job", *size)
                yield row(work, "the row above" if before else "", [seconds], before, note, "s")
                before = [seconds]
