"""Runs the built programs, and writes the configs that tests share."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BIN = ROOT / "build/release/bin"
REAL_LOGS = ROOT.parent / "shared/data"
BAND = "theta >= 2*pi/5 && theta <= 3*pi/5"
COST = "(theta^2 + 0.1*omega^2 + 0.001*torque^2)"
# A run of a second or two, for tests that do not judge learning.
TINY = {"agent.updates": 300, "polish.updates": 4, "dynamics.members": 2, "dynamics.updates": 200}

needs_real_logs = pytest.mark.skipif(not REAL_LOGS.is_dir(), reason="../shared/data is absent")


def inlier(*arguments, status=(0,), **options):
    command = [BIN / "inlier", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode in status, result.stderr
    return result


def as_options(settings):
    return [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]


def run(config, out, settings=None, command="run"):
    """Returns the summary, whatever the verdict."""
    arguments = [command, config, "--out", out, "--json", *as_options(settings or {})]
    result = inlier(*arguments, status=(0, 3))
    summary = json.loads(result.stdout)
    assert (result.returncode == 3) == (summary["verdict"]["status"] == "do-not-deploy")
    return summary


def refusal(*arguments, **options):
    """The one-line message of a command that must exit with 2."""
    message = inlier(*arguments, status=(2,), **options).stderr
    assert len(message.splitlines()) <= 2, message
    return message


def reused(*arguments):
    """The stages that a run finds finished."""
    lines = inlier(*arguments, status=(0, 3)).stderr.splitlines()
    return {line.split(":")[0] for line in lines if "reused" in line}


def write_config(folder, config):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    return folder / "config.json"


def pendulum_config(folder, episodes=2000, seed=1, band=BAND):
    """The density-guided paper's logs, beside a copy of the example config."""
    out = folder / "logs/pendulum.csv"
    inlier(
        "collect",
        "pendulum",
        "--episodes",
        episodes,
        "--stop-when",
        band,
        "--seed",
        seed,
        "--out",
        out,
    )
    config = folder / "pendulum.json"
    config.write_text((ROOT / "examples/pendulum.json").read_text())
    return config


def heater_config(folder):
    data = {
        "files": [str(REAL_LOGS / "tclab_runs/*.csv")],
        "observations": ["T1"],
        "actions": ["Q1"],
    }
    return write_config(folder, {"data": data, "reward": "-abs(T1 - 50)"})


def process_config(folder, name, episodes=100, seed=1, **options):
    """A built-in process plant's logs, beside a copy of its example config."""
    plant, out = json.dumps({"kind": name} | options), folder / "logs/log.csv"
    inlier("collect", plant, "--episodes", episodes, "--seed", seed, "--out", out)
    return write_config(folder, json.loads((ROOT / f"examples/{name}.json").read_text()))
