"""A folder that another release made is used whole or refused by name, and never misread."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import crc32c

from tests.frozen.make import answers, mean_return
from tests.support.program import inlier, refusal, reused
from tests.support.targets import assert_agrees, run_c, vectors_for

FROZEN = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture
def folder(request, tmp_path):
    return shutil.copytree(getattr(request, "param", FROZEN[-1]), tmp_path / "frozen")


def resume(folder):
    return ["run", folder / "config.json", "--out", folder / "run", "--set=trust=1"]


def assert_serves_as_it_did(folder, failed_readings=True):
    """A run that is made again gains today's safeguards, which answer failed readings otherwise."""
    expected = json.loads((folder / "expected.json").read_text())
    lines = expected["readings"].splitlines()[1:]
    failed = [i for i, line in enumerate(lines) if line.startswith(("9,", "nan,"))]
    rows = slice(None if failed_readings else failed[0])
    ours = answers(folder / "run", expected["readings"])
    # Processors round apart.
    np.testing.assert_allclose(ours[rows], expected["answers"][rows], atol=1e-5)
    # A later release may draw other starts.
    margin = expected["return"]["high"] - expected["return"]["low"]
    assert abs(mean_return(folder / "run")["mean"] - expected["return"]["mean"]) <= margin
    vectors = vectors_for(folder / "run")
    assert_agrees(vectors, *run_c(folder / "run", vectors, folder))
    shadow = json.loads(inlier("shadow", folder / "run", folder / "log.csv", "--json").stdout)
    assert not shadow["drift"]["flagged"]


@pytest.mark.parametrize("folder", FROZEN, indirect=True, ids=lambda path: path.name)
def test_a_frozen_run_opens_whole_and_resumes_with_its_own_policy(folder):
    assert_serves_as_it_did(folder)
    stages = {stage.name for stage in (folder / "run/checkpoints").iterdir()}
    weights = load_file(folder / "run/policy.safetensors")
    assert reused(*resume(folder)) >= stages - {"clone"}  # It is now the ladder's first rung.
    assert_serves_as_it_did(folder, failed_readings=False)
    resumed = load_file(folder / "run/policy.safetensors")
    for name in weights:
        if name.startswith(("policy_", "features_", "region_")):
            assert weights[name].tobytes() == resumed[name].tobytes()
    written = json.loads((folder / "run/summary.json").read_text())["format"]
    assert FROZEN[-1].name == f"format-{written}", "freeze a run of the new format"


@pytest.mark.parametrize("folder", FROZEN[:1], indirect=True)
def test_a_step_that_an_outside_agent_added_in_torchscript_is_never_dropped(folder):
    file = folder / "run/policy.pt"
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, contents in parts.items():
            if name.endswith("__torch__.py"):
                contents = contents.replace(b"torch.tanh(", b"0.5 * torch.tanh(")
            if not name.endswith("debug_pkl"):
                archive.writestr(name, contents)
    policy, rows = torch.jit.load(file), [[0, 0.1], [0.2, 0], [0.3, -0.1]]
    wanted = [policy(torch.tensor([row])).item() for row in rows]
    ours = answers(folder / "run", "".join(f"{level},{draw}\n" for level, draw in rows))
    np.testing.assert_allclose(np.array(ours)[:, 0], wanted, atol=1e-5)
    assert (
        abs(wanted[0] - json.loads((folder / "expected.json").read_text())["answers"][0][0]) > 0.1
    )
    export = ["export", folder / "run", "--c-header", folder / "policy.h", "--force"]
    assert "TorchScript alone" in refusal(*export)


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
    assert "format 9" in refusal("evaluate", folder / "run")
    rewrite(folder / "run/policy.safetensors", b'"export_format":"', b"9")
    assert "format 9" in refusal("export", folder / "run", "--c-header", folder / "policy.h")
    assert "format 9" in refusal(*resume(folder))
