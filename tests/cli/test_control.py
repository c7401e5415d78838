"""Set-points, limits, the hand-over and the fallback, on the tutorial's policy."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import torch

from tests.support.processes import TwoHeaters, drive
from tests.support.program import TINY, as_options, inlier, process_config, refusal, run

LIMIT, MAX_CHANGE, SENSOR_STEP = 53, 20, 0.32
MISSING, OUTSIDE, OUT_OF_RANGE, FALLBACK = 1, 2, 4, 8


@pytest.fixture
def policy(board_run):
    return torch.jit.load(board_run / "policy.pt")


def floats(*rows):
    return torch.tensor(np.array(rows), dtype=torch.float32)


def first_temperatures(policy, goals, **changes):
    plant = TwoHeaters(len(goals), rest=[35, 25], **changes)
    policy.reset()
    return drive(plant, lambda seen: policy(floats(*np.c_[seen, goals])).numpy(), 600)[0][..., 0]


def test_the_tutorial_ends_in_a_working_controller(tutorial):
    folder, printed = tutorial
    summary = json.loads((folder / "run/summary.json").read_text())
    assert summary["verdict"]["status"] == "ok"
    assert summary["setpoints_covered"] == {"goal": [[44, 55]]}
    assert "still fits" in printed
    assert float(re.search(r"Q1 ([\d.]+), Q2 [\d.]+, alarms 0\n$", printed)[1]) > 35


@pytest.mark.parametrize("changes", [{}, {"ambient": -5}, {"gain": 0.85}])
def test_one_policy_holds_every_setpoint_with_no_offset(policy, changes):
    goals = np.linspace(44, 51, 8)
    settled = first_temperatures(policy, goals, **changes)[200:]
    assert np.abs(settled.mean(axis=0) - goals).max() <= 0.15


def test_a_setpoint_above_the_limit_is_approached_and_not_crossed(policy):
    temperatures = first_temperatures(policy, [55, 55, 55, 99])
    assert temperatures.max() <= LIMIT + SENSOR_STEP
    assert temperatures[200:].mean() >= LIMIT - 2


def test_bounds_and_max_change_hold_for_any_input_from_the_hand_over_on(policy):
    rng = np.random.default_rng(1)
    last = rng.uniform(0, 100, (200, 2)).astype(np.float32)
    policy.observe(floats(*[[47, 40, 48]] * 200), floats(*last))
    for _ in range(60):
        inputs = rng.uniform([40, 33, 30], [58, 47, 70], (200, 3))
        odd = rng.random(inputs.shape) < 0.05
        inputs[odd] = rng.choice([np.nan, np.inf, -3e38, 0], odd.sum())
        action = policy(floats(*inputs)).numpy()
        assert ((action >= 0) & (action <= 100)).all()
        assert np.abs(action.astype(float) - last).max() <= MAX_CHANGE
        last = action


@pytest.mark.parametrize("held", [[25, 15], [50, 35]])
def test_taking_over_a_plant_at_its_goal_makes_no_bump(policy, held):
    policy.observe(floats([48, 40, 48]), floats(held))
    assert policy(floats([48, 40, 48]))[0].tolist() == pytest.approx(held, abs=0.5)


@pytest.mark.parametrize(
    ("before", "reading", "alarms", "held"),
    [
        ([47, 40], [np.nan, 40], MISSING | FALLBACK, 5),
        ([47, 60], [47, 60.3], OUTSIDE | FALLBACK, 0),
    ],
)
def test_the_fallback_ramps_to_its_safe_action_and_hands_back(
    policy, before, reading, alarms, held
):
    policy.observe(floats([*before, 48]), floats([50, 30]))
    bad = floats([*reading, 48])
    assert policy.status(bad).item() == alarms
    assert [policy(bad)[0].tolist() for _ in range(held)] == [[50, 30]] * held
    ramp = [policy(bad)[0].tolist() for _ in range(3)]
    np.testing.assert_allclose(ramp, [[30, 10], [10, 0], [0, 0]], atol=1e-3)
    back = [policy(floats([45.5 - 0.1 * step, 40 + 0.1 * step, 48])) for step in range(8)]
    assert back[-1][0, 0] > 30


def test_act_hands_over_from_a_log_and_reports_each_alarm(board_run):
    log = board_run.parent / "today.csv"
    first, second = pd.read_csv(log).iloc[-1][["T1", "T2"]]
    lines = f"{first},{second},48\n,{second},48\n{first},{second},48\n{first},{second},70\n"
    lines += f"{first},90,48\n"
    result = inlier("act", board_run, "--hand-over", log, input=lines)
    answers = np.loadtxt(result.stdout.splitlines(), delimiter=",")
    assert answers[:, 2].tolist() == [1, 0, 1, 1, 0]
    assert np.abs(answers[0, :2] - pd.read_csv(log).iloc[-1][["Q1", "Q2"]]).max() <= MAX_CHANGE
    notes = result.stderr.splitlines()
    assert notes[0] == "line 2: a reading is missing (T1); the fallback acts."
    assert "all is well" in notes[1]
    assert "a set-point is out of range (goal is held to 44 to 5" in notes[2]
    assert notes[3].startswith("line 5: a reading is implausible (T2), and the state is outside")


def test_a_hand_over_that_would_break_max_change_is_refused(board_run, tmp_path):
    (tmp_path / "now.csv").write_text("T1,T2,Q1,Q2\n47,40,30,20\n47,40,130,20\n")
    message = refusal("act", board_run, "--hand-over", tmp_path / "now.csv", input="47,40,48\n")
    assert "Q1 stands at 130" in message


def test_the_reported_step_responses_are_those_of_the_plant(board_run, policy):
    response = json.loads((board_run / "summary.json").read_text())["step_responses"][0]
    plant, start, end = TwoHeaters(1, noise=0, rest=[35, 25]), response["from"], response["to"]
    for goal in (start, end):
        path = drive(plant, lambda seen, goal=goal: policy(floats([*seen[0], goal])).numpy())[0]
    share = (path[:, 0, 0] - start) / (end - start)
    rise = np.argmax(share >= 0.9) - np.argmax(share >= 0.1)
    assert response["rise_steps"] == pytest.approx(rise, abs=2)
    assert response["overshoot"] == pytest.approx(max(share.max() - 1, 0), abs=0.05)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"limits.T1": {"max": 5}}, "no logged row lies within the limits"),
        ({"limits.T1": {"min": 50, "max": 45}}, "limits.T1"),
        ({"limits.T3": {"max": 50}}, "'T3' is no observation or action"),
        ({"limits.Q1": {"max_change": 0}}, "limits.Q1.max_change"),
        ({"reward": "-abs(T1 - 50)"}, "the reward never uses 'goal'"),
        ({"setpoints": [{"name": "T2", "min": 1, "max": 2}]}, "is taken"),
        ({"fallback": {"Q1": 500}}, "beyond the action's bounds"),
        ({"penalty.schedule": "lagrange"}, "and with it the limits"),
        ({"setpoints": [{"name": "T1 goal", "min": 1, "max": 2}]}, "letters, digits"),
        ({"fallback": "off"}, 'write "hold"'),
    ],
)
def test_a_task_that_makes_no_sense_is_refused(board_run, settings, message):
    assert message in refusal("check", board_run.parent / "board.json", *as_options(settings))


def test_the_verdict_says_which_setpoints_the_logs_cover(board_run):
    wide = as_options({"setpoints": [{"name": "goal", "min": 45, "max": 90}]})
    found = json.loads(inlier("check", board_run.parent / "board.json", "--json", *wide).stdout)
    ((low, high),) = found["setpoints_covered"]["goal"]
    assert low == 45
    assert high == pytest.approx(found["columns"]["T1"]["max"], abs=3)
    assert found["verdict"]["status"] == "caution"


def test_a_clone_is_told_off_for_ignoring_setpoints(board_run, tmp_path):
    settings = {"agent": {"kind": "bc"}, "polish.updates": 0}
    summary = run(board_run.parent / "board.json", tmp_path, TINY | settings)
    reasons = " ".join(summary["verdict"]["reasons"])
    assert "does not follow its set-point" in reasons
    assert "only imitates" in reasons


def test_crossing_a_limit_counts_in_episodes_of_a_few_steps(tmp_path):
    config = process_config(tmp_path, "two-heaters", episodes=200, steps=25)
    settings = {"agent": {"kind": "bc"}, "polish.updates": 0, "limits.T1": {"max": 47}}
    summary = run(config, tmp_path / "run", TINY | settings)
    assert summary["score"]["policy"]["beyond_limits"] > 0.1


@pytest.mark.parametrize(
    "agent", [{"kind": "gmm-q", "episodes": 2}, {"kind": "mpc", "decisions": 32}], ids=str
)
def test_other_agents_are_scored_as_they_are_deployed(board_run, tmp_path, agent):
    config = board_run.parent / "board.json"
    run(config, tmp_path, TINY | {"agent": agent, "polish.updates": 0, "fallback": "hold"})
    policy = torch.jit.load(tmp_path / "policy.pt")
    held = floats([90, 5])
    for reading in ([47, 40, 48], [np.nan, 40, 48]):
        policy.reset()
        policy.observe(floats([47, 40, 48]), held)
        states = floats([*[[47, 40, 48]] * (policy.window - 1), reading])
        scored = policy.act(states, held.expand(1, policy.window - 1, 2))
        assert torch.equal(policy(floats(reading)), scored)
        assert (scored - held).abs().max() <= MAX_CHANGE


def test_a_sensor_never_stands_in_for_a_setpoint(board_run):
    assert "follows the set-point goal" in refusal("evaluate", board_run, "--env", "two-heaters")
