"""Bad input exits with 2 before anything is written, and names its cause."""

import pytest

from tests.support.program import as_options, inlier, refusal, write_config

FAULTS = [
    ({"data.files": ["absent.csv"]}, "absent.csv"),
    ({"data.files": ["two\nlines\n\x1b[2J.csv"]}, "two lines  [2J.csv"),
    ({"data.observations.1": "omgea"}, "omgea"),
    ({"data.observations.1x": "omega"}, "no such place"),
    ({"agent.bacth": 5}, "unknown key 'agent.bacth'. Did you mean 'batch'?"),
    ({"agent.kind": "sack"}, "Did you mean 'sac'?"),
    ({"agent.batch": "many"}, "agent.batch: expected a whole number"),
    ({"agent.hidden": []}, "agent.hidden"),
    ({"agent.hidden": [100_000]}, "limit of 4096"),
    ({"penalty.kind": "gradde"}, "Did you mean 'graded'?"),
    ({"density.on": ["thetta"]}, "thetta"),
    ({"discount": 1}, "discount"),
    ({"reward": "-(theta^2"}, "does not parse"),
    ({"reward": "-1 < omega < 1"}, "Write a < x && x < b"),
    ({"reward": "-speed"}, "unknown name 'speed'"),
    ({"reward": "log(omega)"}, "not finite"),
    ({"reward": None}, "reward"),
    ({"data.actions.0.min": 3}, "torque"),
    ({"dynamics.window": 500}, "too few rows"),
    ({"dynamics": {"kind": "torchscript", "file": "absent.pt"}}, "absent.pt"),
    ({"env": {"kind": "pendulum"}}, "no use beside 'env'"),
]


@pytest.mark.parametrize(("settings", "cause"), FAULTS)
def test_a_fault_in_the_config(settings, cause, small_config, tmp_path):
    assert cause in refusal("run", small_config, "--out", tmp_path / "run", *as_options(settings))
    assert not (tmp_path / "run").exists()


TEXTS = {
    "not valid JSON": b'{"seed": 1,,}',
    "comma after the last item": b'{"seed": 1,}',
    "Remove any comma": b'{"agent": {"hidden": [8,]}}',
    "given twice": b'{"seed": 1, "seed": 2}',
    "not UTF-8": '{"seed": 1}'.encode("utf-16"),
    "needs 'data'": b"{}",
}


@pytest.mark.parametrize("cause", TEXTS)
def test_a_fault_in_the_configs_text(cause, tmp_path):
    (tmp_path / "config.json").write_bytes(TEXTS[cause])
    assert cause in refusal("check", tmp_path / "config.json")


def test_a_log_of_three_rows(tmp_path):
    (tmp_path / "log.csv").write_text("x,u\n1,0\n2,1\n4,0\n")
    data = {"files": "log.csv", "observations": ["x"], "actions": ["u"]}
    config = write_config(tmp_path, {"data": data, "reward": "x"})
    assert "too few rows" in refusal("fit", config, "--out", tmp_path / "run")


def test_faults_on_the_command_line(small_config, small_run, tmp_path):
    assert "Did you mean 'check'?" in refusal("chekc")
    assert "--out" in refusal("run", small_config)
    assert "no finished run" in refusal("evaluate", tmp_path)
    assert "Did you mean 'pendulum'?" in refusal("evaluate", small_run, "--env", "pendulm")
    assert "no GPU" in refusal("run", small_config, "--out", tmp_path, "--device", "cuda")


def test_check_names_a_goal_beyond_the_logs(small_config):
    assert "beyond the logs" not in inlier("check", small_config).stdout
    printed = inlier("check", small_config, "--set", "reward=-abs(omega - 11)").stdout
    assert "Verdict: caution" in printed
    assert "beyond the logs: the reward is higher near omega = 11" in printed
