"""inlier.run, check and load, beside the command line."""

import json
import shutil
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

import inlier
from tests.python.configs import config_for, wait_until, weights
from tests.support import program


def test_a_table_gives_the_weights_that_the_program_gets_from_its_file(logs, log_file, tmp_path):
    ours = inlier.run(config_for(logs), out=tmp_path / "ours", threads=1)
    config = program.write_config(tmp_path, config_for(str(log_file)))
    summary = program.run(config, tmp_path / "theirs")
    assert weights(ours.folder) == weights(tmp_path / "theirs")
    assert ours.summary["score"] == summary["score"]

    moved = shutil.move(ours.folder, tmp_path / "moved")
    assert inlier.check(moved / "config.json")["data"] == summary["data"]


def test_stages_are_reused_until_a_value_in_the_table_changes(logs, tmp_path):
    def models():
        inlier.fit(config_for(logs), tmp_path, threads=1)
        return {file: file.stat().st_mtime_ns for file in tmp_path.glob("checkpoints/dynamics/*")}

    first = models()
    assert models() == first
    logs.loc[5, "omega"] += 0.5
    assert len(models()) == len(first) + 1


def test_every_form_of_a_table_reads_as_its_csv_file_does(logs, tmp_path):
    seconds = np.arange(len(logs)) + 100 * (np.arange(len(logs)) > 30)
    frame = logs.set_index(pd.to_datetime(seconds, unit="s")).astype({"omega": object})
    frame.iloc[7, frame.columns.get_loc("omega")] = "Bad"
    frame.iloc[9, frame.columns.get_loc("omega")] = None
    frame[3] = [object() for _ in seconds]
    frame.to_csv(tmp_path / "log.csv", index_label="time")
    expected = inlier.check(config_for(tmp_path / "log.csv"))["data"]
    assert expected["interval"] == 1 and sum(expected["dropped"].values()) >= 2
    assert inlier.check(config_for(frame))["data"] == expected

    expected = inlier.check(config_for(logs))["data"]
    parts = [logs[logs.episode < 30], pa.Table.from_pandas(logs[logs.episode >= 30])]
    for form in parts, logs.set_index("episode"), logs.astype({"episode": "category"}):
        assert inlier.check(config_for(form))["data"] == expected


@pytest.mark.parametrize(
    "fault", [{"agnet": {}}, {"reward": "-thetta"}, {"agent": {"batch": 0}}, {"env": "pendulum"}]
)
def test_an_exception_carries_the_programs_message(fault, logs, log_file, tmp_path):
    with pytest.raises(inlier.InputError) as raised:
        inlier.run(config_for(logs, **fault), tmp_path / "new/run")
    assert not (tmp_path / "new").exists()
    config = program.write_config(tmp_path, config_for(str(log_file), **fault))
    assert program.refusal("run", config, "--out", tmp_path / "run") == f"inlier: {raised.value}\n"


def test_what_only_python_can_get_wrong_is_named(log_file, tmp_path):
    for more, options, message in [
        ({"discount": float("nan")}, {}, "discount: expected a finite number"),
        ({"agent": {"hidden": [{8}]}}, {}, r"agent.hidden\[0\]: .* found a set"),
        ({}, {"threads": 0}, "threads: expected a whole number"),
        ({}, {"redo": "agnet"}, "redo: .* found 'agnet'"),
    ]:
        with pytest.raises(inlier.InputError, match=message):
            inlier.run(config_for(log_file, **more), tmp_path, **options)
    with pytest.raises(inlier.InputError, match="no finished run"):
        inlier.load(tmp_path)


def test_ctrl_c_saves_a_checkpoint_from_which_the_run_resumes(log_file, tmp_path):
    config = config_for(log_file, agent={"updates": np.int64(4000), "hidden": (16,)})

    # This thread could not run, and so not interrupt, if the job held the GIL.
    def interrupt():
        wait_until((tmp_path / "broken/checkpoints/clone").exists)
        wait_until((tmp_path / "broken/metrics.csv").exists)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        inlier.run(config, tmp_path / "broken", threads=1)
    assert list(tmp_path.glob("broken/checkpoints/agent/*unfinished*"))
    assert not (tmp_path / "broken/policy.pt").exists()
    for name in "broken", "whole":
        inlier.run(config, tmp_path / name, threads=1)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_the_callers_torch_settings_and_ours_stay_apart(tmp_path):
    config = {"env": "pendulum", "agent": {"backend": "torch", "updates": 5, "hidden": [8]}}
    inlier.run(config, tmp_path / "plain", threads=1)
    threads = torch.get_num_threads()
    with torch.no_grad():
        inlier.run(config, tmp_path / "no_grad", threads=1)
    assert weights(tmp_path / "plain") == weights(tmp_path / "no_grad")
    inlier.run(config, tmp_path / "plain", threads=threads + 1)
    assert torch.get_num_threads() == threads


def test_the_loaded_policy_acts_as_the_torchscript_file(finished):
    policy, script = (
        inlier.load(finished.folder, force=True).policy,
        torch.jit.load(finished.folder / "policy.pt"),
    )
    states = torch.tensor(np.random.default_rng(0).uniform(-3, 3, (6, 50, 2)), dtype=torch.float32)
    script.observe(states[0], states[0, :, :1] / 2)
    policy.observe(states[0], states[0, :, :1] / 2)
    for state in states:
        assert torch.allclose(policy(state), script(state), atol=1e-5)
        assert torch.equal(policy.in_data(state), script.in_data(state))
        assert policy.status(state).tolist() == script.status(state).tolist()
    with pytest.raises(inlier.InputError, match="Call reset"):
        policy([0, 0])
    with pytest.raises(inlier.InputError, match="theta, omega"):
        policy([0, 0, 0])

    script.reset()
    expected = script(torch.tensor([[0.5, -1.0]]))[0].numpy()
    for row in [0.5, -1], pd.Series({"omega": -1, "theta": 0.5}):
        policy.reset()
        np.testing.assert_allclose(policy(row), expected, atol=1e-5, strict=True)


def test_evaluate_and_the_command_answer_as_the_program_does(finished):
    arguments = ["evaluate", finished.folder, "--env", "pendulum", "--episodes", "5", "--json"]
    expected = program.inlier(*arguments).stdout
    assert finished.evaluate("pendulum", episodes=5) == json.loads(expected)
    command = [sys.executable, "-m", "inlier"]
    assert subprocess.check_output([*command, *arguments], text=True) == expected
    assert subprocess.run([*command, "check", "absent.json"], capture_output=True).returncode == 2
