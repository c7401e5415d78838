"""Reusing stages, and never losing or overwriting anything."""

import ctypes
import json
import os
import resource
import shutil
import subprocess

import pytest

from tests.support.program import BIN, TINY, as_options, inlier, refusal, reused, run

RESULTS = ["policy.safetensors", "metrics.csv"]
SMALL = {**TINY, "dynamics.window": 6}


def contents(folder, names=RESULTS):
    return [(folder / name).read_bytes() for name in names]


@pytest.fixture
def copy(small_run, tmp_path):
    return shutil.copytree(small_run, tmp_path / "run")


def test_threads_change_no_byte(small_config, small_run, tmp_path):
    inlier(
        "run", small_config, "--out", tmp_path, "--threads", 1, *as_options(SMALL), status=(0, 3)
    )
    assert contents(tmp_path) == contents(small_run)


def test_only_the_stages_whose_inputs_changed_are_redone(small_config, small_run, copy):
    command = ["run", small_config, "--out", copy, *as_options(SMALL)]
    stages = {"dynamics", "density", "clone", "ladder", "agent", "polish"}
    assert reused(*command) == stages
    assert not (copy / "earlier").exists()
    assert reused(*command, "--redo", "clone") == stages - {"clone"}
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


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def disk_of(size):
    """A limit on each file's size fails a write part of the way through, as a full disk does."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_in_training_is_named_and_the_run_goes_on_later(small_config, small_run, copy):
    settings = as_options({**SMALL, "agent.batch": 7})
    command = ["run", small_config, "--out", copy, *settings]
    largest = max(map(len, files_in(copy).values()))
    failed = inlier(*command, "--checkpoint-seconds", 0, status=(1,), preexec_fn=disk_of(largest))
    assert "unfinished.safetensors: cannot write it" in failed.stderr
    assert contents(copy, ["policy.pt"]) == contents(small_run, ["policy.pt"])
    assert not list(copy.rglob("*.inlier-part"))
    inlier(*command, status=(0, 3))
    assert contents(copy / "earlier/1") == contents(small_run) != contents(copy)


@pytest.mark.parametrize("change", [{}, {"agent.batch": 7}], ids=["publishing", "keeping"])
def test_a_full_disk_leaves_one_whole_result(change, small_config, copy):
    before = files_in(copy)
    command = ["run", small_config, "--out", copy, *as_options(SMALL | change)]
    room = max(map(len, before.values())) - 1000
    assert "cannot write it" in inlier(*command, status=(1,), preexec_fn=disk_of(room)).stderr
    assert files_in(copy) == before
    assert {path.name for path in copy.iterdir() if path.is_dir()} == {"checkpoints", "tensorboard"}


def test_a_full_disk_fails_every_other_command_that_writes(small_config, small_run, tmp_path):
    for command in (
        ["collect", "pendulum", "--out"],
        ["export", small_run, "--force", "--c-header"],
    ):
        failed = inlier(*command, tmp_path / "file", status=(1,), preexec_fn=disk_of(100))
        assert "file: cannot write it" in failed.stderr
        assert not list(tmp_path.iterdir())
    with (tmp_path / "draft.json").open("w") as draft:
        command = [BIN / "inlier", "init", small_config.parent / "logs/pendulum.csv"]
        failed = subprocess.run(
            command, stdout=draft, stderr=subprocess.PIPE, preexec_fn=disk_of(9)
        )
    assert failed.returncode == 1
    assert b"standard output: cannot write it" in failed.stderr


def obey_permissions():
    """Root writes anywhere, unless it gives up that right."""
    drop_capability, override_permissions = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0) == 0


def test_a_read_only_folder_is_refused_for_a_run_and_serves_its_policy(small_config, copy):
    before = files_in(copy)
    copy.chmod(0o555)
    try:
        for out in (copy, copy / "inner"):
            message = refusal("run", small_config, "--out", out, preexec_fn=obey_permissions)
            assert "cannot write there: Permission denied" in message
        assert inlier("act", copy, "--force", input="0,0\n", preexec_fn=obey_permissions).stdout
        inlier("evaluate", copy, "--episodes", 2, preexec_fn=obey_permissions)
    finally:
        copy.chmod(0o755)
    assert files_in(copy) == before


def test_a_damaged_result_and_a_newer_folder_are_refused_by_name(small_config, copy):
    command = ["run", small_config, "--out", copy, *as_options(SMALL)]
    (stored,) = (copy / "checkpoints/dynamics").iterdir()
    stored.write_bytes(stored.read_bytes()[:-1])
    assert "--redo dynamics" in refusal(*command)
    ledger = copy / ".inlier.json"
    ledger.write_text(json.dumps({**json.loads(ledger.read_text()), "format": 99}))
    assert "format 99" in refusal(*command)
    assert "format 99" in refusal("evaluate", copy)
