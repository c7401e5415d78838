"""The choice among families of world models, by free runs of dynamics.pt on fresh records."""

import json

import numpy as np
import pytest
import torch
from scipy.io import loadmat

from tests.support.free_run import DelayedLag, config_for, fit, free_run_error
from tests.support.program import REAL_LOGS, needs_real_logs, run

RECORDS = REAL_LOGS / "records"
AUTO = {"kind": "auto"}


def tanks(seed, rows=1024):
    """A pump fills one tank, which drains into a measured second one. Both can overflow."""
    rng = np.random.default_rng(seed)
    phase = 2 * np.pi * np.arange(rows) / rows
    pump = sum(np.cos(k * phase + rng.uniform(0, 7)) / (1 + k / 8) for k in range(1, 60))
    pump = np.clip(2.8 + pump / pump.std(), 0.4, 6.5)
    upper, lower, readings = 5.0, 5.0, []
    for flow in pump:
        readings.append(min(lower + 0.02 * rng.normal(), 10))
        for _ in range(4):
            upper += 0.04 * flow - 0.046 * upper**0.5 + 0.004 * rng.normal()
            spilled, upper = max(upper - 10, 0), min(upper, 10)
            lower = min(lower + 0.064 * upper**0.5 - 0.066 * lower**0.5 + 0.5 * spilled, 10.1)
    return np.c_[readings], np.c_[pump]


def test_a_short_nonlinear_record_gets_a_model_that_is_better_than_the_lstm(tmp_path):
    summary, chosen = fit(tmp_path / "auto", *tanks(2), dynamics=AUTO)
    _, lstm = fit(tmp_path / "lstm", *tanks(2), dynamics={"kind": "lstm"})
    assert summary["world_model"]["families"]["chosen"] == "nonlinear narx"
    assert chosen.window <= 50
    assert free_run_error(chosen, *tanks(3)) < 0.7 * free_run_error(lstm, *tanks(3))
    assert "The families of models" in (tmp_path / "auto/run/report.html").read_text()


def test_under_feedback_the_lstm_is_kept_bit_for_bit_and_the_gain_keeps_its_sign(tmp_path):
    rng, level, rows = np.random.default_rng(1), 0.0, []
    for _ in range(2000):
        rows.append([level, -0.8 * level + 0.05 * rng.normal()])
        level = 0.9 * level + 0.5 * rows[-1][1] + 0.1 * rng.normal()
    log = np.hsplit(np.array(rows), 2)
    summary, _ = fit(tmp_path / "auto", *log, dynamics=AUTO)
    fit(tmp_path / "lstm", *log, dynamics={"kind": "lstm"})
    weights = [
        (tmp_path / kind / "run/dynamics.safetensors").read_bytes() for kind in ("auto", "lstm")
    ]
    assert weights[0] == weights[1]
    assert summary["world_model"]["responses"]["u0"]["y0"]["gain"] > 0


def test_the_export_of_a_model_with_an_angle_forecasts_as_the_program_does(tmp_path):
    rng, angle, speed, rows = np.random.default_rng(1), 0.0, 0.0, []
    for torque in rng.uniform(-1, 1, 700):
        rows.append([angle, speed, torque])
        angle, speed = angle + 0.3 * speed, 0.9 * speed + np.tanh(2 * torque) - 0.1 * np.sin(angle)
    log = np.hsplit(np.array(rows), [2])
    data = {"files": "log.csv", "observations": [{"name": "y0", "angle": True}, "y1"]}
    keys = {"data": data | {"actions": ["u0"]}}
    own, _ = fit(tmp_path / "own", *log, dynamics={"kind": "narx", "members": 2}, **keys)
    exported = {"kind": "torchscript", "file": str(tmp_path / "own/run/dynamics.pt")}
    loaded, _ = fit(tmp_path / "loaded", *log, dynamics=exported, **keys)
    for steps in ("1", "20"):
        ours, theirs = (s["forecast_rmse"]["world model"][steps] for s in (own, loaded))
        assert ours == pytest.approx(theirs, rel=0.01, abs=1e-5)  # Members' means round apart.


