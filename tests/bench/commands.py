"""Each command, family, agent, export and Python call, beside the same on a tenth of the rows.

Training is cut to a fixed number of updates, so that the ratio shows what grows with the logs.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.bench.chain import STEPS, chain_config
from tests.bench.timing import BIN, row, timed_process
from tests.support.program import as_options

EPISODES = (10, 100)
SHORT = {"dynamics": {"kind": "lstm", "updates": 200}, "polish.updates": 20, "incumbent": ""}
FAMILIES = [
    {"kind": "lstm", "updates": 200},
    {"kind": "network", "updates": 200},
    {"kind": "narx", "nonlinear": False},
]
ON_OFF = [{"name": name, "levels": [0, 1]} for name in ("u0", "u1")]
AGENTS = {
    "gmm-q": {"agent": {"kind": "gmm-q", "episodes": 10}, "polish.updates": 0},
    "pid": {"agent": {"kind": "pid", "trials": 100}, "polish.updates": 0},
    "mpc": {"agent": {"kind": "mpc", "decisions": 300}},
    **{kind: {"agent": {"kind": kind, "updates": 2000}} for kind in ("bc", "td3-bc", "sac")},
}
EXPORTS = {"c-header": "h", "onnx": "onnx", "structured-text": "st", "fmu": "fmu"}
STEP_THE_MODEL = """env = inlier.load(run, force=True).env(); env.reset(seed=1)
for _ in range(10_000):
    if any(env.step(env.action_space.sample())[2:4]): env.reset()"""
PYTHON = {
    "check": "inlier.check(config)",
    "run": "inlier.run(json.loads(config.read_text()) | short, 'from-python')",
    "load": "inlier.load(run, force=True)",
    "Run.evaluate": "inlier.load(run, force=True).evaluate()",
    "10,000 steps of Run.env": STEP_THE_MODEL,
}


def commands_on(config, on_off):
    """Each command by name, with its arguments."""
    folder = config.parent
    log, run = folder / "log.csv", folder / "run"
    episodes = len(log.read_text().splitlines()) // 200
    yield "collect", ["collect", "pendulum", "--episodes", episodes, "--out", folder / "made.csv"]
    yield "init", ["init", log]
    yield "check", ["check", config]
    for family in FAMILIES:
        out = folder / family["kind"]
        yield f"fit, {out.name}", ["fit", config, "--out", out, *as_options({"dynamics": family})]
    settings = as_options(SHORT | AGENTS["sac"] | {"data.actions": ON_OFF})
    yield "run, on/off actions", ["run", on_off, "--out", folder / "switched", *settings]
    for name, settings in AGENTS.items():
        shutil.rmtree(run, ignore_errors=True)
        yield f"run, {name}", ["run", config, "--out", run, *as_options(SHORT | settings)]
    yield "evaluate", ["evaluate", run]
    yield "compare", ["compare", run, run]
    yield "shadow", ["shadow", run, log]
    yield "step-test", ["step-test", config, "--out", folder / "plan.csv"]
    for kind, ending in EXPORTS.items():
        yield f"export, {kind}", ["export", run, f"--{kind}", folder / f"out.{ending}", "--force"]


def work_in(folder, episodes):
    """Each piece of work by name, with its command line."""
    config = chain_config(folder, episodes, feeds=2)
    on_off = chain_config(folder / "on-off", episodes, feeds=2, on_off=True)
    for name, arguments in commands_on(config, on_off):
        yield name, [BIN / "inlier", *arguments]
    short = {"dynamics": SHORT["dynamics"], "polish": {"updates": 20}} | AGENTS["sac"]
    opening = f"""import inlier, json, os, pathlib
os.chdir({str(folder)!r}); short = {json.dumps(short)}
config, run = pathlib.Path('config.json'), 'run'
"""
    for name, code in PYTHON.items():
        yield f"Python, {name}", [sys.executable, "-c", opening + code]


def compare():
    with tempfile.TemporaryDirectory() as name:
        works = (work_in(Path(name) / str(it), it) for it in EPISODES)
        for (work, few), (_, many) in zip(*works, strict=True):
            small, large = timed_process(*few), timed_process(*many)
            note = f"peak memory {large[1]:.0f} MB against {small[1]:.0f} MB"
            work = f"{work}, {EPISODES[1] * STEPS:,} x 10"
            yield row(work, "a tenth of the rows", large[:1], small[:1], note, "s")
