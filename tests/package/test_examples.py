"""The examples of docs/developing/extending.md, built against the installed package."""

import json
import re
import shutil
import signal
import subprocess
import time

import pytest
import torch

from tests.package import outside
from tests.package.outside import call, run_job
from tests.support.plants import score_on_gymnasium
from tests.support.program import ROOT, TINY, as_options, process_config
from tests.support.targets import TARGETS, assert_agrees, vectors_for

TD3_CONFIG = ROOT / "examples/td3/pendulum.json"


@pytest.fixture(scope="module")
def td3(prefix):
    return outside.build_example("td3", prefix)


@pytest.fixture(scope="module")
def own_kinds(prefix):
    return outside.build_example("own_kinds", prefix)


def test_the_guides_code_is_the_examples_code():
    def flush_left(text):
        return re.sub(r"(?m)^ +", "", text)

    sources = [flush_left(path.read_text()) for path in ROOT.glob("examples/*/*pp")]
    blocks = re.findall(
        r"```cpp\n(.*?)```", (ROOT / "docs/developing/extending.md").read_text(), re.S
    )
    assert len(blocks) >= 3
    for block in blocks:
        assert any(flush_left(block) in source for source in sources), block


def test_td3_is_under_200_lines():
    assert len((ROOT / "examples/td3/td3.cpp").read_text().splitlines()) < 200


def test_td3_has_config_keys(td3, tmp_path):
    assert re.search(r"td3: Twin.*agent\.smoothing +0\.1 ", call(td3, "list").stdout, re.S)
    misspelt = [td3, "run", TD3_CONFIG, "--out", tmp_path, "--set", "agent.smothing=1"]
    assert "smoothing" in call(*misspelt, status=(2,)).stderr


def test_td3_keeps_the_contracts(td3):
    assert call(td3, "contracts", "td3").stdout.endswith("\n5 of 5 contracts hold\n")
    assert "Did you mean 'td3'" in call(td3, "contracts", "tdd3", status=(2,)).stderr


@pytest.mark.full
@pytest.mark.parametrize("seed", range(11, 16))
def test_td3_learns_the_pendulum(td3, tmp_path, seed):
    summary = run_job(td3, TD3_CONFIG, tmp_path, "--set", f"seed={seed}")
    score = score_on_gymnasium(tmp_path / "policy.pt", starts=200)
    print(f"seed {seed}: {score}, {summary['seconds']}")
    assert score.mean_return > -175  # As is asked of SAC. Random actions earn about -1,200.
    assert summary["verdict"]["status"] == "ok"
    assert "train/critic_loss" in (tmp_path / "metrics.csv").read_text()
    assert "<svg" in (tmp_path / "report.html").read_text()


def test_td3_resumes_after_ctrl_c_to_the_same_bytes(td3, tmp_path):
    short = ["--set", "agent.updates=1500"]
    run_job(td3, TD3_CONFIG, tmp_path / "unbroken", *short)
    out = tmp_path / "resumed"
    command = [td3, "run", TD3_CONFIG, "--out", out, "--threads", "1", *short]
    with subprocess.Popen(command, env={}) as process:
        while not (out / "metrics.csv").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    run_job(td3, TD3_CONFIG, out, *short)
    for name in ("policy.safetensors", "metrics.csv"):
        assert (out / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_td3_learns_from_logs_too_and_exports_as_c(td3, tmp_path):
    config = outside.pendulum_logs(td3, tmp_path, episodes=60)
    run_job(td3, config, tmp_path / "run", *as_options({**TINY, "agent.kind": "td3"}))
    assert json.loads((tmp_path / "run/config.json").read_text())["agent"]["delay"] == 2
    call(td3, "export", tmp_path / "run", "--c-header", tmp_path / "policy.h", "--force")
    call(outside.DEPENDENCIES / "bin/cc", "-std=c99", "-fsyntax-only", tmp_path / "policy.h")


def test_the_tank_the_bell_and_the_lag_keep_the_contracts(own_kinds):
    printed = call(own_kinds, "contracts", "tank", "bell", "lag").stdout
    assert printed.endswith("16 of 16 contracts hold\n")


def test_outside_kinds_reach_every_target_and_follow_their_program(own_kinds, tmp_path):
    config = process_config(tmp_path, "two-heaters", 6)
    kinds = {"density": {"kind": "bell"}, "dynamics": {"kind": "lag"}, "agent.updates": 300}
    job = ["run", config, "--out", tmp_path / "run", *as_options(kinds | {"polish.updates": 4})]
    call(own_kinds, *job, status=(0, 3))
    vectors = vectors_for(tmp_path / "run")
    assert 0 < vectors.in_data.mean() < 1
    for target in ("torchscript", "c"):
        assert_agrees(vectors, *TARGETS[target](tmp_path / "run", vectors, tmp_path))

    assert call(own_kinds, *job, status=(0, 3)).stderr.count("reused") == 7
    changed = shutil.copy(own_kinds, tmp_path / "changed")
    changed.write_bytes(own_kinds.read_bytes() + b"another build")
    notes = call(changed, *job, status=(0, 3)).stderr.splitlines()
    assert [note.split(":")[0] for note in notes if "reused" in note] == ["clone"]


def test_a_policy_from_the_tanks_logs_keeps_it_half_full_inside_the_bell(own_kinds):
    folder = own_kinds.parents[1]
    call(own_kinds, "collect", "tank", "--episodes", 100, "--out", folder / "logs/tank.csv")
    run_job(own_kinds, folder / "tank.json", folder / "run")
    result = call(own_kinds, "evaluate", folder / "run", "--env", "tank", "--json").stdout
    # Random actions earn about -5.5, and no policy can earn more than about -0.5.
    assert json.loads(result)["return"]["mean"] > -1
    policy = torch.jit.load(folder / "run/policy.pt")
    assert policy.in_data(torch.tensor([[0.5], [2.0]])).tolist() == [True, False]
