"""Each guide's commands and Python run as they are written, in a copy of the tutorial's folder."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.program import BIN, ROOT

# These start from an empty folder, and tests beside their subjects check what they achieve.
TESTED_ELSEWHERE = {"live"}
# The others train, which takes minutes.
QUICK = {"deploying", "exports", "logs", "task"}


def blocks_of(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S))


GUIDES = [
    pytest.param(page, id=page.stem, marks=[] if page.stem in QUICK else [pytest.mark.full])
    for page in sorted(ROOT.glob("docs/guides/*.md"))
    if page.stem not in TESTED_ELSEWHERE and blocks_of(page, "(?:sh|python)")
]


@pytest.mark.parametrize("page", GUIDES)
def test_a_guides_examples_run(page, tutorial, tmp_path):
    folder = shutil.copytree(tutorial[0], tmp_path / "tutorial")
    settings = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    for command in (
        ["bash", "-euo", "pipefail", "-c", blocks_of(page, "sh")],
        [sys.executable, "-c", blocks_of(page, "python")],
    ):
        result = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
