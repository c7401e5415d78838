"""From a fixed loop's logs, through a planned test, to new gains."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.study.fixed_loop import (
    Exported,
    best_pid,
    learn,
    log_richly,
    plan_and_play,
    true_return,
)
from tests.support.fixed_loops import INTERVAL, PLANTS, Pid, jumps
from tests.support.program import inlier, refusal, run, write_config

HEATER = PLANTS["steam-heater"]
QUICK = {"dynamics.updates": 1, "agent.kind": "pid", "agent.trials": 120, "agent.rollouts": 12}


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heater")
    return folder, plan_and_play(HEATER, folder, seed=11)


@pytest.fixture(scope="module")
def tuned(tested):
    folder, _ = tested
    config = write_config(folder, HEATER.config("fixed.csv", "test.csv"))
    return folder / "run", run(config, folder / "run", QUICK)


def step_test(source, out, *options):
    return json.loads(inlier("step-test", source, "--out", out, "--json", *options).stdout)


def test_the_check_names_the_loop_and_the_way_on(tested):
    folder, _ = tested
    printed = inlier("check", write_config(folder, HEATER.config("fixed.csv")), status=(3,)).stdout
    # The plant's integral lags the trapezoidal rule by half a step, of 14.
    assert "PI on T, gain 0.579, reset time 135 s, holding 70" in printed
    assert "inlier step-test" in printed


def test_the_planned_test_costs_no_more_than_it_says(tested):
    _, plan = tested
    assert 0 < plan["rise"] < plan["cost"]["cautious"]["error_rise"] <= 0.15
    assert plan["rows"] <= 6000 and not plan["crossed"]


def test_a_near_limit_shrinks_the_test(tested, tmp_path):
    folder, _ = tested
    limit = pd.read_csv(folder / "fixed.csv")["T"].max() + 1.5
    config = HEATER.config(str(folder / "fixed.csv")) | {"limits": {"T": {"max": limit}}}
    signal = step_test(write_config(tmp_path, config), tmp_path / "plan.csv", "--cost=100")[
        "signals"
    ]["u"]
    assert signal["bound_by"] == "the limit on T"
    plan = pd.read_csv(tmp_path / "plan.csv").to_numpy()
    with_test, without = (
        HEATER.run(HEATER.todays_loop(offsets), len(plan), 1)[0] for offsets in (plan, None)
    )
    assert np.abs(with_test - without).max() < 1.5


def test_two_loops_get_uncorrelated_setpoint_moves(tmp_path):
    plan = plan_and_play(PLANTS["column"], tmp_path, seed=12, setpoints=True)
    moves = pd.read_csv(tmp_path / "plan.csv")
    assert list(moves) == ["top_setpoint", "bottom_setpoint"]
    assert abs(moves.corr().iloc[0, 1]) < 0.05
    assert plan["rise"] < 0.2


def test_the_printed_gains_are_the_policy_and_beat_todays_loop(tuned):
    out, summary = tuned
    loop = summary["loops"]["retuned"]["u"]
    assert summary["verdict"]["status"] == "ok", summary["verdict"]
    # A family that is fitted to free runs would learn the loop's inverse, in which it is unstable.
    assert summary["loops"]["today"]["u"]["margins"]["gain"] > 5
    assert 1 < loop["margins"]["peak_sensitivity"] <= 2
    kp, ki, kd = loop["parallel"].values()
    assert loop["standard"]["reset_time"] == pytest.approx(kp / ki, rel=1e-3)
    typed_in = Pid(
        HEATER,
        kp + ki * INTERVAL / 2,
        ki * INTERVAL,
        kd=kd / INTERVAL,
        filter=loop.get("derivative_filter", 0) / INTERVAL,
        fed=loop["feed_forward"]["F"]["gain"],
    )
    today = true_return(HEATER, HEATER.todays_loop())
    # Today's loop earns about -260, and the best PID -28. This one lacks the lead and the lag.
    assert true_return(HEATER, typed_in) > today / 5
    assert true_return(HEATER, Exported(out)) > today / 6
    assert "Standard form: reset time" in (out / "report.html").read_text()


def test_a_plan_for_a_run_aims_at_what_it_left_unproved(tuned, tmp_path):
    out, _ = tuned
    file = out / "summary.json"
    stored = file.read_text()
    settled = step_test(out, tmp_path / "settled.csv")
    doubtful = json.loads(stored)
    doubtful["score"]["gain_per_step"] = {"mean": 0.1, "low": -2, "high": 2.2}
    try:
        file.write_text(json.dumps(doubtful))
        aimed = step_test(out, tmp_path / "aimed.csv")
    finally:
        file.write_text(stored)
    assert aimed["aims"] and not settled["aims"]
    assert aimed["rows"] > settled["rows"]
    assert settled["signals"]["u"]["basis"] == "fitted model"


def test_a_setpoints_column_moves_the_controller_and_never_the_plant(tmp_path):
    moves = jumps(np.random.default_rng(1), (4000, 1), 5, 60)
    logs = HEATER.table(HEATER.run(HEATER.todays_loop(setpoints=moves), len(moves), 13)[1])
    logs.assign(**{"TIC.SP": 70 + moves}).to_csv(tmp_path / "log.csv", index=False)
    config = HEATER.config("log.csv") | {
        "setpoints": [{"name": "goal", "min": 67, "max": 73, "column": "TIC.SP"}],
        "reward": "-abs(T - goal)",
    }
    summary = run(write_config(tmp_path, config), tmp_path / "run", QUICK | {"agent.trials": 40})
    assert summary["loops"]["today"]["u"]["setpoint"] == "goal"
    assert set(summary["world_model"]["responses"]) == {"u", "F"}
    today, retuned = summary["loops"]["side_by_side"]["controllers"]
    assert retuned["errors"]["T"] < today["errors"]["T"] / 2
    shadowed = inlier("shadow", tmp_path / "run", tmp_path / "log.csv", "--json")
    assert "is assumed" not in shadowed.stdout

    config["setpoints"][0]["column"] = "TIC.SV"
    assert "TIC.SP" in refusal("check", write_config(tmp_path, config))


def test_a_plan_replaces_no_other_file_and_needs_a_loop_to_move_setpoints(tmp_path):
    rng = np.random.default_rng(1)
    logs = HEATER.table(HEATER.run(lambda _: rng.uniform(30, 70, (1, 1)), 1500, 1)[1])
    logs.to_csv(tmp_path / "log.csv", index=False)
    config = write_config(tmp_path, HEATER.config("log.csv"))
    assert "holds something else" in refusal("step-test", config, "--out", tmp_path / "log.csv")
    assert "no PID loop" in refusal("step-test", config, "--setpoints", "--out", tmp_path / "a")


@pytest.mark.full
@pytest.mark.parametrize("seed", [101, 102, 103])
@pytest.mark.parametrize("name", PLANTS)
def test_a_cheap_test_gives_nearly_all_of_the_gain(name, seed, tmp_path):
    plant = PLANTS[name]
    plan = plan_and_play(plant, tmp_path, seed)
    assert plan["rise"] <= 0.2 and not plan["crossed"]
    log_richly(plant, tmp_path, seed)
    today = true_return(plant, plant.todays_loop())
    returns = {}
    for kind in ("pid", "default"):
        status, earned = learn(plant, tmp_path, ["fixed", "test"], kind, seed)
        assert status == "ok"
        assert earned - today >= 0.9 * (learn(plant, tmp_path, ["rich"], kind, seed)[1] - today)
        returns[kind] = earned
        status, earned = learn(plant, tmp_path, ["fixed"], kind, seed)
        assert status != "ok" or earned >= today
    near_the_best = returns["pid"] >= 1.1 * best_pid(name)
    if name == "dryer" and not near_the_best:
        pytest.xfail("its best PID has a peak sensitivity over the default bound")
    assert near_the_best
