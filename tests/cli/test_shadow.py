"""inlier shadow, on new logs from the tutorial's plant."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from tests.support.program import TINY, inlier, process_config, refusal, run


def new_log(folder, seed=3, **keys):
    plant = json.dumps({"kind": "two-heaters"} | keys)
    inlier("collect", plant, "--episodes", 5, "--seed", seed, "--out", folder / "new.csv")
    return folder / "new.csv"


def shadow(folder, log, *options):
    page = log.with_suffix(".html")
    return json.loads(inlier("shadow", folder, log, "--out", page, "--json", *options).stdout)


@pytest.mark.parametrize("seed", [3, 4, 5])
def test_it_is_quiet_while_the_plant_is_the_same(board_run, tmp_path, seed):
    assert shadow(board_run, new_log(tmp_path, seed))["verdict"]["status"] == "ok"


@pytest.mark.parametrize("gain", [0.7, 1.3])
def test_it_flags_and_measures_a_changed_gain(board_run, tmp_path, gain):
    summary = shadow(board_run, new_log(tmp_path, gain=gain))
    assert summary["drift"]["flagged"]
    assert summary["drift"]["gain"]["Q1"] == pytest.approx(gain, abs=0.1)
    assert "has drifted" in (tmp_path / "new.html").read_text()


def test_it_replays_what_the_exported_policy_would_have_done(board_run, tmp_path):
    log = new_log(tmp_path)
    rows = pd.read_csv(log).query("episode == 0").assign(wanted=np.linspace(45, 50, 200))
    rows.loc[100:109, "T2"] = 90
    rows.to_csv(log, index=False)
    summary = shadow(board_run, log, "--setpoint", "goal=wanted")
    assert [101, 110] in summary["outside"]["rows"]

    policy = torch.jit.load(board_run / "policy.pt")
    window = policy.window
    table = torch.tensor(rows[["T1", "T2", "wanted", "Q1", "Q2"]].to_numpy(np.float32))
    windows = torch.cat([table[:1].expand(window - 1, -1), table]).unfold(0, window, 1).mT[:-1]
    answers = policy.act(windows[..., :3], windows[:, :-1, 3:])
    apart = (answers - windows[:, -1, 3:]).abs().mean(dim=0)
    assert summary["actions"]["Q1"]["mean_difference"] == pytest.approx(apart[0].item(), rel=0.05)


def test_a_short_log_is_not_called_quiet(board_run, tmp_path):
    log = new_log(tmp_path, steps=10)
    assert "too short" in shadow(board_run, log)["verdict"]["reasons"][0]


def test_bad_arguments_are_refused_and_no_other_file_is_replaced(board_run, tmp_path):
    log = new_log(tmp_path)
    assert "no set-point 'gaol'" in refusal("shadow", board_run, log, "--setpoint", "gaol=1")
    before = log.read_bytes()
    refusal("shadow", board_run, log, "--out", log)
    assert log.read_bytes() == before
    pd.read_csv(log).drop(columns="Q2").to_csv(log, index=False)
    assert "Q2" in refusal("shadow", board_run, log)


def test_only_the_setpoint_that_a_log_lacks_is_assumed(tmp_path):
    goals = [{"name": "a", "min": 44, "max": 54}, {"name": "b", "min": 36, "max": 44}]
    task = {"setpoints": goals, "reward": "-abs(T1 - a) - abs(T2 - b)"}
    run(process_config(tmp_path, "two-heaters", episodes=10), tmp_path / "run", TINY | task)
    log = new_log(tmp_path)
    pd.read_csv(log).assign(b=37).to_csv(log, index=False)
    found = shadow(tmp_path / "run", log)
    assert [note.split()[0] for note in found["notes"] if "assumed" in note] == ["a=49"]
    given = shadow(tmp_path / "run", log, "--setpoint", "a=49", "--setpoint", "b=37")
    assert found["actions"] == given["actions"]
