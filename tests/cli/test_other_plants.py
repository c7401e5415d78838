"""Logs unlike the pendulum's: real ones, awkward numbers, and logged rewards and ends."""

import json
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch

from tests.support.program import (
    TINY,
    as_options,
    inlier,
    needs_real_logs,
    process_config,
    reused,
    run,
    write_config,
)
from tests.support.real_logs import REAL


def assert_all_finite(folder):
    assert all(values.isfinite().all() for values in torch.jit.load(folder / "policy.pt").buffers())
    summary = json.loads((folder / "summary.json").read_text())
    assert "null" not in json.dumps([summary["score"], summary["forecast_rmse"]])


@needs_real_logs
@pytest.mark.parametrize("name", REAL)
def test_each_real_log_runs_as_it_is_and_a_barely_trained_policy_is_not_ok(name, tmp_path):
    summary = run(
        write_config(tmp_path, REAL[name]),
        tmp_path / "run",
        {"agent.updates": 300, "polish.updates": 4, "dynamics.kind": "lstm"},
    )
    assert_all_finite(tmp_path / "run")
    assert summary["verdict"]["status"] != "ok"
    inlier("evaluate", tmp_path / "run", "--episodes", 10)


def tank_logs(steps=100, episodes=60):
    """x' = 0.9 x + 0.3 u + noise. An episode ends, and says so, once x passes 1."""
    rng = np.random.default_rng(1)
    rows = []
    for episode in range(episodes):
        x = rng.uniform(-1, 0.5)
        for _ in range(steps):
            u = rng.uniform(-1, 1)
            rows.append([episode, x, u, 1 + x, x > 1])
            if x > 1:
                break
            x = 0.9 * x + 0.3 * u + 0.01 * rng.normal()
    return pd.DataFrame(rows, columns=["episode", "x", "u", "gain", "ended"])


def tank_run(folder, logs, data, reward, settings):
    logs.to_csv(folder / "log.csv", index=False)
    data = {"files": "log.csv", "observations": ["x"], "actions": ["u"]} | data
    run(write_config(folder, {"data": data, "reward": reward}), folder / "run", settings)
    assert_all_finite(folder / "run")
    return torch.jit.load(folder / "run/policy.pt")


def settled_level(policy, unit=1.0, others=()):
    levels = [0.0]
    for _ in range(80):
        action = policy(torch.tensor([[levels[-1] * unit, *others]]))[0, 0].item()
        levels.append(0.9 * levels[-1] + 0.3 * action)
    return np.array(levels[40:])


SHORT = {"agent.updates": 6000, "polish.updates": 60, "dynamics.members": 2}


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_and_constant_columns_do_not_matter(unit, tmp_path):
    logs = tank_logs().assign(x=lambda rows: rows.x * unit, still=7.0, idle=0.0)
    data = {"observations": ["x", "still"], "actions": ["u", "idle"]}
    policy = tank_run(tmp_path, logs, data, f"-abs(x - {0.4 * unit})", SHORT)
    assert np.abs(settled_level(policy, unit, [7.0]) - 0.4).max() < 0.05


def test_a_logged_reward_is_pursued_short_of_where_the_plant_ends_the_episode(tmp_path):
    policy = tank_run(
        tmp_path,
        tank_logs(),
        {"terminal": "ended"},
        {"column": "gain"},
        SHORT | {"penalty.kind": "none"},
    )
    levels = settled_level(policy)
    assert levels.min() > 0.6
    assert levels.max() < 1


def test_another_reward_column_keeps_the_plants_models_and_nothing_else(tmp_path):
    logs = tank_logs(episodes=20).assign(loss=lambda rows: -rows.gain)
    tank_run(tmp_path, logs, {}, {"column": "gain"}, TINY)
    options = as_options(TINY | {"reward": {"column": "loss"}})
    found = reused("run", tmp_path / "config.json", "--out", tmp_path / "run", *options)
    assert found == {"dynamics", "density", "clone"}


def test_repeated_rows_and_a_reward_that_is_not_finite_off_the_logs_leave_no_nan(tmp_path):
    logs = tank_logs(episodes=20).assign(u=lambda rows: (2 * rows.u).round() / 2)
    reward = "x + 0.01 * sqrt(abs(u - 0.25) - 0.1)"  # No logged action lies within 0.1 of 0.25.
    settings = TINY | {"density.kind": "gmm"}
    policy = tank_run(tmp_path, pd.concat([logs] * 3), {}, reward, settings)
    assert policy(torch.linspace(-9, 9, 99)[:, None]).abs().max() <= 1


def test_a_loss_that_is_not_finite_stops_the_run_and_exports_nothing(small_config, tmp_path):
    command = ["run", small_config, "--out", tmp_path, *as_options(TINY | {"agent.rate": 1e30})]
    assert "loss is not finite" in inlier(*command, status=(1,)).stderr
    assert not list(tmp_path.glob("policy.*"))


def test_hostile_names_stay_text(tmp_path):
    hostile = """=alert('")\n<\\title><script>{0}%s"""
    folder = tmp_path / hostile
    folder.mkdir()
    header = hostile + "*/</script>"
    tank_logs().rename(columns={"x": header}).to_csv(folder / f"{hostile}.csv", index=False)
    # Names are identifiers, but they may be words of TorchScript or C.
    data = {
        "files": f"{hostile}.csv",
        "observations": [{"name": "self", "column": header}],
        "actions": [{"name": "return", "column": "u"}],
    }
    out = tmp_path / "run"
    run(write_config(folder, {"data": data, "reward": "-abs(self) - return^2"}), out, TINY)
    assert "<script" not in (out / "report.html").read_text()
    inlier("export", out, "--c-header", tmp_path / "policy.h", "--force")
    subprocess.run(["cc", "-fsyntax-only", "-std=c99", tmp_path / "policy.h"], check=True)
    texts = [(tmp_path / "policy.h").read_bytes(), (out / "metrics.csv").read_bytes()]
    for name in ("policy.pt", "dynamics.pt"):
        with zipfile.ZipFile(out / name) as module:
            texts += [module.read(part) for part in module.namelist()]
    assert not any(b"alert" in text for text in texts)
    inlier("check", out / "config.json", status=(0, 3))


@pytest.mark.parametrize(("episodes", "noticed"), [(10, True), (100, False)])
def test_the_verdict_notices_starts_that_the_other_logs_miss(episodes, noticed, tmp_path):
    # The episodes start anywhere, and are then drawn to one small corner.
    config = process_config(tmp_path, "two-heaters", episodes, 406, low=[32, 28], high=[42, 35])
    reasons = run(config, tmp_path / "run", TINY | {"seed": 406})["verdict"]["reasons"]
    assert any("held-out starts lie outside" in reason for reason in reasons) == noticed
