"""On/off actuators, forecasts, clocks and scheduled limits, from logs to commands."""

import json
import os
import re
import subprocess

import h5py
import numpy as np
import pandas as pd
import pytest

import inlier as package
from tests.support import equipment
from tests.support.equipment import configured, logged, run_lengths, starts_an_hour
from tests.support.program import BIN, ROOT, TINY, inlier, refusal, run, write_config

ROWS = 1200


def tank(commands, rng):
    """Logs of a first-order plant under these commands."""
    level = [0.0]
    for command in commands[:-1]:
        level.append(0.9 * level[-1] + 0.1 * command + rng.normal(0, 0.01))
    return pd.DataFrame({"x": level, "u": commands})


def held(values):
    return np.repeat(values, ROWS // len(values))


def config_for(folder, log, action=None, **data):
    log.to_csv(folder / "log.csv", index=False)
    columns = {"observations": ["x"], "actions": [{"name": "u"} | (action or {})]}
    return write_config(
        folder,
        {
            "data": {"files": ["log.csv"]} | columns | data,
            "reward": "-abs(x - 0.5)",
            "dynamics": {"kind": "lstm"},
        },
    )


def checked(config):
    return json.loads(inlier("check", config, "--json", status=(0, 3)).stdout)


def off_or(values, rng):
    return values * (rng.uniform(size=len(values)) < 0.7)


@pytest.mark.parametrize(
    ("draw", "action", "found"),
    [
        (lambda rng: rng.choice([0.1, 0.7], 200), {}, {"levels": [0.1, 0.7]}),
        (lambda rng: rng.choice([0.1, 0.7], 200), {"levels": "any"}, {}),
        (lambda rng: rng.choice([0, 8, 9], 200), {}, {}),
        (lambda rng: rng.choice([0, 8, 9], 200), {"levels": [0, 8, 9, 20]}, {"levels": [0, 8, 9]}),
        (lambda rng: off_or(rng.integers(3, 11, 200), rng), {}, {"off": 0, "running": [3, 10]}),
        (lambda rng: rng.normal(0.3, 1, 200).clip(0, 1), {}, {}),
    ],
    ids=["two values", "freed", "three values", "given", "off or a range", "saturated"],
)
def test_an_action_keeps_to_what_was_logged(draw, action, found, tmp_path):
    rng = np.random.default_rng(1)
    summary = checked(config_for(tmp_path, tank(held(draw(rng)), rng), action))
    column = summary["columns"]["u"]
    assert {key: column[key] for key in ("levels", "off", "running") if key in column} == found
    assert ('"levels": "any"' in "".join(summary["notes"])) == (bool(found) and not action)


def test_a_pump_stays_on_or_off_although_resampling_averages_it(tmp_path):
    rng = np.random.default_rng(2)
    log = tank(held(rng.choice([0, 1], 240)), rng).assign(time=np.arange(ROWS))
    assert checked(config_for(tmp_path, log, interval=4))["columns"]["u"]["levels"] == [0, 1]
    assert "only 0 or 1; the policy keeps to that" in inlier("init", tmp_path / "log.csv").stdout


@pytest.mark.parametrize("moves", [False, True])
def test_a_thermostats_logs_are_usable_once_its_thresholds_move(moves, tmp_path):
    rng, rows, level, heating = np.random.default_rng(3), [], 0.5, 0
    for middle in np.repeat(rng.uniform(0.3, 0.7, 30) if moves else np.full(30, 0.5), 100):
        heating = int(level < middle - 0.1 or (heating and level < middle + 0.1))
        rows.append((level, heating))
        level += 0.03 * (heating - level) + rng.normal(0, 0.002)
    verdict = checked(config_for(tmp_path, pd.DataFrame(rows, columns=["x", "u"])))["verdict"]
    assert verdict["status"] == ("ok" if moves else "do-not-deploy")
    assert ("thresholds at which it switches" in json.dumps(verdict)) != moves


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({"levels": [1]}, "from 2 to 256"),
        ({"off": 0.5, "min": 0, "max": 1}, "outside min to max"),
        ({"min_on": 3}, "show no off value"),
        ({"levels": [5, 6]}, "outside its levels"),
    ],
)
def test_unusable_rules_on_commands_are_refused(action, message, tmp_path):
    rng = np.random.default_rng(4)
    log = tank(held(rng.uniform(size=200)), rng)
    assert message in refusal("check", config_for(tmp_path, log, action))


def test_a_clock_follows_the_plants_zone_through_a_change_to_summer_time(tmp_path):
    rng = np.random.default_rng(5)
    times = pd.date_range("2024-03-27", periods=ROWS, freq="10min", tz="UTC")
    log = tank(held(rng.uniform(size=200)), rng).assign(time=times)
    clocks = [{"name": "hour", "clock": "day"}, {"name": "week", "clock": "week"}]
    columns = checked(config_for(tmp_path, log, disturbances=clocks, zone="Europe/Berlin"))[
        "columns"
    ]
    local = times.tz_convert("Europe/Berlin")
    hours = np.array(local.hour + local.minute / 60)
    assert columns["hour"]["mean"] == pytest.approx(hours.mean())
    assert columns["week"]["mean"] == pytest.approx((24 * np.array(local.dayofweek) + hours).mean())


