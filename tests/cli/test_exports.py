"""The files in a run's folder, opened by other software."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.support.plants import pendulum_at, wrap
from tests.support.program import inlier


def logged_rows(config):
    return np.loadtxt(
        config.parent / "logs/pendulum.csv", delimiter=",", skiprows=1, dtype=np.float32
    )


def test_collected_rows_are_gymnasiums_step_for_step(tmp_path):
    # From rest the first state is exact, so the whole chaotic episode must agree.
    rest = '{"kind": "pendulum", "start": "rest", "steps": 1000}'
    inlier("collect", rest, "--episodes", 1, "--seed", 5, "--out", tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text().startswith("episode,theta,omega,torque\n")
    rows = np.loadtxt(tmp_path / "log.csv", delimiter=",", skiprows=1, dtype=np.float32)
    assert len(rows) == 1000
    plant = pendulum_at([np.pi, 0])
    for _, theta, omega, torque in rows.astype(np.float64):
        assert abs(wrap(theta - plant.state[0])) < 1e-6
        assert abs(omega - plant.state[1]) < 1e-6
        plant.step(np.array([torque]))


def test_the_papers_logs_hold_no_row_in_the_band(paper_config):
    theta = logged_rows(paper_config)[:, 1]
    assert 135_000 < len(theta) < 165_000
    assert not ((theta >= 2 * np.pi / 5) & (theta <= 3 * np.pi / 5)).any()


def test_dynamics_forecasts_the_logs_with_wrapped_or_unwrapped_angles(small_config, small_run):
    model = torch.jit.load(small_run / "dynamics.pt")
    windows = torch.tensor(logged_rows(small_config)).unfold(0, model.window + 1, 7).transpose(1, 2)
    windows = windows[windows[:, 0, 0] == windows[:, -1, 0]]
    for turns in (0, 2):
        shift = torch.tensor([2 * np.pi * turns, 0])
        miss = model(windows[:, :-1, 1:3] + shift, windows[:, :-1, 3:]) - windows[:, -1, 1:3]
        assert wrap(miss).abs().median() < 1e-3


def test_the_policy_stays_within_bounds_for_any_input(small_run):
    policy = torch.jit.load(small_run / "policy.pt")
    odd = torch.tensor([0, 1e-30, -3e38, 3e38, np.inf, -np.inf, np.nan])
    states = torch.cartesian_prod(odd, odd)
    for step in range(10):
        assert (policy(states.roll(step, 0)).abs() <= 2).all()
    assert not policy.in_data(states)[~states.isfinite().all(1)].any()
    with pytest.raises(torch.jit.Error, match="reset"):
        policy(states[:3])
    policy.reset()
    assert policy(states[:3]).shape == (3, 1)


def test_in_data_is_false_in_the_band(paper_run):
    states = torch.tensor([[0, 0], [np.pi / 2, 0], [-np.pi / 2, 0], [2.5 * np.pi, 0]])
    assert torch.jit.load(paper_run / "policy.pt").in_data(states).tolist() == [
        True,
        False,
        True,
        False,
    ]


def test_the_plain_weights_alone_give_the_policys_actions(small_run):
    weights = load_file(small_run / "policy.safetensors")
    rows = np.random.default_rng(1).uniform(-2, 2, (7, 6, 3)).astype(np.float32)
    encoded = np.concatenate([rows, np.cos(rows), np.sin(rows)], -1)[
        ..., weights["features_source"]
    ]
    encoded = (encoded - weights["features_centre"]) * weights["features_scale"]
    newest = encoded[:, -1, :3].copy()
    encoded[..., :3] -= newest[:, None]
    values = np.c_[newest, (weights["features_blocks"] @ encoded).reshape(7, -1)]
    values = np.clip(values * weights["features_spread"], -10, 10)
    for layer in range(2):
        values = np.maximum(
            values @ weights[f"policy_weights{layer}"] + weights[f"policy_bias{layer}"], 0
        )
    unit = np.tanh(values @ weights["policy_head"].T + weights["policy_head_bias"])
    policy = torch.jit.load(small_run / "policy.pt")
    actions = policy.act(torch.tensor(rows[..., :2]), torch.tensor(rows[:, :-1, 2:]))
    np.testing.assert_allclose(
        actions, weights["policy_centre"] + weights["policy_reach"] * unit, atol=4e-5
    )


def test_tensorboard_reads_the_same_curves_as_the_csv(small_run):
    events = EventAccumulator(str(small_run / "tensorboard")).Reload()
    with open(small_run / "metrics.csv") as file:
        rows = list(csv.DictReader(file))
    for tag in ("eval/mean_reward", "eval/entry_rate", "train/critic_loss"):
        points = [
            (int(row["step"]), pytest.approx(float(row[tag]), rel=1e-5)) for row in rows if row[tag]
        ]
        assert len(points) == 20
        assert [(event.step, event.value) for event in events.Scalars(tag)] == points


def test_the_resolved_config_gives_the_same_policy(small_run, tmp_path):
    config = json.loads((small_run / "config.json").read_text())
    assert None not in [
        config["density"]["bandwidth"],
        config["penalty"]["size"],
        config["agent"]["lanes"],
    ]
    inlier("run", small_run / "config.json", "--out", tmp_path, status=(0, 3))
    for name, values in load_file(small_run / "policy.safetensors").items():
        np.testing.assert_array_equal(
            values, load_file(tmp_path / "policy.safetensors")[name], name
        )


def test_a_moved_folder_is_scored_without_its_logs(paper_run, tmp_path):
    moved = shutil.copytree(
        paper_run, tmp_path / "moved", ignore=shutil.ignore_patterns("checkpoints")
    )
    estimated = json.loads(inlier("evaluate", moved, "--json").stdout)["return"]["mean"]
    summary = json.loads((moved / "summary.json").read_text())
    assert estimated == pytest.approx(summary["score"]["policy"]["return"]["mean"], rel=0.1)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_chromium_shows_the_verdict_first_and_then_the_plots(paper_run, tmp_path):
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}",
    ]
    page = subprocess.check_output(
        [*browser, "--dump-dom", (paper_run / "report.html").as_uri()], text=True, timeout=120
    )
    assert page.index("The policy beats the logged") < page.index("<svg")
    assert page.count("<svg") >= 8
    assert "density.bandwidth" in page
    assert not any(word in page for word in ("<script", " src=", "<link"))
