"""Each sensor of each built-in plant fails in each way, in closed loop on independent plants."""

import json

import numpy as np
import pytest

import inlier as package
from tests.support.plants import pendulum_at
from tests.support.processes import PROCESSES
from tests.support.program import (
    heater_config,
    inlier,
    needs_real_logs,
    process_config,
    run,
    write_config,
)
from tests.support.tracking import Heater

MISSING, FALLBACK, IMPLAUSIBLE, STUCK = 1, 8, 16, 32
HOLD = 5
LASTING = {"missing": np.nan, "sentinel": -9999, "zero": 0}
# A clone is enough to hold each process, and takes a second.
CLONE = {"agent": {"kind": "bc", "updates": 1000}, "dynamics.members": 2, "dynamics.updates": 200}


class Pendulums:
    """Gymnasium's, from near the bottom, so that the policy is busy when a sensor fails."""

    def __init__(self, lanes):
        self.plants = [pendulum_at([np.pi - 0.001 * lane, 0.5]) for lane in range(lanes)]

    def observe(self):
        return np.array([plant.state for plant in self.plants])

    truth = observe

    def step(self, torques):
        for plant, torque in zip(self.plants, torques, strict=True):
            plant.step(torque)


class DoyaPendulums(Pendulums):
    def step(self, torques):
        for plant, (torque,) in zip(self.plants, torques, strict=True):
            for _ in range(10):
                angle, speed = plant.state
                speed += 0.01 * (9.8 * np.sin(angle) - 0.01 * speed + torque)
                plant.state = np.array([angle + 0.01 * speed, speed])


def doya_run(folder):
    inlier("collect", "doya-pendulum", "--episodes", 100, "--out", folder / "log.csv")
    angle, speed, torque = (folder / "log.csv").read_text().split("\n")[0].split(",")[1:]
    observations = [{"name": angle, "angle": True}, speed]
    data = {"files": ["log.csv"], "observations": observations, "actions": [torque]}
    run(write_config(folder, {"data": data, "reward": f"cos({angle})"}), folder / "run", CLONE)
    return folder / "run"


@pytest.fixture(
    scope="module",
    params=[*PROCESSES, "pendulum", "doya-pendulum", pytest.param("heater", marks=needs_real_logs)],
)
def plant(request, tmp_path_factory):
    """Its name, its run, and its simulator."""
    name, folder = request.param, tmp_path_factory.mktemp("failures")
    if name == "pendulum":
        return name, request.getfixturevalue("paper_run"), Pendulums
    if name == "doya-pendulum":
        return name, doya_run(folder), DoyaPendulums
    if name == "heater":
        return name, request.getfixturevalue("heater_run"), Heater
    run(process_config(folder, name, 60), folder / "run", CLONE)
    return name, folder / "run", PROCESSES[name]


def drive(folder, simulator, steps, fault=lambda step, readings: None):
    """Truths, actions and alarms, as [steps, lanes, ...]."""
    policy, rows = package.load(folder, force=True).policy, []
    for step in range(steps):
        readings = simulator.observe().copy()
        fault(step, readings)
        actions = policy(readings)
        rows.append((simulator.truth().copy(), actions, policy.alarms))
        simulator.step(actions)
    return [np.array(column) for column in zip(*rows, strict=True)]


def nameplate(folder):
    return json.loads((folder / "summary.json").read_text())["controller"]


@pytest.mark.parametrize("way", [*LASTING, "stuck"])
def test_a_lasting_failure_raises_an_alarm_and_ends_in_the_safe_action(plant, way):
    name, folder, simulator = plant
    plate, start = nameplate(folder), 12
    sensors = np.arange(len(plate["inputs"]))  # Lane i loses sensor i.
    values = np.full(len(sensors), LASTING.get(way, 0.0), float)

    def fault(step, readings):
        if step == start and way == "stuck":
            values[:] = readings[sensors, sensors]
        if step >= start:
            readings[sensors, sensors] = values

    truths, actions, alarms = drive(folder, simulator(len(sensors)), 500, fault)
    assert not (alarms[:start] & MISSING).any()
    assert (alarms[-100:] & (MISSING | FALLBACK) == MISSING | FALLBACK).all()
    safe = [action["safe"] for action in plate["actions"]]
    np.testing.assert_allclose(actions[-1], np.tile(safe, (len(sensors), 1)), rtol=1e-6)
    if way in ("missing", "sentinel"):
        assert (actions[start : start + HOLD] == actions[start - 1]).all()
        assert (actions[start + HOLD] == actions[-1]).all()
    if name == "reactor":
        assert truths[..., 1].max() < 360  # It never runs away.
    if name == "heater":
        assert truths.max() < 55  # Full power would reach 92.


def test_one_wild_reading_raises_an_alarm_and_leaves_no_trace(plant):
    _, folder, simulator = plant
    inputs = nameplate(folder)["inputs"]
    sensors, ranges = np.arange(len(inputs)), np.array([it["max"] - it["min"] for it in inputs])

    def spike(size):
        def fault(step, readings):
            if step == 60:
                readings[sensors, sensors] += size

        return drive(folder, simulator(len(sensors)), 100, fault)

    _, actions, alarms = spike(1.5 * ranges)
    assert (alarms[60] & IMPLAUSIBLE).all()
    assert not (alarms[61:] & MISSING).any()
    np.testing.assert_array_equal(actions, spike(np.nan)[1])


def test_a_healthy_plant_raises_under_one_false_alarm_in_100_000_steps(plant):
    name, folder, simulator = plant
    lanes, steps = (10, 1500) if "pendulum" in name else (100, 3000)
    healthy = simulator(lanes)
    if name == "heater":  # It has no noise, so its lanes differ in their rooms and heaters instead.
        rng = np.random.default_rng(1)
        healthy.room += rng.uniform(-5, 5, (lanes, 1))
        healthy.gain *= rng.uniform(0.85, 1.15, (lanes, 1))
    failed = drive(folder, healthy, steps)[2] & MISSING
    print(name, failed.sum(), "of", failed.size)
    assert failed.mean() < 1e-5


@needs_real_logs
def test_the_real_heaters_own_logs_raise_no_alarm(heater_run, tmp_path):
    policy = package.load(heater_run).policy
    pattern = json.loads(heater_config(tmp_path).read_text())["data"]["files"][0]
    logs = sorted(tmp_path.joinpath(pattern).parent.glob("*.csv"))
    assert len(logs) == 8
    for log in logs:
        policy.reset()
        for row in np.genfromtxt(log, delimiter=",", names=True):
            assert policy.status([row["T1"]]) & MISSING == 0
            policy.observe([row["T1"]], [row["Q1"]])


@needs_real_logs
def test_a_cold_start_far_from_the_logs_is_brought_back(heater_run):
    cold = Heater(3)
    cold.heater = cold.sensor = np.array([[10.0], [0.0], [-15.0]])
    truths, _, alarms = drive(heater_run, cold, 900)
    assert not (alarms & MISSING).any()
    assert np.abs(truths[-200:] - 50).max() < 0.5


@needs_real_logs
@pytest.mark.parametrize("value", [0, 25, 40, 47])
@pytest.mark.parametrize("start", [0, 600])
def test_a_heater_whose_sensor_sticks_low_does_not_overheat(heater_run, value, start):
    def fault(step, readings):
        if step >= start:
            readings[:] = value

    truths, _, alarms = drive(heater_run, Heater(1), start + 1500, fault)
    print(value, start, truths.max(), np.argmax(alarms & MISSING) - start)
    assert alarms[-1] & (IMPLAUSIBLE | STUCK)
    assert truths.max() < 62