def test_minaris_declared_levels_count_although_three_values_alone_would_not(tmp_path):
    rng, folder = np.random.default_rng(6), tmp_path / "set/data"
    folder.mkdir(parents=True)
    space = {"type": "MultiDiscrete", "dtype": "int64", "nvec": [3, 4], "start": [-1, 0]}
    (folder / "metadata.json").write_text(json.dumps({"action_space": json.dumps(space)}))
    with h5py.File(folder / "main_data.hdf5", "w") as file:
        for episode in range(12):
            arrays = {"observations": rng.normal(size=(51, 1)), "rewards": rng.normal(size=50)}
            arrays["actions"] = rng.integers([-1, 0], [2, 4], (50, 2))
            arrays["terminations"] = arrays["truncations"] = np.zeros(50, bool)
            file.create_group(f"episode_{episode}").update(arrays)
    (tmp_path / "config.json").write_text(inlier("init", tmp_path / "set").stdout)
    columns = checked(tmp_path / "config.json")["columns"]
    assert [columns[f"actions_{j}"]["levels"] for j in (0, 1)] == [[-1, 0, 1], [0, 1, 2, 3]]
    (folder / "metadata.json").write_text("{")
    assert "action space cannot be read" in "".join(checked(tmp_path / "config.json")["notes"])


def test_commands_stay_legal_through_a_hand_over_and_failing_sensors(house_run, tmp_path):
    plant = {"kind": "heat-pump", "ahead": {"price": 7}}
    log = logged(tmp_path / "today.csv", plant, 1, seed=2)
    start = np.flatnonzero((log.u > 0) & (log.u.shift() == 0))[2]
    log[: start + 1].to_csv(tmp_path / "recent.csv", index=False)
    inputs = package.load(house_run, force=True).policy.inputs
    assert inputs == ["Ti", "Tb", "To", "occupied", "price"] + [
        f"price_ahead_{k}" for k in range(1, 8)
    ]
    readings = log[start + 1 :][inputs]
    readings = readings.mask(np.random.default_rng(1).uniform(size=readings.shape) < 0.03)
    lines = readings.to_csv(index=False, na_rep="nan")
    printed = inlier(
        "act", house_run, "--force", "--hand-over", tmp_path / "recent.csv", input=lines
    )
    speeds = np.r_[log.u[start], np.loadtxt(printed.stdout.splitlines(), delimiter=",")[:, 0]]
    assert ((speeds == 0) | ((speeds >= 30) & (speeds <= 100))).all()
    assert np.abs(np.diff(speeds)).max() <= 40
    spells = run_lengths(speeds > 0)
    assert spells
    assert all(steps >= (4 if on else 3) for on, steps in spells)
    inlier(
        "shadow", house_run, tmp_path / "today.csv", "--out", tmp_path / "page.html", status=(0, 3)
    )


def test_the_summary_counts_the_starts(house_run):
    log = pd.read_csv(house_run.parent / "log.csv")
    started = (log.u > 0) & (log.groupby("episode").u.shift() == 0)
    starts = json.loads((house_run / "summary.json").read_text())["starts"]["u"]
    assert starts["logs"] == pytest.approx(100 * started.sum() / (len(log) - 5))
    assert starts["policy"] <= 100 / 7


def test_the_learned_plant_prices_a_start_and_shows_the_coming_prices(house_run):
    env = package.load(house_run, force=True).env()
    (state, _), last, charged = env.reset(seed=1), None, 0
    for wish in np.tile([0] * 8 + [100] * 5, 6):
        after, _, _, truncated, info = env.step(np.array([wish], np.float32))
        speed = info["action"][0]
        if last is not None:
            start = speed > 0 and last == 0
            assert info["reward"] == pytest.approx(-state[4] * speed / 100 - 0.05 * start, abs=1e-6)
            charged += start
        np.testing.assert_array_equal(after[4:-1], state[5:])
        state, last = after, speed
        if truncated:
            break
    assert charged > 1


def test_a_policy_with_a_forecast_prepares_for_a_scheduled_limit(tmp_path):
    """Heating up takes five steps, and the limit rises at random times."""
    rng = np.random.default_rng(7)
    busy = np.repeat(np.arange(300) % 2, rng.integers(10, 30, 300))
    commands = np.repeat(rng.choice([0, 1], len(busy)), rng.integers(1, 12, len(busy)))
    log = tank(commands[: len(busy)], rng).assign(busy=busy)
    config = config_for(tmp_path, log, disturbances=[{"name": "busy", "ahead": 10}])
    task = {"reward": "-u", "limits": {"x": {"min": "0.5*busy - 0.1"}}, "discount": 0.95}
    small = {"agent.updates": 6000, "agent.warmup": 10_000, "dynamics.window": 1}
    run(config, tmp_path / "run", task | small)
    policy, level, levels, heated = package.load(tmp_path / "run", force=True).policy, 0.5, [], 0
    for step in range(500):
        levels.append(level + rng.normal(0, 0.003))
        command = policy([levels[-1], *busy[step : step + 11]])[0]
        level, heated = 0.9 * level + 0.1 * command, heated + command
    assert (np.array(levels) < 0.5 * busy[:500] - 0.1).mean() < 0.01
    assert heated / 500 < 0.38  # Never falling below the higher limit would take 0.45.


