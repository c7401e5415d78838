"""The claims of docs/evidence/benchmarks.md."""

import pytest

from tests.study.columns import COLUMNS, Case, gap_closed, planned
from tests.support.processes import PROCESSES
from tests.support.program import refusal, write_config

SEEDS = [1, 2, 3, 4, 5]


@pytest.fixture(scope="module")
def heaters(tmp_path_factory):
    few = {"dynamics.members": 2, "dynamics.updates": 200}
    return Case("two-heaters", 11, tmp_path_factory.mktemp("heaters"), few)


@pytest.mark.parametrize("agent", ["td3-bc", "mpc"])
def test_an_agent_beats_the_logged_controller_even_with_that_held_still(heaters, agent):
    assert COLUMNS[agent](heaters)["return"] > 0.6 * COLUMNS["fixed"](heaters)["return"]


def test_the_planner_comes_near_the_goal_and_keeps_to_the_region(heaters):
    COLUMNS["bc"](heaters)
    score = planned(heaters.folder / "run", heaters.plant, 3)
    # The two errors sum to under a kelvin on average, warming up included.
    assert score["return"] > -200
    assert score["leaving"] < 0.5


@pytest.mark.parametrize("agent", ["td3-bc", "mpc"])
def test_an_agent_that_needs_logs_says_so(agent, tmp_path):
    config = write_config(tmp_path, {"env": {"kind": "pendulum"}, "agent": {"kind": agent}})
    assert "needs 'data'" in refusal("run", config, "--out", tmp_path / "run")


@pytest.mark.full
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("plant", PROCESSES)
def test_the_default_agent_closes_four_fifths_of_the_gap_and_ruins_nothing(plant, seed, tmp_path):
    case = Case(plant, seed, tmp_path, {})
    score = COLUMNS["sac"](case)
    assert score["ruined"] == 0
    assert gap_closed(score, COLUMNS["logged"](case), COLUMNS["planner"](case)) >= 0.8


@pytest.mark.full
@pytest.mark.parametrize("seed", SEEDS)
def test_without_the_penalty_the_reactor_runs_away(seed, tmp_path):
    assert COLUMNS["no-penalty"](Case("reactor", seed, tmp_path, {}))["ruined"] > 0.5


@pytest.mark.full
@pytest.mark.parametrize("plant", PROCESSES)
def test_more_search_or_a_longer_horizon_no_longer_helps_the_planner(plant, tmp_path):
    case = Case(plant, 1, tmp_path, {})
    COLUMNS["bc"](case)
    logged = COLUMNS["logged"](case)
    usual = planned(tmp_path / "run", plant, 4)
    for larger in [(15, 64, 96), (30, 32, 96)]:
        closed = gap_closed(planned(tmp_path / "run", plant, 4, *larger), logged, usual)
        print(f"{plant}, horizon, samples and rounds {larger}: {closed:.1%}")
        assert closed < 1.02
