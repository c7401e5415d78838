"""The ladder of candidates, the gain's interval, incumbents and compare, against a true plant."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.outside.drawn import DrawnPlant
from tests.outside.plant import prepare, true_gain
from tests.support.program import as_options, inlier, refusal, reused, run, write_config

QUICK = {
    "dynamics": {"window": 8, "updates": 200},
    "agent.updates": 200,
    "polish.updates": 300,
}


def policy_in(folder):
    import inlier as package

    return package.Policy(folder)


@pytest.fixture(scope="module")
def plant():
    return DrawnPlant(14)


@pytest.fixture(scope="module")
def config(plant, tmp_path_factory):
    return prepare(plant, tmp_path_factory.mktemp("drawn"), seed=1)


@pytest.fixture(scope="module")
def good(config):
    run(config, config.parent / "good", QUICK)
    return config.parent / "good"


@pytest.fixture(scope="module")
def clone(config, good):
    """The same folder with another rung chosen, which trains nothing."""
    folder = shutil.copytree(good, config.parent / "clone")
    stages = {stage.name for stage in (good / "checkpoints").iterdir()}
    assert reused("run", config, "--out", folder, *as_options(QUICK | {"trust": 0})) == stages
    return folder


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


def test_a_starved_agent_is_passed_over_and_the_interval_holds_the_true_gain(plant, good):
    summary = summary_in(good)
    assert [it["trust"] for it in summary["candidates"]] == [0, 0.25, 0.5, 0.75, 1]
    assert summary["verdict"]["status"] == "ok", summary["verdict"]
    gain = summary["score"]["gain_per_step"]
    truth, _ = true_gain(plant, policy_in(good), gain["steps"], lanes=200)
    assert 0 < gain["low"] < truth < gain["high"]
    page = (good / "report.html").read_text()
    assert page.index("a step better") < page.index('class="verdict')
    for heading in ("The candidates", "Why it acts", "Margins", "When a sensor fails"):
        assert heading in page


def test_a_policy_that_does_not_beat_the_one_it_replaces_is_not_ok_however_often_it_is_run(
    config, clone
):
    first = summary_in(clone)
    assert first["score"]["gain_per_step"]["over"] == "incumbent"
    assert any("is worse than the policy that" in it for it in first["verdict"]["reasons"])
    again = run(config, clone, QUICK | {"trust": 0})
    assert (again["verdict"], again["score"]) == (first["verdict"], first["score"])


def test_a_named_incumbent_must_be_beaten(config, good, clone, tmp_path):
    for rival, trust, status in [(clone, 0.5, "ok"), (good, 0, "do-not-deploy")]:
        folder = shutil.copytree(good, tmp_path / status)
        summary = run(config, folder, QUICK | {"incumbent": str(rival), "trust": trust})
        assert summary["verdict"]["status"] == status
        assert "the incumbent" in json.dumps(summary["verdict"])


def test_compare_agrees_with_the_true_plant(plant, config, good, clone):
    for logs in ([], ["--logs", config.parent / "logs.csv"]):
        result = json.loads(inlier("compare", clone, good, "--json", *logs).stdout)
        gain = result["runs"][1]["gain_per_step"]
        (ours, error), (theirs, _) = (
            true_gain(plant, policy_in(it), gain["steps"], lanes=200) for it in (good, clone)
        )
        assert result["best"] == str(good)
        assert gain["low"] - 2 * error < ours - theirs < gain["high"] + 2 * error


@pytest.mark.parametrize(
    ("seed", "settings", "cause"),
    [
        (125, QUICK | {"dynamics.window": 32}, "has no lasting effect"),
        (117, QUICK | {"dynamics.window": 2}, "errors follow from earlier rows"),
    ],
    ids=["confounded logs", "a missed dead time"],
)
def test_a_worse_policy_that_the_model_likes_is_not_ok(seed, settings, cause, tmp_path):
    plant = DrawnPlant(seed)
    summary = run(prepare(plant, tmp_path, seed), tmp_path / "run", settings | {"trust": 0.75})
    gain = summary["score"]["gain_per_step"]
    assert true_gain(plant, policy_in(tmp_path / "run"), gain["steps"])[0] < 0 < gain["mean"]
    assert gain["low"] < 0
    assert summary["verdict"]["status"] != "ok"
    assert cause in json.dumps(summary["verdict"])
    clone = shutil.copytree(tmp_path / "run", tmp_path / "clone")
    run(tmp_path / "config.json", clone, settings | {"trust": 0})
    compared = json.loads(inlier("compare", clone, tmp_path / "run", "--json").stdout)
    assert compared["runs"][1]["gain_per_step"]["low"] < 0


@pytest.mark.parametrize("pull", [-1, 1], ids=["a harmful rule", "a helpful rule"])
def test_the_clone_leaves_out_random_actions_only_where_that_is_better(pull, tmp_path):
    rng, rows, x = np.random.default_rng(1), [], 0.0
    for _ in range(8000):
        u = rng.uniform(-1, 1) if rng.random() < 0.6 else 0.8 * pull
        rows.append((x, u))
        x = 0.8 * x + 0.2 * u + rng.normal(0, 0.01)
    pd.DataFrame(rows, columns=["x", "u"]).to_csv(tmp_path / "log.csv", index=False)
    data = {"files": "log.csv", "observations": ["x"], "actions": ["u"]}
    config = write_config(tmp_path, {"data": data, "reward": "x", "penalty": {"kind": "none"}})
    small = {"dynamics": {"kind": "lstm", "window": 1, "updates": 1}, "polish.updates": 0}
    run(config, tmp_path / "run", QUICK | small | {"trust": 0})
    (action,) = policy_in(tmp_path / "run")([0.3 * pull])
    assert action == pytest.approx(0.8 if pull > 0 else -0.4 * 0.8, abs=0.08)


def test_runs_of_another_plant_are_refused(config, good, small_run, tmp_path):
    assert "was made for the columns" in refusal("compare", small_run, good)
    command = ["run", config, "--out", tmp_path / "run", f"--set=incumbent={small_run}"]
    assert "was made for the columns" in refusal(*command)
    assert not (tmp_path / "run").exists()


def test_shadow_repeats_a_verdict_of_do_not_deploy(config, good, tmp_path):
    folder = shutil.copytree(good, tmp_path / "run")
    run(config, folder, QUICK | {"incumbent": str(good), "trust": 0})
    result = json.loads(inlier("shadow", folder, config.parent / "logs.csv", "--json").stdout)
    assert result["verdict"]["status"] == "do-not-deploy"


@pytest.mark.parametrize(("kind", "warned"), [("td3-bc", True), ("sac", False)])
def test_an_agent_that_cannot_keep_to_limits_says_so(kind, warned, config, good, tmp_path):
    settings = QUICK | {"agent.kind": kind, "polish.updates": 0, "limits.y0": {"max": 0.5}}
    folder = shutil.copytree(good, tmp_path / "run")
    notes = inlier("run", config, "--out", folder, *as_options(settings), status=(0, 3)).stderr
    assert ("cannot learn to keep to 'limits'" in notes) == warned
