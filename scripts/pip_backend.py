"""What pip calls to install from source. `./run wheel` fetches the compiler and the libraries."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise SystemExit(
            "inlier's Python package builds only on x86-64 Linux. On Windows, use WSL."
        )
    # pip's isolation is meant for this Python, and would hide the environment's own packages.
    settings = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["bash", "run", "wheel", folder, version], env=settings, check=True)
        [wheel] = Path(folder).glob("*.whl")
        shutil.move(wheel, Path(wheel_directory) / wheel.name)
    return wheel.name
