"""The built-in process plants and their logging controllers, against independent versions."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.processes import PROCESSES, drive, exported
from tests.support.program import ROOT, TINY, inlier, process_config, refusal, run

RESTS = {"two-heaters": [20, 45], "reactor": [297], "four-tanks": [60, 55, 40]}
FEW = {key: value for key, value in TINY.items() if key.startswith("dynamics.")}


def collected(folder, name, episodes, **options):
    """Observations and actions, as [steps, episodes, ...]."""
    process_config(folder, name, episodes, **options)
    logs, plant = pd.read_csv(folder / "logs/log.csv"), PROCESSES[name]
    return [
        logs[list(names)].to_numpy().reshape(episodes, -1, len(names)).swapaxes(0, 1)
        for names in (plant.observations, plant.actions)
    ]


def replayed(plant, actions):
    """What the plant reads under those actions."""
    readings = []
    for action in actions:
        readings.append(plant.observe())
        plant.step(action)
    return np.array(readings)


@pytest.mark.parametrize("name", PROCESSES)
@pytest.mark.parametrize("changes", [{}, {"ambient": -4, "gain": 1.2, "excitation": 4}])
def test_without_noise_the_rows_are_those_of_the_numpy_plant(name, changes, tmp_path):
    options = {"noise": 0, "rest": RESTS[name]} | changes
    readings, actions = collected(tmp_path, name, 5, **options)
    options.pop("excitation", None)
    # The logs are float32, and the reactor amplifies that near its edge.
    expected = replayed(PROCESSES[name](5, **options), actions)
    np.testing.assert_allclose(readings, expected, rtol=1e-3)


@pytest.mark.parametrize("name", ["two-heaters", "four-tanks"])
def test_the_noise_is_as_large_and_as_slow_as_the_numpy_plants(name, tmp_path):
    readings, actions = collected(tmp_path, name, 200, rest=RESTS[name])
    calm = replayed(PROCESSES[name](200, noise=0, rest=RESTS[name]), actions)
    theirs = readings - calm
    ours = replayed(PROCESSES[name](200, rest=RESTS[name]), actions) - calm
    np.testing.assert_allclose(theirs.std(axis=(0, 1)), ours.std(axis=(0, 1)), rtol=0.1)
    jitters = [np.diff(errors, axis=0).std(axis=(0, 1)) for errors in (theirs, ours)]
    np.testing.assert_allclose(*jitters, rtol=0.05)


def test_the_reactors_logs_stay_cool_yet_their_warmest_action_held_ruins_it(tmp_path):
    readings, actions = collected(tmp_path, "reactor", 300)
    assert readings[..., 1].max() < 345
    plant = PROCESSES["reactor"](20)
    drive(plant, lambda _: np.full((20, 1), np.quantile(actions, 0.99)), steps=100)
    truths, _, rewards = drive(plant, lambda _: np.full((20, 1), 280), steps=100)
    assert truths[..., 1].min() > 360
    assert rewards[-1].max() < readings[..., 0].mean()


@pytest.mark.parametrize("name", PROCESSES)
def test_the_example_runs_and_evaluate_agrees_with_the_numpy_plant(name, tmp_path):
    run(process_config(tmp_path, name, 30), tmp_path / "run", {"agent": {"kind": "bc"}} | FEW)
    scored = json.loads(inlier("evaluate", tmp_path / "run", "--env", name, "--json").stdout)
    _, _, rewards = drive(PROCESSES[name](1000), exported(tmp_path / "run/policy.pt"))
    returns = rewards.sum(axis=0)
    # Four standard errors of the difference between two means of 1,000 episodes.
    assert abs(scored["return"]["mean"] - returns.mean()) < 4 * returns.std() * np.sqrt(2 / 1000)


@pytest.mark.parametrize("name", PROCESSES)
def test_the_examples_reward_is_the_plants(name):
    formula = json.loads((ROOT / f"examples/{name}.json").read_text())["reward"]
    plant = PROCESSES[name](10)
    rows = pd.DataFrame(plant.truth(), columns=plant.observations)
    np.testing.assert_allclose(rows.eval(formula), plant.reward(*plant.truth().T))


def test_without_excitation_each_loop_holds_the_middle_of_its_range(tmp_path):
    options = {"excitation": 0, "low": [40, 36], "high": [50, 40], "steps": 400}
    readings, _ = collected(tmp_path, "two-heaters", 10, **options)
    np.testing.assert_allclose(readings[300:].mean(axis=(0, 1)), [45, 38], atol=0.2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"low": [1, 2]}, "one number for each action"),
        ({"low": [340]}, "from 340 down to 332"),
        ({"rest": [0]}, "coolant must be from 280 to 315"),
    ],
)
def test_a_wrong_option_is_named(options, words, tmp_path):
    plant = json.dumps({"kind": "reactor"} | options)
    assert words in refusal("collect", plant, "--out", tmp_path / "log.csv")
