"""A folder that another release made is used whole or refused by name, and never misread."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import crc32c

from tests.frozen.make import answers, mean_return
from tests.support.program import inlier, refusal, reused

FROZEN = sorted(Path(__file__).parent.glob("format-*"))
STAGES = {"dynamics", "density", "outcomes", "clone", "agent", "polish"}


@pytest.fixture
def folder(request, tmp_path):
    return shutil.copytree(getattr(request, "param", FROZEN[-1]), tmp_path / "frozen")


def resume(folder):
    return ["run", folder / "config.json", "--out", folder / "run"]


def assert_serves_as_it_did(folder):
    expected = json.loads((folder / "expected.json").read_text())
    ours = answers(folder / "run", expected["readings"])
    np.testing.assert_allclose(ours, expected["answers"], atol=1e-5)  # Processors round apart.
    # A later release may draw other starts.
    margin = expected["return"]["high"] - expected["return"]["low"]
    assert abs(mean_return(folder / "run")["mean"] - expected["return"]["mean"]) <= margin
    inlier("export", folder / "run", "--c-header", folder / "policy.h", "--force")
    subprocess.run(["cc", "-fsyntax-only", "-std=c99", folder / "policy.h"], check=True)


@pytest.mark.parametrize("folder", FROZEN, indirect=True, ids=lambda path: path.name)
def test_a_frozen_run_opens_whole_and_resumes_without_training(folder):
    assert_serves_as_it_did(folder)
    assert reused(*resume(folder)) == STAGES
    assert_serves_as_it_did(folder)
    written = json.loads((folder / "run/summary.json").read_text())["format"]
    assert FROZEN[-1].name == f"format-{written}", "freeze a run of the new format"


def stored(folder, stage):
    (file,) = (folder / "run/checkpoints" / stage).iterdir()
    return file


def rewrite(file, after, new):
    """Overwrites what follows `after` in an archive, and mends its checksum."""
    data = bytearray(file.read_bytes())
    at = data.index(after) + len(after)
    data[at : at + len(new)] = new
    checksum = data.index(b'crc32c":"') + 9
    data[checksum : checksum + 8] = b"%08x" % crc32c(data[checksum + 8 :])
    file.write_bytes(data)


def test_another_releases_result_is_named_and_its_unfinished_training_is_not_continued(folder):
    rewrite(stored(folder, "dynamics"), b'"inlier.release":"', b"x")
    polish = stored(folder, "polish")
    polish.rename(polish.with_suffix(".0.0.1.unfinished.safetensors"))
    notes = inlier(*resume(folder), status=(0, 3)).stderr
    assert "dynamics: unchanged, so it is reused as inlier x." in notes
    assert "agent: unchanged" in notes
    assert "polish: another release of inlier began it" in notes
    assert stored(folder, "polish") == polish


def test_a_state_that_does_not_fit_is_refused_and_its_redoing_loses_nothing(folder):
    policy = (folder / "run/policy.safetensors").read_bytes()
    rewrite(stored(folder, "agent"), b'"wind', b"ex")
    assert "does not fit this program" in inlier(*resume(folder), status=(2,)).stderr
    assert reused(*resume(folder), "--redo", "agent") >= {"dynamics", "density"}
    assert policy in [file.read_bytes() for file in folder.rglob("policy.safetensors")]


def test_a_newer_archive_or_export_is_refused_by_name(folder):
    for file in (stored(folder, "dynamics"), folder / "run/world.safetensors"):
        rewrite(file, b'"inlier.format":"', b"9")
    rewrite(folder / "run/policy.safetensors", b'"export_format":"', b"9")
    assert "format 9" in refusal("evaluate", folder / "run")
    assert "format 9" in refusal("export", folder / "run", "--c-header", folder / "policy.h")
    assert "format 9" in refusal(*resume(folder))
