"""The small programs, the shipped models and the papers' experiments."""

import json
import subprocess

import pytest

from tests.support.plants import score_on_gymnasium
from tests.support.program import BIN, ROOT, inlier

MODELS = ROOT / "models"


def test_train_sac_learns_the_pendulum(tmp_path):
    subprocess.run([BIN / "train_sac", tmp_path], check=True)
    assert score_on_gymnasium(tmp_path / "policy.pt", starts=200).mean_return > -175


def test_train_world_model_forecasts_far_better_than_no_change(tmp_path):
    lines = subprocess.check_output([BIN / "train_world_model", tmp_path], text=True).splitlines()
    assert len(lines) == 2
    for words in map(str.split, lines):
        assert float(words[1]) < 0.05 * float(words[-1])


def test_the_shipped_models_take_under_a_megabyte():
    assert sum(path.stat().st_size for path in MODELS.rglob("*") if path.is_file()) < 1_000_000


def test_the_shipped_sac_policy_swings_up_and_avoids_the_band():
    score = score_on_gymnasium(MODELS / "pendulum/sac/policy.pt", starts=300)
    assert score.mean_return > -215
    assert (score.entering, score.upright) == (0, 1)


def test_the_shipped_world_model_scores_that_policy_as_the_plant_does():
    def mean_return(*options):
        return json.loads(inlier("evaluate", MODELS / "pendulum/sac", "--json", *options).stdout)[
            "return"
        ]["mean"]

    on_the_plant = mean_return("--env", '{"kind": "pendulum", "start": "anywhere"}')
    assert mean_return("--env", "learned-pendulum") == pytest.approx(on_the_plant, rel=0.01)
    assert -250 < mean_return() < -190  # From its logged starts, of which more hang low.


def test_the_shipped_gmm_q_policy_swings_up():
    result = json.loads(inlier("evaluate", MODELS / "pendulum/gmm-q", "--json").stdout)
    assert result["return"]["mean"] > 0.7 * result["steps"]


@pytest.mark.parametrize(("paper", "rows"), [("density-guided", 4), ("gmm-q", 10)])
def test_a_quick_reproduction_writes_its_table_and_figures(paper, rows, tmp_path):
    inlier("reproduce", paper, "--quick", "--seeds", 2, "--out", tmp_path)
    assert len(json.loads((tmp_path / "results.json").read_text())["rows"]) == rows
    page = (tmp_path / "report.html").read_text()
    assert "Figure 2" in page
    assert page.count("<svg") >= 2
