"""The package as pip installs it, outside the checkout and with a bare environment."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.support.program import BAND, ROOT

BARE = {"PATH": "/usr/bin:/bin"}
# The package index's settings and the compiler's cache, but nothing of conda's.
FOR_PIP = (
    {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CONDA", "PYTHON", "CMAKE", "CCACHE_BASEDIR"))
    }
    | BARE
    | {"CMAKE_BUILD_PARALLEL_LEVEL": os.environ.get("INLIER_JOBS", "")}
)


def output(*command, env=BARE, cwd=None):
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def new_environment(folder, *options):
    output(sys.executable, "-m", "venv", *options, folder / "venv")
    return folder / "venv/bin"


def require_main_job(programs, folder):
    (folder / "logs").mkdir()
    (folder / "pendulum.json").write_text((ROOT / "examples/pendulum.json").read_text())
    collect = ["collect", "pendulum", "--episodes=2000", "--stop-when", BAND, "--out=logs/all.csv"]
    output(programs / "inlier", *collect, cwd=folder)
    output(programs / "inlier", "run", "pendulum.json", "--out=run", "--threads=1", cwd=folder)
    script = """
import inlier
run = inlier.run("pendulum.json", "run", threads=1)
print(inlier.__file__, run.evaluate({"kind": "pendulum", "start": "avoidable"})["return"]["mean"])
"""
    file, score = output(programs / "python", "-c", script, cwd=folder).split()
    print(f"mean return on the true pendulum: {float(score):.1f}")
    assert file.startswith(str(folder)) and float(score) > -230
    assert {"py.typed", "_native.pyi"} <= set(os.listdir(os.path.dirname(file)))


def require_any_import_order(programs, folder):
    work = """
logs = pyarrow.csv.read_csv("logs/all.csv")
data = {"files": logs, "observations": ["theta", "omega"], "actions": ["torque"]}
assert inlier.check({"data": data, "reward": "theta"})["data"]["rows"] > 0.99 * len(logs)
state = torch.zeros(1, 2)
assert torch.allclose(inlier.load("run").policy(state), torch.jit.load("run/policy.pt")(state))
"""
    for order in "inlier, torch, pyarrow.csv", "pyarrow.csv, torch, inlier":
        output(programs / "python", "-c", f"import {order}{work}", cwd=folder)


@pytest.mark.full
def test_a_wheel_runs_the_main_job_with_numpy_alone_and_then_beside_pypis_builds(tmp_path):
    output(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT, env=FOR_PIP)
    programs = new_environment(tmp_path)
    output(programs / "pip", "install", *tmp_path.glob("*.whl"), env=FOR_PIP)
    require_main_job(programs, tmp_path)
    torch = f"torch=={version('torch').rsplit('.', 1)[0]}.*"
    output(
        programs / "pip", "install", "--no-compile", "--no-cache-dir", "pyarrow", torch, env=FOR_PIP
    )
    require_any_import_order(programs, tmp_path)
    shutil.rmtree(programs.parent)  # PyPI's torch takes gigabytes.


@pytest.mark.full
def test_a_git_url_runs_the_main_job_beside_condas_torch_and_pyarrow(tmp_path):
    programs = new_environment(tmp_path, "--system-site-packages")
    output(programs / "pip", "install", f"git+{ROOT.as_uri()}", env=FOR_PIP)
    require_main_job(programs, tmp_path)
    require_any_import_order(programs, tmp_path)


def test_a_python_without_the_libraries_is_told_what_to_install(tmp_path):
    (tmp_path / "python").write_text(f"#!/bin/sh\nprintf {tmp_path}\n")
    (tmp_path / "python").chmod(0o755)
    command = ["cmake", f"-DPython_EXECUTABLE={tmp_path / 'python'}", "-P", "python/wheel.cmake"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode != 0
    assert "conda create" in result.stderr and "'libarrow'" in result.stderr
    assert "gtest" not in result.stderr
    command[1] = f"-DPython_EXECUTABLE={sys.executable}"
    assert subprocess.run(command, cwd=ROOT).returncode == 0
