"""./run, on a machine with no package manager."""

import os
import shutil
import subprocess

from tests.support.program import ROOT

# Stands in for micromamba: `env create --yes --quiet --prefix FOLDER ...`
MANAGER = """#!/bin/sh
echo created >> "$INLIER_CACHE/calls"
mkdir -p "$6/bin"
printf '#!/bin/sh\\npwd\\n' > "$6/bin/python"
chmod +x "$6/bin/python"
"""
TOOLS = "bash cat chmod cksum cp curl cut dirname flock getconf mkdir mv rm uname"


def launch(folder, download):
    tools = folder / "tools"
    if not tools.exists():
        tools.mkdir()
        for tool in filter(None, map(shutil.which, TOOLS.split())):
            (tools / os.path.basename(tool)).symlink_to(tool)
    settings = {
        "PATH": str(tools),
        "INLIER_CACHE": str(folder / "cache"),
        "INLIER_MICROMAMBA_URL": download.as_uri(),
    }
    return subprocess.run(
        [ROOT / "run", "exec", "python"], cwd=folder, env=settings, capture_output=True, text=True
    )


def test_it_downloads_a_manager_once_and_keeps_the_callers_directory(tmp_path):
    (tmp_path / "release").write_text(MANAGER)
    first = launch(tmp_path, tmp_path / "release")
    assert "found no micromamba, mamba or conda" in first.stderr
    assert first.stdout == f"{tmp_path}\n"
    second = launch(tmp_path, tmp_path / "release")
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert (tmp_path / "cache/calls").read_text() == "created\n"


def test_a_failed_download_says_what_to_do(tmp_path):
    result = launch(tmp_path, tmp_path / "absent")
    assert result.returncode == 1
    assert "install micromamba, mamba or conda" in result.stderr