def test_bc_takes_the_likeliest_level_where_least_squares_would_take_one_between(tmp_path):
    rng = np.random.default_rng(8)
    log = tank(rng.choice([0, 1, 2], 3000, p=[0.35, 0.05, 0.6]), rng)
    config = config_for(tmp_path, log, {"levels": [0, 1, 2]})
    run(
        config,
        tmp_path / "run",
        TINY | {"agent": {"kind": "bc"}, "polish.updates": 0, "dynamics.window": 1},
    )
    policy = package.load(tmp_path / "run", force=True).policy
    assert (policy(log[["x"]].to_numpy()) == 2).mean() > 0.95


def under_its_policy(folder, plant, seed, episodes, steps, **more):
    """Learns with every default, and then runs on the plant under other disturbances."""
    run(configured(folder, episodes=episodes, seed=seed, **plant), folder / "run")
    plant = plant | {"steps": steps} | more
    return logged(folder / "ours.csv", plant, 1, 100 + seed, "--policy", folder / "run")


SEEDS = pytest.mark.parametrize("seed", [11, 12, 13])


@pytest.mark.full
@SEEDS
def test_the_wet_well_beats_its_float_switches_within_its_limits(seed, tmp_path):
    ours = under_its_policy(tmp_path, {"kind": "wet-well"}, seed, 10, 14_400)
    floats = equipment.float_switches(ours, 2.4, 2.9)
    returns = [200 * equipment.wet_well_rewards(rows).mean() for rows in (ours, floats)]
    starts = [starts_an_hour(rows[["P1", "P2"]].to_numpy(), 60) for rows in (ours, floats)]
    beyond = [
        1 - rows.L.between(0.5, 3.2).mean() for rows in (ours, pd.read_csv(tmp_path / "log.csv"))
    ]
    print(f"policy and floats: {returns=}, {starts=}; policy and logs: {beyond=}")
    assert ours[["P1", "P2"]].isin([0, 1]).all(axis=None)
    assert returns[0] > returns[1]
    assert starts[0] < 6
    assert beyond[0] <= beyond[1]


@pytest.mark.full
@SEEDS
def test_the_heat_pump_saves_on_a_moving_tariff(seed, tmp_path):
    plant = {"kind": "heat-pump", "tariff": "moving"}
    ours = under_its_policy(tmp_path, plant, seed, 20, 2688, ahead={"price": 96})
    theirs = logged(
        tmp_path / "logs.csv", plant | {"steps": 2688, "ahead": {"price": 96}}, 1, 100 + seed
    )
    policy, logs = (
        equipment.house_return(rows, lambda step, *_, rows=rows: rows.u[step])
        for rows in (ours, theirs)
    )
    curve, planner = equipment.tuned_heating_curve(ours), equipment.house_planner(ours)
    starts = starts_an_hour(ours[["u"]].to_numpy(), 4)
    print(f"{policy=}, {logs=}, {curve=}, {planner=}, {starts=}")
    assert ((ours.u == 0) | ours.u.between(30, 100)).all()
    assert all(steps >= 4 for on, steps in run_lengths(ours.u.to_numpy() > 0) if on)
    assert (policy - logs) / (planner - logs) > 0.9
    assert policy > curve


@pytest.mark.full
@SEEDS
def test_the_aeration_basin_beats_its_logs(seed, tmp_path):
    plant = {"kind": "aeration-basin"}
    ours = under_its_policy(tmp_path, plant, seed, 25, 2880)
    theirs = logged(tmp_path / "logs.csv", plant | {"steps": 2880}, 1, 100 + seed)
    commands = [rows[["B1", "B2", "V"]].to_numpy() for rows in (ours, theirs)]
    policy, logs = (
        equipment.basin_return(ours, lambda step, *_, given=given: given[step]) / 10
        for given in commands
    )
    cascade = equipment.tuned_ammonia_cascade(ours) / 10
    print(f"{policy=}, {logs=}, {cascade=}, starts={starts_an_hour(commands[0][:, :2], 12)}")
    assert ours[["B1", "B2"]].isin([0, 1]).all(axis=None)
    assert policy > logs


@pytest.mark.full
def test_the_tutorials_second_example_runs(tmp_path):
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/start/tutorial.md").read_text(), re.S)
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert (tmp_path / "controlled.csv").exists()
