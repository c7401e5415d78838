"""Resuming, and never losing or overwriting anything."""

import json
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest

from tests.support.program import BIN, TINY, as_options, inlier, refusal, run, write_config

RESULTS = ["policy.safetensors", "metrics.csv"]
SMALL = {**TINY, "dynamics.window": 6}


def start(config, out, settings):
    command = [BIN / "inlier", "run", config, "--out", out, "--checkpoint-seconds", "0.05"]
    return subprocess.Popen(
        [*command, *as_options(settings)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for_stage(process, stage):
    assert any(line.startswith(stage) for line in process.stderr)


def contents(folder, names=RESULTS):
    return [(folder / name).read_bytes() for name in names]


def reused(*arguments):
    lines = inlier(*arguments, status=(0, 3)).stderr.splitlines()
    return {line.split(":")[0] for line in lines if "reused" in line}


@pytest.fixture
def copy(small_run, tmp_path):
    return shutil.copytree(small_run, tmp_path / "run")


@pytest.mark.parametrize(
    "agent",
    [{"updates": 6000, "replay": 20_000}, {"kind": "gmm-q", "episodes": 40}],
    ids=["sac", "gmm-q"],
)
@pytest.mark.parametrize("kills", [6, pytest.param(20, marks=pytest.mark.full)])
def test_killed_at_random_moments_it_ends_with_the_same_bytes(agent, kills, small_config, tmp_path):
    settings = {
        "agent": agent,
        "dynamics.members": 2,
        "dynamics.updates": 1500,
        "dynamics.window": 4,
    }
    settings["polish.updates"] = 0 if "kind" in agent else 60
    seconds = sum(run(small_config, tmp_path / "alone", settings)["seconds"].values())
    moments = random.Random(1)
    for _ in range(kills):
        with start(small_config, tmp_path / "killed", settings) as process:
            process.stderr.readline()
            time.sleep(moments.uniform(0, 2.5 * seconds / kills))
            process.kill()
    run(small_config, tmp_path / "killed", settings)
    names = [*RESULTS, "dynamics.safetensors"]
    assert contents(tmp_path / "killed", names) == contents(tmp_path / "alone", names)


def test_ctrl_c_saves_and_exits_130_and_a_second_run_is_kept_out(tmp_path):
    config = write_config(tmp_path, {"env": {"kind": "pendulum"}, "agent": {"updates": 1e9}})
    with start(config, tmp_path / "run", {}) as process:
        try:
            wait_for_stage(process, "agent")
            assert "another run" in refusal("run", config, "--out", tmp_path / "run")
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert "run the same command to resume" in process.stderr.read()
    assert list((tmp_path / "run/checkpoints/agent").glob("*.unfinished.safetensors"))


def test_threads_change_no_byte(small_config, small_run, tmp_path):
    inlier(
        "run", small_config, "--out", tmp_path, "--threads", 1, *as_options(SMALL), status=(0, 3)
    )
    assert contents(tmp_path) == contents(small_run)


def test_only_the_stages_whose_inputs_changed_are_redone(small_config, small_run, copy):
    command = ["run", small_config, "--out", copy, *as_options(SMALL)]
    assert reused(*command) == {"dynamics", "density", "clone", "agent", "polish"}
    assert not (copy / "earlier").exists()
    assert reused(*command, "--redo", "clone") == {"dynamics", "density", "agent", "polish"}
    assert reused(*command, "--set", "reward=-theta^2") == {"dynamics", "density", "clone"}
    assert contents(copy / "earlier/1") == contents(small_run) != contents(copy)


def test_changed_logs_are_noticed(small_config, tmp_path):
    folder = shutil.copytree(small_config.parent, tmp_path / "copy")
    log = folder / "logs/pendulum.csv"
    log.write_text(log.read_text().rstrip().rsplit("\n", 1)[0])
    assert (
        reused("run", folder / small_config.name, "--out", folder / "run", *as_options(SMALL))
        == set()
    )


def test_run_goes_on_from_fit_and_fit_leaves_a_run_whole(small_config, small_run, tmp_path):
    run(small_config, tmp_path, SMALL, command="fit")
    assert (tmp_path / "dynamics.pt").exists()
    assert not (tmp_path / "policy.pt").exists()
    assert reused("run", small_config, "--out", tmp_path, *as_options(SMALL)) == {
        "dynamics",
        "density",
    }
    run(small_config, tmp_path, SMALL, command="fit")
    assert contents(tmp_path) == contents(small_run)


def test_other_peoples_files_are_left_alone(small_config, tmp_path):
    for name in ("notes.txt", "report.html"):
        (tmp_path / name).write_text("mine")
    assert "report.html exists" in refusal("run", small_config, "--out", tmp_path)
    assert "something else" in refusal("collect", "pendulum", "--out", tmp_path / "notes.txt")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "notes.txt": "mine",
        "report.html": "mine",
    }


def test_an_edited_output_is_kept(small_config, copy):
    (copy / "config.json").write_text("my edit")
    run(small_config, copy, SMALL)
    assert (copy / "earlier/1/config.json").read_text() == "my edit"


def test_a_full_disk_is_named_and_the_exported_policy_survives(small_config, small_run, copy):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    command = [
        "run",
        small_config,
        "--out",
        copy,
        "--checkpoint-seconds",
        0,
        *as_options({**SMALL, "agent.batch": 7}),
    ]
    assert "cannot write it" in inlier(*command, status=(1,), preexec_fn=fill).stderr
    assert contents(copy, ["policy.pt"]) == contents(small_run, ["policy.pt"])
    assert not list(copy.rglob("*.inlier-part"))


def test_a_damaged_result_and_a_newer_folder_are_refused_by_name(small_config, copy):
    command = ["run", small_config, "--out", copy, *as_options(SMALL)]
    (stored,) = (copy / "checkpoints/dynamics").iterdir()
    stored.write_bytes(stored.read_bytes()[:-1])
    assert "--redo dynamics" in refusal(*command)
    ledger = copy / ".inlier.json"
    ledger.write_text(json.dumps({**json.loads(ledger.read_text()), "format": 99}))
    assert "format 99" in refusal(*command)
    assert "format 99" in refusal("evaluate", copy)
