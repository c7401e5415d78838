"""The package as pip installs it in a venv of the system's Python, outside the checkout.

INLIER_WHEELS names a folder of wheels that are already built.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.program import ROOT

pytestmark = pytest.mark.full

SYSTEM_PYTHON = "/usr/bin/python3"
BARE = {"PATH": "/usr/bin:/bin"}
# The package index's settings, the package manager and the caches, but nothing of the environment.
FOR_PIP = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("CONDA_PREFIX", "PYTHON", "CMAKE", "CCACHE_BASEDIR"))
} | {"PATH": os.environ["PATH"].replace(f"{sys.prefix}/bin:", "")}


def output(*command, env=BARE, cwd=None):
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def venv_with(folder, *requirements):
    output(SYSTEM_PYTHON, "-m", "venv", folder / "venv")
    options = ["--no-compile", "--no-cache-dir"]
    output(folder / "venv/bin/pip", "install", *options, *requirements, env=FOR_PIP)
    return folder / "venv/bin"


def require_main_job(programs, folder):
    printed = output(programs / "inlier", "demo", ".", "--threads=1", cwd=folder)
    print(printed)
    assert "Verdict: ok" in printed
    assert float(re.search(r"Mean return: (\S+)", printed)[1]) > -217  # The paper's.
    script = "import inlier; print(inlier.__file__); print(open('/proc/self/maps').read())"
    file, maps = output(programs / "python", "-c", script, cwd=folder).split("\n", 1)
    assert {"py.typed", "_native.pyi"} <= set(os.listdir(os.path.dirname(file)))
    loaded = re.findall(r"(?m) (/\S+)$", maps)
    assert [path for path in loaded if not path.startswith(("/usr/", "/dev/", str(folder)))] == []


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    version = output(SYSTEM_PYTHON, "-c", "import sys; print(sys.version_info.minor, end='')")
    if not (folder := os.environ.get("INLIER_WHEELS")):
        folder = tmp_path_factory.mktemp("wheels")
        output(ROOT / "run", "wheel", folder, f"3.{version}", env=FOR_PIP)
    [file] = Path(folder).resolve().glob(f"*-cp3{version}-*.whl")
    return file


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """A venv's programs, and a folder in which they have run the demo with NumPy alone."""
    folder = tmp_path_factory.mktemp("user")
    programs = venv_with(folder, wheel)
    require_main_job(programs, folder)
    yield programs, folder
    shutil.rmtree(programs.parent)  # PyPI's torch takes gigabytes.


def test_auditwheel_agrees_with_the_tag_and_nothing_runs_as_python_starts(wheel):
    said = " ".join(output(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'platform tag: "{wheel.stem.rpartition("-")[2]}"' in said
    assert "manylinux" in wheel.name
    assert [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".pth")] == []


def test_it_exports_and_knows_time_zones(installed):
    programs, folder = installed
    targets = ["--c-header=p.h", "--onnx=p.onnx", "--structured-text=p.st", "--fmu=p.fmu"]
    output(programs / "inlier", "export", "run", *targets, cwd=folder)
    output("cc", "-std=c99", "-fsyntax-only", "p.h", cwd=folder)
    # Berlin's clocks went from 02:00 to 03:00 that night, so these rows are evenly spaced.
    minutes = [minute for minute in range(600) if minute // 60 != 2]
    rows = [f"2024-03-31 {n // 60:02}:{n % 60:02},{n % 7},{n % 5}" for n in minutes]
    (folder / "zoned.csv").write_text("\n".join(["time,x,u", *rows]))
    data = {"files": "zoned.csv", "observations": ["x"], "actions": ["u"], "zone": "Europe/Berlin"}
    script = (
        f"import inlier; print(inlier.check({dict(data=data, reward='x')})['data']['episodes'])"
    )
    assert output(programs / "python", "-c", script, cwd=folder) == "1\n"


def test_it_takes_control_of_a_served_plant(installed, wheel):
    programs, folder = installed
    output(programs / "pip", "install", "--no-compile", f"{wheel}[live]", env=FOR_PIP)
    serve = [programs / "inlier", "serve", "pendulum", "--out=plant", "--fast", "--interval=100"]
    with subprocess.Popen(serve, cwd=folder, env=BARE, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            (folder / "plant/enable").touch()
            live = ["live", "run", "plant/link.json", "--control", "--steps=40", "--log=live.csv"]
            output(programs / "inlier", *live, cwd=folder)
        finally:
            server.terminate()
    assert ",control," in (folder / "live.csv").read_text()


BESIDE = """
logs = pyarrow.csv.read_csv("logs/pendulum.csv")
data = {"files": logs, "observations": ["theta", "omega"], "actions": ["torque"]}
assert inlier.check({"data": data, "reward": "theta"})["data"]["rows"] > 0.99 * len(logs)
policy = inlier.load("run").policy
assert policy(torch.zeros(1, 2)).abs().max() <= 2
agent = {"backend": "torch", "updates": 50, "warmup": 200}
inlier.run({"env": "pendulum", "agent": agent}, "beside", redo="agent", threads=2)
square = torch.ones(300, 300, requires_grad=True)
(square @ square).sum().backward()
assert square.grad.eq(600).all()
"""
MAKE_GLOBAL = "ctypes.CDLL(torch.__path__[0] + '/lib/libtorch_cpu.so', ctypes.RTLD_GLOBAL)"


@pytest.mark.parametrize(
    "imports",
    [
        "import inlier, torch, pyarrow.csv",
        "import pyarrow.csv, torch, inlier",
        f"import inlier, ctypes, pyarrow.csv, torch; {MAKE_GLOBAL}",
    ],
    ids=["first", "last", "before a global LibTorch"],
)
def test_it_lives_beside_pypis_newest_torch_and_pyarrow(installed, imports):
    programs, folder = installed
    packages = ["--no-compile", "--no-cache-dir", "torch", "pyarrow"]
    output(programs / "pip", "install", *packages, env=FOR_PIP)
    output(programs / "python", "-c", imports + BESIDE, cwd=folder)
    too_late = [programs / "python", "-c", f"import ctypes, torch; {MAKE_GLOBAL}; import inlier"]
    assert b"Import inlier before" in subprocess.run(too_late, env=BARE, capture_output=True).stderr


def test_a_git_url_builds_and_runs_the_main_job(tmp_path):
    require_main_job(venv_with(tmp_path, f"git+{ROOT.as_uri()}"), tmp_path)
