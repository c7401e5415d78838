"""`inlier act`: every line gets an answer, and a hand-over starts from the plant's real action."""

import json
import shutil

import numpy as np
import pytest
import torch

import inlier as package
from tests.support.program import inlier, refusal, run, write_config


def answers(folder, text, *options):
    result = inlier("act", folder, *options, input=text)
    return np.loadtxt(result.stdout.splitlines(), delimiter=",", ndmin=2), result.stderr


def test_each_way_to_write_a_line_gives_the_policys_answer(paper_run):
    policy = torch.jit.load(paper_run / "policy.pt")
    wanted = [policy(torch.tensor([row])).item() for row in ([2.2, -0.5], [1.6, -1], [np.nan, 1.0])]
    for text in (
        "2.2,-0.5\n1.6,-1\n,1\n",
        "omega;theta\r\n-0,5;2,2\r\n-1;1,6\r\n1;Bad\r\n",
        '\ufeff"Time", "OMEGA", "Theta"\n0,-0.5,2.2\n1,-1,1.6\n2,1,\n',
        "2.2 -0.5\n1.6\t-1\nnan 1",
    ):
        np.testing.assert_allclose(answers(paper_run, text)[0], np.c_[wanted, [1, 0, 0]], atol=1e-5)


def test_a_short_a_long_and_a_blank_line_each_get_the_answer_to_missing_readings(paper_run):
    ours, notes = answers(paper_run, "3,0.5\n3\n\n1,2,3\n3,0.4\n")
    np.testing.assert_array_equal(ours, answers(paper_run, "3,0.5\n,\n,\n,\n3,0.4\n")[0])
    assert ours[:, 1].tolist() == [1, 0, 0, 0, 1]
    assert "line 2: expected 2 values (theta, omega)" in notes


def test_a_misspelt_header_is_refused_and_a_first_line_of_bad_readings_is_not(paper_run):
    for header in ("omega,thetta", "speed,angle"):
        assert "theta, omega" in refusal("act", paper_run, input=f"{header}\n0.5,3\n")
    assert len(answers(paper_run, "Bad,Comm Fail\n3,0.5\n")[0]) == 2


@pytest.fixture(scope="module")
def timed_run(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("timed"), np.random.default_rng(1)
    lines, heat = ["time,T,Q"], 40.0
    for step, power in enumerate(rng.uniform(0, 100, 1500)):
        lines.append(f"{10 * step},{heat:.3f},{power:.1f}")
        heat += 0.2 * (20 + 0.5 * power - heat)
    (folder / "log.csv").write_text("\n".join(lines))
    data = {
        "files": ["log.csv"],
        "observations": ["T"],
        "actions": [{"name": "Q", "max_change": 5}],
    }
    config = write_config(folder, {"data": data, "reward": "-abs(T - 50)"})
    run(config, folder / "run", {"agent": {"kind": "bc"}, "dynamics.updates": 25})
    return folder / "run"


def hand_over(folder, scratch, rows):
    (scratch / "now.csv").write_text("time,T,Q\n" + "\n".join(rows.split()) + "\n")
    return ["act", folder, "--force", "--hand-over", scratch / "now.csv"]


@pytest.mark.parametrize(
    "rows",
    [
        "0,45,90 10,45,90 20,45,90 30,Bad,10",
        "0,45,90 10,45,90 20,,50 30,-9999,10",
        "0,45,90 10,45,90 20,45,90 900,45,10",
        "0,45,10",
    ],
)
def test_the_first_move_starts_from_the_logs_last_action(timed_run, tmp_path, rows):
    first = inlier(*hand_over(timed_run, tmp_path, rows), input="45\n").stdout
    assert abs(float(first.split(",")[0]) - 10) <= 5


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("0,45,90 10,45,90 20,45,90 30,45,Bad", "does not say where Q stands"),
        ("0,45,10 60,45,10 120,45,10", "60 s apart, and the run's were 10 s"),
    ],
)
def test_a_hand_over_that_cannot_be_smooth_is_refused(timed_run, tmp_path, rows, words):
    assert words in refusal(*hand_over(timed_run, tmp_path, rows), input="45\n")


def test_a_run_that_must_not_be_deployed_takes_force_everywhere(timed_run, tmp_path):
    folder = shutil.copytree(timed_run.parent, tmp_path / "copy") / "run"
    flat = {"agent": {"kind": "bc"}, "dynamics.updates": 25, "reward": "0 * T"}
    assert run(folder.parent / "config.json", folder, flat)["verdict"]["status"] == "do-not-deploy"
    export = ["export", folder, "--c-header", tmp_path / "policy.h"]
    for command in (["act", folder], export):
        assert "do-not-deploy" in refusal(*command, input="45\n")
    assert not (tmp_path / "policy.h").exists()
    with pytest.raises(package.InputError, match="force=True"):
        package.load(folder)
    inlier(*export, "--force")
    assert '_VERDICT "do-not-deploy"' in (tmp_path / "policy.h").read_text()
    forced = package.load(folder, force=True).policy([45])
    assert answers(folder, "45\n", "--force")[0][0, 0] == pytest.approx(forced[0])


def test_a_loaded_run_stays_itself_when_its_folder_is_used_again(timed_run, tmp_path):
    folder = shutil.copytree(timed_run.parent, tmp_path / "copy") / "run"
    first = package.load(folder, force=True)
    summary = json.loads((folder / "summary.json").read_text())
    run(folder.parent / "config.json", folder, {"agent": {"kind": "bc"}, "seed": 2})
    assert first.summary == summary
    assert first.policy.nameplate == summary["controller"]
    assert first.policy.nameplate != package.load(folder, force=True).policy.nameplate
    for use in (first.evaluate, first.env):
        with pytest.raises(package.InputError, match="another run has replaced"):
            use()


def test_fit_never_takes_a_policy_away(timed_run, tmp_path):
    folder = shutil.copytree(timed_run.parent, tmp_path / "copy") / "run"
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    assert "finished run" in refusal("fit", folder.parent / "config.json", "--out", folder)
    assert before == {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_margin_is_kept_or_its_cap_is_named(timed_run, tmp_path):
    def fitted(margin):
        limits = {"limits.T": {"min": 40, "max": 50, "margin": margin}, "dynamics.updates": 25}
        summary = run(timed_run.parent / "config.json", tmp_path, limits, command="fit")
        return summary["limit_margins"]["T"], any("capped" in note for note in summary["notes"])

    assert fitted(4) == (4, False)
    assert fitted(6) == (pytest.approx(10 / 2.2), True)
