"""The figures of docs/evidence/gmm-q.md, on seeds that no tuning used. `--full -s` prints them."""

import json
import math
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import mean, median

import pytest

pytestmark = pytest.mark.full

PROGRAM = Path(__file__).parents[2] / "build/release/bin/gmm_q_study"
FIRST_SEED = 5000
CEILING = 846


def runs_of(setting, seeds, episodes, until, changes="{}"):
    command = [PROGRAM, setting, FIRST_SEED, seeds, episodes, until, changes]
    return json.loads(subprocess.check_output([str(word) for word in command]))


@dataclass
class Study:
    converged: int
    median: float
    worst: float
    units: float
    last_return: float


@cache
def study(setting, changes="{}", seeds=100, episodes=120, until="converged"):
    runs = runs_of(setting, seeds, episodes, until, changes)
    counts = [run["converged"] or math.inf for run in runs]
    result = Study(
        converged=sum(map(math.isfinite, counts)),
        median=median(counts),
        worst=max(counts),
        units=mean(run["units"] for run in runs),
        last_return=round(median(run["returns"][-1] for run in runs), 1),
    )
    print(f"\n{setting} {changes}, {seeds} seeds, until {until}: {result}")
    return result


def forgetting(rule):
    return json.dumps({"agent": {"forgetting": rule}})


def test_the_default_converges_within_ten_episodes_and_nears_the_ceiling():
    default = study("default", until="end")
    assert default.converged == 100
    assert default.median <= 10
    assert default.units <= 35
    assert default.last_return >= 0.97 * CEILING


def test_strictly_online_converges():
    assert study("online").converged >= 95
    assert study("online").median <= 25


def test_the_online_preset_converges_with_no_other_key():
    assert study("online", '{"env": null, "discount": null}').converged >= 90


@pytest.mark.parametrize(("setting", "episodes"), [("paper-held", 200), ("online", 120)])
def test_local_forgetting_beats_plain(setting, episodes):
    local, plain = (study(setting, forgetting(rule), 30, episodes) for rule in ["local", "plain"])
    assert local.converged >= plain.converged + 10


@pytest.mark.parametrize("setting", ["default", "online"])
def test_the_novelty_bonus_does_no_harm(setting):
    without = study(setting, '{"agent": {"novelty": 0}}')
    assert study(setting).median <= without.median


def test_traces_help_on_line():
    assert study("online").median < study("online", '{"agent": {"trace_rate": 0}}').median


@pytest.mark.parametrize("noise", [2.5, 5])
def test_the_default_learns_a_noisy_pendulum(noise):
    noisy = study("default", json.dumps({"env": {"noise": noise}}), seeds=30, episodes=40)
    assert noisy.last_return >= 0.9 * CEILING


def test_the_same_defaults_learn_gymnasiums_pendulum():
    curves = [run["returns"] for run in runs_of("gymnasium", 20, 30, "end")]
    medians = [round(median(returns)) for returns in zip(*curves, strict=True)]
    print(f"\ngymnasium, each 1,000 steps: {medians}; worst last {min(c[-1] for c in curves):.0f}")
    assert medians[-1] > -220  # Random torques return about -1,200.