def test_a_long_dead_time_is_measured_and_a_model_that_misses_it_is_not_ok(tmp_path):
    log = DelayedLag(120, 100, seed=1).step_tests(6000)
    summary, model = fit(tmp_path / "own", *log, dynamics={"kind": "narx", "nonlinear": False})
    response = summary["world_model"]["responses"]["u0"]["y0"]
    assert response["gain"] == pytest.approx(1, rel=0.03)
    assert response["dead_time"] == pytest.approx(120, abs=6)
    assert response["settling_time"] == pytest.approx(120 + 3 * 100, rel=0.1)
    assert free_run_error(model, *DelayedLag(120, 100, seed=2).step_tests(2000)) < 0.4
    assert json.loads((tmp_path / "own/run/config.json").read_text())["discount"] > 0.997
    assert 0.85 <= summary["world_model"]["band_coverage"]["1"] <= 0.95

    blind, _ = fit(tmp_path / "blind", *log, dynamics={"window": 8, "updates": 100})
    assert blind["verdict"]["status"] != "ok"
    assert "first moves the plant after" in json.dumps(blind["verdict"])


def mean_error(plant, control, steps=3000):
    """From rest at 35 to a goal of 50, with a load from half-way on."""
    errors = []
    for step in range(steps):
        errors.append(abs(plant.level - 50))
        plant.step(control(plant.read()), load=4.0 if 2 * step > steps else 0.0)
    return np.mean(errors)


def simc_pi(dead_time, lag):
    """Skogestad's tuning, with the closed loop as fast as the dead time."""
    gain, integral = lag / (2 * dead_time), 35.0

    def control(reading):
        nonlocal integral
        integral += gain * (50 - reading) / min(lag, 8 * dead_time)
        return np.clip(integral + gain * (50 - reading), 20, 80)

    return control


@pytest.mark.full
@pytest.mark.parametrize(("dead_time", "lag"), [(120, 100)])
def test_with_a_long_dead_time_the_policy_is_as_good_as_a_tuned_pi_loop(dead_time, lag, tmp_path):
    log = DelayedLag(dead_time, lag, seed=1).step_tests(8000)
    run(config_for(tmp_path, *log, dynamics=AUTO), tmp_path / "run")
    policy = torch.jit.load(tmp_path / "run/policy.pt")
    ours, theirs = (
        mean_error(DelayedLag(dead_time, lag, seed=2, level=35.0), control)
        for control in (lambda y: policy(torch.tensor([[y]])).item(), simc_pi(dead_time, lag))
    )
    print(f"mean error: the policy {ours:.3f}, PI {theirs:.3f}")
    assert ours <= theirs


def record(name):
    """Observations and actions to fit on, and to test on. Credit: docs/method/world-models.md."""
    if name == "EMPS":
        files = (loadmat(RECORDS / file) for file in ("DATA_EMPS.mat", "DATA_EMPS_PULSES.mat"))
        return [(file["qm"], file["vir"]) for file in files]
    if name == "Silverbox":
        table = np.loadtxt(RECORDS / "SNLS80mV.csv", delimiter=",", skiprows=1, usecols=(0, 1))
        table, inputs = table[40_650:127_400], 1
        cut = len(table) * 3 // 4
    else:
        inputs, cut = {"exchanger": (1, 3000), "steamgen": (4, 6400), "glassfurnace": (3, 850)}[
            name
        ]
        table = np.loadtxt(RECORDS / f"{name}.dat")[:, 1:]
    # These benchmarks let a model see the present input.
    outputs, actions = table[:-1, inputs:], table[1:, :inputs]
    return [(outputs[:cut], actions[:cut]), (outputs[cut:], actions[cut:])]


@needs_real_logs
@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "most"), [("Silverbox", 0.36e-3), ("EMPS", 4.6e-3), ("exchanger", 0.13)]
)
def test_free_runs_on_measured_records(name, most, tmp_path):
    training, test = record(name)
    errors = [
        free_run_error(fit(tmp_path / str(seed), *training, seed=seed, dynamics=AUTO)[1], *test)[0]
        for seed in (1, 2, 3)
    ]
    print(f"{name}: {errors}")
    assert np.median(errors) <= most
