"""Builds and runs projects outside the checkout, with none of its environment variables."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from statistics import NormalDist

from tests.support.program import BAND, ROOT

DEPENDENCIES = Path(os.environ["CONDA_PREFIX"])
NO_HEAVY_PACKAGES = [
    f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Torch", "Arrow", "HighFive")
]


def call(*command, status=(0,), cwd="/", env=None):
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env or {}, capture_output=True, text=True
    )
    assert result.returncode in status, result.stdout + result.stderr
    return result


def cmake(*arguments, base="/", status=(0,)):
    """ccache makes the paths under `base` relative, so that other folders' results serve."""
    kept = ("CCACHE_", "LANG", "LC_")  # The locale is part of ccache's key.
    settings = {
        **{name: value for name, value in os.environ.items() if name.startswith(kept)},
        "CCACHE_BASEDIR": str(base),
        "PATH": f"{DEPENDENCIES}/bin:/usr/bin:/bin",
        "CMAKE_BUILD_PARALLEL_LEVEL": os.environ.get("INLIER_JOBS", str(os.cpu_count())),
    }
    return call(DEPENDENCIES / "bin/cmake", *arguments, env=settings, status=status)


def configure(source, build, *options, status=(0,)):
    """With the compiler and flags of the release preset."""
    presets = json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"]
    settings = [
        f"-D{name}={value.replace('$env{CONDA_PREFIX}', str(DEPENDENCIES))}"
        for name, value in presets[0]["cacheVariables"].items()
    ]
    return cmake("-S", source, "-B", build, "-GNinja", *settings, *options, status=status)


def build_example(name, prefix, *options):
    """Builds a copy of examples/NAME beside the installed package, and returns its program."""
    folder = shutil.copytree(ROOT / "examples" / name, prefix.parent / name)
    configure(folder, folder / "build", f"-Dinlier_ROOT={prefix}", *options)
    cmake("--build", folder / "build", base=prefix.parent)
    return folder / "build" / name


def run_job(program, config, out, *options):
    """Returns the summary, whatever the verdict."""
    command = [program, "run", config, "--out", out, "--json", "--threads", 1, *options]
    return json.loads(call(*command, status=(0, 3)).stdout)


def pendulum_logs(program, folder, episodes):
    """Returns the example config, beside the logs that it names."""
    log = ["--episodes", episodes, "--stop-when", BAND, "--out", "logs/pendulum.csv"]
    call(program, "collect", "pendulum", *log, cwd=folder)
    return shutil.copy(ROOT / "examples/pendulum.json", folder)


def assert_estimates_the_normal_density_without_libtorch(program):
    rows = [list(map(float, line.split())) for line in call(program).stdout.splitlines()]
    assert [x for x, _ in rows] == [0, 1, 2]
    for x, density in rows:  # Sampling error is about 0.003 at the peak.
        assert abs(density - NormalDist().pdf(x)) < 0.01
    libraries = call("/usr/bin/ldd", program).stdout
    assert "libhwy" in libraries
    assert "libtorch" not in libraries
