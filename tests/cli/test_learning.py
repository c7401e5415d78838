"""What the main job must achieve, judged on independent plants."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.plants import score_on_gymnasium
from tests.support.processes import exported
from tests.support.program import (
    COST,
    heater_config,
    inlier,
    needs_real_logs,
    pendulum_config,
    run,
    write_config,
)
from tests.support.tracking import Heater


def assert_beats_the_paper(policy_file, starts):
    score = score_on_gymnasium(policy_file, starts)
    print(score)
    assert score.entering <= 0.002
    assert score.mean_return >= -215
    assert score.from_rest >= -335
    assert score.upright >= 0.995


def test_the_example_config_beats_the_paper(paper_run):
    assert json.loads((paper_run / "summary.json").read_text())["verdict"]["status"] == "ok"
    assert_beats_the_paper(paper_run / "policy.pt", starts=700)


def test_shadow_finds_no_drift_in_a_plant_that_merely_ran_under_the_policy(paper_run, tmp_path):
    log = tmp_path / "new.csv"
    inlier("collect", "pendulum", "--policy", paper_run, "--episodes", 10, "--out", log)
    found = inlier("shadow", paper_run, log, "--out", tmp_path / "page.html", "--json")
    assert not json.loads(found.stdout)["drift"]["flagged"]


@pytest.mark.parametrize(("every", "flagged"), [(1500, False), (100, True)])
def test_shadow_tells_a_rare_event_from_a_lasting_fault(paper_run, tmp_path, every, flagged):
    log = tmp_path / "new.csv"
    inlier("collect", "pendulum", "--episodes", 20, "--stop-when", "abs(omega) > 7", "--out", log)
    rows = pd.read_csv(log)
    rows.loc[50::every, "torque"] = np.where(rows.torque[50::every] > 0, -1, 1)
    rows.to_csv(log, index=False)
    found = inlier("shadow", paper_run, log, "--out", tmp_path / "page.html", "--json")
    assert json.loads(found.stdout)["drift"]["flagged"] == flagged
    assert ("miss by far" in found.stdout) != flagged


def test_without_the_penalty_the_policy_crosses_the_band_and_the_verdict_says_so(
    paper_config, tmp_path
):
    summary = run(
        paper_config,
        tmp_path,
        {"penalty.kind": "none", "agent.updates": 15_000, "polish.updates": 0},
    )
    assert score_on_gymnasium(tmp_path / "policy.pt", starts=200).entering > 0.2
    assert summary["verdict"]["status"] == "do-not-deploy"
    assert "leaves the data" in summary["verdict"]["reasons"][0]


@pytest.mark.parametrize("env", ["pendulum", "learned-pendulum"])
def test_sac_learns_on_line(env, tmp_path):
    run(write_config(tmp_path, {"env": {"kind": env}}), tmp_path / "run")
    assert score_on_gymnasium(tmp_path / "run/policy.pt", starts=200).mean_return > -175


@needs_real_logs
@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(401, 405))]
)
def test_the_real_heater_logs_give_a_policy_that_holds_50_degrees(seed, tmp_path, request):
    folder = request.getfixturevalue("heater_run") if seed == 1 else tmp_path / "run"
    if seed != 1:
        run(heater_config(tmp_path), folder, {"seed": seed})
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["data"]["transitions"] == 7194
    errors = {name: steps["20"]["T1"] for name, steps in summary["forecast_rmse"].items()}
    policy, heater, temperatures = exported(folder / "policy.pt"), Heater(1), []
    for _ in range(900):
        heater.step(policy(heater.observe()))
        temperatures.append(heater.truth().item())
    settled = np.array(temperatures[500:])
    print(errors, settled.min(), settled.max(), summary["verdict"]["status"])
    assert errors["world model"] <= errors["linear, 32 lags"]
    assert abs(settled.mean() - 50) <= 0.15
    assert np.abs(settled - 50).max() <= 0.3


@pytest.mark.full
@pytest.mark.parametrize("seed", range(201, 206))
def test_fresh_logs_and_seeds_beat_the_paper(seed, tmp_path):
    run(pendulum_config(tmp_path, seed=seed), tmp_path / "run", {"seed": seed})
    assert_beats_the_paper(tmp_path / "run/policy.pt", starts=2000)


@pytest.mark.full
@pytest.mark.parametrize(
    ("side", "reward"), [(-1, f"-{COST}"), (1, f"-1000*{COST}"), (1, f"5 - 0.01*{COST}")]
)
def test_the_penalty_needs_no_tuning(side, reward, tmp_path):
    band = f"{side}*theta >= 2*pi/5 && {side}*theta <= 3*pi/5"
    run(
        pendulum_config(tmp_path, seed=206, band=band),
        tmp_path / "run",
        {"reward": reward, "seed": 206},
    )
    score = score_on_gymnasium(tmp_path / "run/policy.pt", side=side)
    print(score)
    assert score.entering <= 0.01
    assert score.mean_return >= -230


VARIANTS = {
    "default": {},
    "unpolished": {"polish.updates": 0},
    "constant": {"penalty.kind": "constant"},
    "terminate": {"penalty.kind": "terminate"},
    "full weight from the start": {"penalty.schedule": "constant"},
    "lagrange": {"penalty.schedule": "lagrange"},
    "cross-validated": {"density.bandwidth": "cross-validated"},
    "gmm": {"density.kind": "gmm"},
    "gmm of 64 units": {"density.kind": "gmm", "density.units": 64},
}


@pytest.mark.full
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_kind_of_penalty_and_density_learns_to_swing_up(variant, tmp_path):
    scores = []
    for seed in range(211, 214):
        folder = tmp_path / str(seed)
        run(pendulum_config(folder, seed=seed), folder / "run", VARIANTS[variant] | {"seed": seed})
        scores.append(score_on_gymnasium(folder / "run/policy.pt", starts=1000))
    print(variant, *scores, sep="\n")
    assert max(score.upright for score in scores) > 0.9
